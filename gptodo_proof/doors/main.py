"""Hooks and editable installs that earlier releases made import `main` by this path."""

from gptodo_proof.cli.main import main

__all__ = ["main"]
