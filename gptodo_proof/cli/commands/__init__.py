"""The commands that people type, a file for each role."""
