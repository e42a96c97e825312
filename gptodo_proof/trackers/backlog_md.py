"""Backlog.md: https://github.com/MrLesk/Backlog.md"""

from pathlib import Path

from gptodo_proof.trackers.tracker import StateWords

FOLDER = "backlog"
STATE_KEY = "status"
STATES = StateWords(done=("done",), active=("In Progress",))
LABEL_KEY = "labels"
OPTS_IN_BY_LABEL = True  # any edit drops the keys that it does not know, but keeps labels
FOLDER_VARIABLE = ""
ROOT_VARIABLE = ""


def owns(root: Path, path: str) -> bool:
    folder = path.partition("/")[0]
    if folder in (FOLDER, ".backlog"):
        return True
    return (root / folder / "config.yml").exists() or (root / "backlog.config.yml").exists()
