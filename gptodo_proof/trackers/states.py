"""What the state words of a task mean. Which of them mean done is the policy's to say."""

import re

from gptodo_proof.model.task import Task

_ACTIVE = re.compile(r"active|in[ _-]?progress|doing|started|wip", re.IGNORECASE)
_IN_REVIEW = re.compile(r"(?:(?:ready[ _-]for|in|needs)[ _-])?review", re.IGNORECASE)
_CANCELLED = re.compile(r"cancell?ed", re.IGNORECASE)


def is_active(task: Task) -> bool:
    return any(map(_ACTIVE.fullmatch, task.states))


def is_in_review(task: Task) -> bool:
    return any(map(_IN_REVIEW.fullmatch, task.states))


def is_cancelled(task: Task) -> bool:
    return any(map(_CANCELLED.fullmatch, task.states))
