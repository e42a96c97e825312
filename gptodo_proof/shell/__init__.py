"""Shell lines: what they run, whether they can fail, and whether they may run."""
