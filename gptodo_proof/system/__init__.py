"""Git, snapshots, processes, atomic files and redaction."""
