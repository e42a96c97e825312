"""What the state words of a task mean. Which of them mean done is the policy's to say."""

from gptodo_proof.model.task import Task
from gptodo_proof.trackers.table import TRACKERS
from gptodo_proof.trackers.tracker import StateWords

# What people write by hand, whatever their tracker.
_COMMON = StateWords(
    done=(),
    active=("doing", "started", "wip"),
    in_review=("review", "in review", "needs review"),
    cancelled=("canceled",),
)
_VOCABULARIES = (_COMMON, *(tracker.STATES for tracker in TRACKERS))
_SEPARATORS = str.maketrans("", "", " _-")


def _folded(word: str) -> str:
    return word.casefold().translate(_SEPARATORS)


_ACTIVE = {_folded(word) for words in _VOCABULARIES for word in words.active}
_IN_REVIEW = {_folded(word) for words in _VOCABULARIES for word in words.in_review}
_CANCELLED = {_folded(word) for words in _VOCABULARIES for word in words.cancelled}


def is_active(task: Task) -> bool:
    return any(_folded(state) in _ACTIVE for state in task.states)


def is_in_review(task: Task) -> bool:
    return any(_folded(state) in _IN_REVIEW for state in task.states)


def is_cancelled(task: Task) -> bool:
    return any(_folded(state) in _CANCELLED for state in task.states)
