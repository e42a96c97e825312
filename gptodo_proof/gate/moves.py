"""Which new task file is which old one. Git's rename detection loses a file that was rewritten."""

import re
from collections import defaultdict
from collections.abc import Callable

from gptodo_proof.formats.front_matter import read_front_matter
from gptodo_proof.formats.text import decode
from gptodo_proof.model.task import Task

Wordings = dict[Task, frozenset[str]]

_SIMILAR = 0.6  # the share of their words that two bodies must have in common
# Surest first: a name that two versions share, and how alike their bodies must then be.
_SIGNS: tuple[tuple[Callable[[Task], str], float], ...] = (
    (lambda task: task.id, 0),
    (lambda task: task.stem, 0),
    (lambda task: task.title, 0),
    (lambda task: "any", _SIMILAR),
)


def trace_moves(gone: Wordings, arrived: Wordings) -> dict[Task, Task]:
    """The origin of each arrival that has one. No task is the origin of two."""
    origins: dict[Task, Task] = {}
    free = dict(gone)
    for sign, least in _SIGNS:
        named = defaultdict(list)
        for old, words in free.items():
            if sign(old):
                named[sign(old).casefold()].append((old, words))
        pairs = [
            ((old.stem == new.stem, alike, old.states == new.states), old, new)
            for new, words in arrived.items()
            if new not in origins
            for old, old_words in named[sign(new).casefold()]
            if (alike := similarity(words, old_words)) >= least
        ]
        for _, old, new in sorted(pairs, key=lambda pair: pair[0], reverse=True):
            if old in free and new not in origins:
                origins[new] = old
                del free[old]
    return origins


def similarity(one: frozenset[str], other: frozenset[str]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if shared else 0


def words_of(data: bytes) -> frozenset[str]:
    """Of the body, since all front matter looks alike; failing that, the whole as one word."""
    text = decode(data).text
    front = read_front_matter(text)
    return frozenset(re.findall(r"\w+", text[front.end if front else 0 :]) or [text])
