"""Only `main`, which installed hooks import by this path."""
