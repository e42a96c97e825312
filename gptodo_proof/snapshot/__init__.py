"""A throwaway copy of the project in which evidence runs the copy's code, not the checkout's."""

from gptodo_proof.snapshot.building import Snapshot, how_it_failed, snapshot
from gptodo_proof.snapshot.ignored import missing_ignored_files, names_not_found

__all__ = ["Snapshot", "how_it_failed", "missing_ignored_files", "names_not_found", "snapshot"]
