"""The trackers that the gate knows.

Every task is read in the words of all of them. Only an edit asks whose task it is.
"""

from pathlib import Path

from gptodo_proof.trackers import backlog_md, gptodo
from gptodo_proof.trackers.tracker import Tracker

# `Policy`, hooks/pre-commit and store/watch.py repeat the folders and variables, since they cannot
# import this. tests/trackers/test_table.py holds the copies equal.
TRACKERS: tuple[Tracker, ...] = (
    gptodo,  # first, since it takes every task that no later one owns
    backlog_md,
)

STATE_KEYS = tuple(dict.fromkeys(tracker.STATE_KEY for tracker in TRACKERS))
LABEL_KEYS = tuple(sorted({tracker.LABEL_KEY for tracker in TRACKERS}))


def tracker_of(root: Path, path: str) -> Tracker:
    return next(tracker for tracker in reversed(TRACKERS) if tracker.owns(root, path))
