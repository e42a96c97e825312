"""Closures, packet resolution and the closeout checks."""
