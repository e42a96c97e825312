"""Git, processes, files and secrets."""
