"""Task files, and the trackers that keep them."""
