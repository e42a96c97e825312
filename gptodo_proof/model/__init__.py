"""Frozen types. Standard library only."""
