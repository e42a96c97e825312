"""Which tasks a change closes, however it moved or rewrote them."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from gptodo_proof.formats.front_matter import read_front_matter
from gptodo_proof.formats.task import parse_task
from gptodo_proof.formats.text import decode
from gptodo_proof.gate.demands import is_known_check
from gptodo_proof.model.findings import Code, Finding, warning
from gptodo_proof.model.policy import Policy
from gptodo_proof.model.task import PACKET_CHECK, Task
from gptodo_proof.store.layout import TASK_SUFFIXES, is_task
from gptodo_proof.system.trees import GitTree, Tree

_SIMILAR = 0.6  # the share of their words that two bodies must have in common


@dataclass(frozen=True)
class TaskChange:
    before: Task | None  # None: added
    after: Task | None  # None: deleted


def closures(befores: Sequence[Tree], after: Tree, policy: Policy) -> list[Task]:
    """The gated tasks that are done in `after`, and in none of `befores`.

    Each carries the checks of its earlier versions too, so that a change cannot drop its own gate.
    """
    return [task for task in newly_done(befores, after, policy) if task.gated]


def newly_done(befores: Sequence[Tree], after: Tree, policy: Policy) -> list[Task]:
    """The same, gated or not."""
    versions: dict[Task, list[Task | None]] = defaultdict(list)
    for before in befores:
        for change in task_changes(before, after, policy):
            if change.after and change.after.is_done(policy.done_states):
                versions[change.after].append(change.before)
    return [
        with_gates_of(task, earlier)
        for task, earlier in versions.items()
        if len(earlier) == len(befores)
        and not any(old and old.is_done(policy.done_states) for old in earlier)
    ]


def with_gates_of(task: Task, earlier: Iterable[Task | None]) -> Task:
    """`task`, demanding what its earlier versions did. A misspelt check may still be corrected."""
    inherited = [
        check if is_known_check(check) else PACKET_CHECK
        for old in earlier
        if old and old.gated
        for check in old.checks or [PACKET_CHECK]
    ]
    return dataclasses.replace(task, checks=tuple(dict.fromkeys([*task.checks, *inherited])))


def dropped_gates(before: Tree, after: Tree, policy: Policy) -> Iterator[Finding]:
    """Warnings for open gated tasks that the change deletes or frees."""
    for change in task_changes(before, after, policy):
        old, new = change.before, change.after
        if not old or not old.checks or old.is_done(policy.done_states):
            continue
        lost = [c for c in old.checks if is_known_check(c) and c not in (new.checks if new else ())]
        if new is None and old.state.casefold() != "cancelled":
            message = f"{old.path} is deleted while it is open and gated"
        elif (
            new
            and not new.is_done(policy.done_states)
            and lost not in ([], [PACKET_CHECK] * new.gated)
        ):
            message = f"{new.path} no longer demands {', '.join(lost)}"
        else:
            continue
        remedy = "if that is not meant, restore it; cancelling a task needs no proof"
        yield warning(Code.GATE_DROPPED, message, remedy, old.id)


def task_changes(before: Tree, after: Tree, policy: Policy) -> list[TaskChange]:
    old, new = _object_ids(before, policy), _object_ids(after, policy)
    changed = after.read_all(path for path in new if new[path] != old.get(path))
    former = before.read_all(path for path in changed if path in old)
    gone = _Departed(before.read_all(old.keys() - new.keys()))
    changes = []
    for path, data in changed.items():
        task = parse_task(path, data)
        same_path = parse_task(path, former[path]) if path in former else None
        moved_here = gone.origin(task, data) if not same_path or same_path.id != task.id else None
        changes.append(TaskChange(moved_here or same_path, task))
    paired = {change.before for change in changes}
    return changes + [TaskChange(task, None) for task in gone.words if task not in paired]


def earlier_version(task: Task, before: Tree, after: Tree, policy: Policy) -> Task | None:
    """What `task` of `after` was in `before`."""
    if (data := before.read(task.path)) is not None:
        return parse_task(task.path, data)
    old = before.find(policy.task_dirs, TASK_SUFFIXES)
    gone = old.keys() - after.find(policy.task_dirs, TASK_SUFFIXES).keys() if old else ()
    return _Departed(before.read_all(gone)).origin(task, after.read(task.path) or b"")


def _object_ids(tree: Tree, policy: Policy) -> dict[str, str]:
    if isinstance(tree, GitTree):
        ids = tree.find(policy.task_dirs, TASK_SUFFIXES)
    else:
        ids = {path: entry.oid for path, entry in tree.listing().items()}
    return {path: oid for path, oid in ids.items() if is_task(path, policy)}


class _Departed:
    """Tasks whose path is gone. Git's own rename detection loses a file that was also rewritten."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.words = {parse_task(path, data): _words(data) for path, data in files.items()}
        self._named: dict[tuple[int, str], list[Task]] = defaultdict(list)
        for task in self.words:
            for sign in self._signs(task):
                self._named[sign].append(task)

    @staticmethod
    def _signs(task: Task) -> list[tuple[int, str]]:
        names = (task.id, task.stem, task.title)
        return [(rank, name.casefold()) for rank, name in enumerate(names) if name]

    def origin(self, task: Task, data: bytes) -> Task | None:
        words = _words(data) if self.words else frozenset()

        def similarity(old: Task) -> float:
            shared = len(words & self.words[old])
            return shared / (len(words) + len(self.words[old]) - shared) if shared else 0

        for sign in self._signs(task):
            if namesakes := self._named.get(sign):
                return max(namesakes, key=lambda old: (old.stem == task.stem, similarity(old)))
        nearest = max(self.words, key=similarity, default=None)
        return nearest if nearest and similarity(nearest) >= _SIMILAR else None


def _words(data: bytes) -> frozenset[str]:
    """Of the body, since all front matter looks alike; failing that, the whole as one word."""
    text = decode(data).text
    front = read_front_matter(text)
    return frozenset(re.findall(r"\w+", text[front.end if front else 0 :]) or [text])
