"""A throwaway copy of the project in which evidence runs the copy's code, not the checkout's."""

from gptodo_proof.snapshot.building import Snapshot, snapshot
from gptodo_proof.snapshot.ignored import missing_ignored_files

__all__ = ["Snapshot", "missing_ignored_files", "snapshot"]
