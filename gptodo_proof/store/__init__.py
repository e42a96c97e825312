"""Each stored format, read and written in one file."""
