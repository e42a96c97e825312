"""What a change did to the tasks, however it moved or rewrote them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from gptodo_proof.model.policy import Policy
from gptodo_proof.model.task import Task
from gptodo_proof.store.layout import TASK_SUFFIXES, is_ours, is_task
from gptodo_proof.system.trees import GitTree, Tree
from gptodo_proof.text.encoding import decode
from gptodo_proof.trackers.front_matter import read_front_matter
from gptodo_proof.trackers.task_file import parse_task

Wordings = dict[Task, frozenset[str]]

_SIMILAR = 0.6  # the share of their words that two bodies must have in common
# Surest first: a name that two versions share, and how alike their bodies must then be.
_SIGNS: tuple[tuple[Callable[[Task], str], float], ...] = (
    (lambda task: task.id, 0),
    (lambda task: task.stem, 0),
    (lambda task: task.title, 0),
    (lambda task: "any", _SIMILAR),
)


@dataclass(frozen=True)
class TaskChange:
    before: Task | None  # None: added
    after: Task | None  # None: deleted


def task_changes(before: Tree, after: Tree, policy: Policy) -> list[TaskChange]:
    old, new = _documents(before), _documents(after)
    changed = [path for path in new if new[path] != old.get(path) and is_task(path, policy)]
    removed = [path for path in old if path not in new and is_task(path, policy)]
    former = _read(before, (path for path in changed if path in old))
    present, gone = _read(after, changed), _read(before, removed)

    # A move may cross the edge of the task folders, in either direction.
    def done_outside(tree: Tree, paths: Iterable[str]) -> Wordings:
        found = _read(tree, sorted(path for path in paths if not is_task(path, policy)))
        return {task: words for task, words in found.items() if task.is_done(policy.done_states)}

    came_in = done_outside(before, old.keys() - new.keys()) if len(present) > len(former) else {}
    went_out = done_outside(after, new.keys() - old.keys()) if gone else {}

    at_path = {task.path: task for task in former}
    namesakes = defaultdict(list)
    for task, words in gone.items():
        namesakes[task.id].append(words)
    arrivals = {
        task: words
        for task, words in present.items()
        if (was := at_path.get(task.path)) is None
        or was.id != task.id
        or _overwrites(words, former[was], namesakes[task.id])
    }
    origins = trace_moves(gone | came_in, arrivals)
    taken = set(origins.values())
    origins |= trace_moves({task: gone[task] for task in gone if task not in taken}, went_out)

    def origin(task: Task) -> Task | None:
        # A done task that is moved over an open one does not lend it its state.
        was, moved = at_path.get(task.path), origins.get(task)
        return was if was and was.gated and not was.is_done(policy.done_states) else moved or was

    changes = [TaskChange(origin(task), task) for task in dict.fromkeys([*present, *origins])]
    paired = {change.before for change in changes}
    return changes + [TaskChange(task, None) for task in gone if task not in paired]


def earlier_version(task: Task, before: Tree, after: Tree, policy: Policy) -> Task | None:
    """What `task` of `after` was in `before`."""
    if (data := before.read(task.path)) is not None:
        return parse_task(task.path, data)
    old = before.find(policy.task_dirs, TASK_SUFFIXES)
    new = after.find(policy.task_dirs, TASK_SUFFIXES) if old else {}
    if not (gone := sorted(old.keys() - new.keys())):
        return None
    # The other newcomers take part, so that none is given an origin that is another's.
    others = _read(after, sorted(new.keys() - old.keys() - {task.path}))
    arrivals = others | {task: words_of(after.read(task.path) or b"")}
    return trace_moves(_read(before, gone), arrivals).get(task)


def _overwrites(
    words: frozenset[str], replaced: frozenset[str], namesakes: Iterable[frozenset[str]]
) -> bool:
    """Whether a changed file is a namesake that was moved here, rather than an edit."""
    return any(similarity(words, other) >= similarity(words, replaced) for other in namesakes)


def _read(tree: Tree, paths: Iterable[str]) -> Wordings:
    return {parse_task(path, data): words_of(data) for path, data in tree.read_all(paths).items()}


def _documents(tree: Tree) -> dict[str, str]:
    """The object id of each file that could be a task, wherever it is."""
    if isinstance(tree, GitTree):
        ids = tree.find(["."], TASK_SUFFIXES)
    else:
        ids = {path: entry.oid for path, entry in tree.listing().items()}
    return {
        p: oid for p, oid in ids.items() if p.lower().endswith(TASK_SUFFIXES) and not is_ours(p)
    }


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
