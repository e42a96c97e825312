"""What the gate must know of a task tracker. Each tracker is a module with these members."""

from pathlib import Path
from typing import NamedTuple, Protocol


class StateWords(NamedTuple):
    """Letter case, spaces, hyphens and underscores do not matter, except in `done`."""

    done: tuple[str, ...]  # `Policy.done_states` must hold these by default
    active: tuple[str, ...] = ()
    in_review: tuple[str, ...] = ()
    cancelled: tuple[str, ...] = ()


class Tracker(Protocol):
    FOLDER: str  # where its tasks are, unless the policy names other folders
    STATE_KEY: str
    STATES: StateWords
    LABEL_KEY: str
    OPTS_IN_BY_LABEL: bool  # for a tracker that would drop a `closeout_checks` key
    FOLDER_VARIABLE: str  # the environment variable that names its tasks folder, or ""
    ROOT_VARIABLE: str  # the one that names its workspace, or ""

    def owns(self, root: Path, path: str) -> bool:
        """Whether it manages the task at `path` of the repository at `root`."""
