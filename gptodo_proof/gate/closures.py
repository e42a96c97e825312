"""Which tasks a change closes, however it moved or rewrote them."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from gptodo_proof.formats.task import parse_task
from gptodo_proof.gate.demands import is_known_check
from gptodo_proof.gate.moves import Wordings, similarity, trace_moves, words_of
from gptodo_proof.model.findings import Code, Finding, warning
from gptodo_proof.model.policy import Policy
from gptodo_proof.model.task import PACKET_CHECK, Task
from gptodo_proof.store.layout import TASK_SUFFIXES, is_ours, is_task
from gptodo_proof.system.trees import GitTree, Tree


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
    """As `closures`, gated or not."""
    return done_by([task_changes(before, after, policy) for before in befores], policy.done_states)


def done_by(changes: Sequence[Iterable[TaskChange]], done_states: tuple[str, ...]) -> list[Task]:
    """As `newly_done`, from the changes against each parent."""
    return [
        with_gates_of(task, earlier)
        for task, earlier in changed_from_all(changes).items()
        if task.is_done(done_states)
        and not any(old and old.is_done(done_states) for old in earlier)
    ]


def changed_from_all(changes: Sequence[Iterable[TaskChange]]) -> dict[Task, list[Task | None]]:
    """Each task that no parent had as it is, with what each parent had."""
    versions: dict[Task, list[Task | None]] = defaultdict(list)
    for change in chain.from_iterable(changes):
        if change.after:
            versions[change.after].append(change.before)
    return {task: earlier for task, earlier in versions.items() if len(earlier) == len(changes)}


def with_gates_of(task: Task, earlier: Iterable[Task | None]) -> Task:
    """`task`, demanding what its earlier versions did. A misspelt check may still be corrected.

    It also tracks their ids, so that a packet recorded before a renaming is still its own.
    """
    gated = [old for old in earlier if old and old.gated]
    inherited = [
        check if is_known_check(check) else PACKET_CHECK
        for old in gated
        for check in old.checks or [PACKET_CHECK]
    ]
    former_ids = (old.id for old in gated if old.id.casefold() not in task.names)
    return dataclasses.replace(
        task,
        checks=tuple(dict.fromkeys([*task.checks, *inherited])),
        tracking=tuple(dict.fromkeys([*task.tracking, *former_ids])),
    )


def dropped_gates(before: Tree, after: Tree, policy: Policy) -> Iterator[Finding]:
    """Warnings for open gated tasks that the change deletes or frees."""
    return gates_dropped_in(task_changes(before, after, policy), policy)


def gates_dropped_in(changes: Iterable[TaskChange], policy: Policy) -> Iterator[Finding]:
    for change in changes:
        old, new = change.before, change.after
        if not old or not old.checks or old.is_done(policy.done_states):
            continue
        kept = (*new.checks, PACKET_CHECK) if new and new.gated else ()
        lost = [check for check in with_gates_of(Task(""), [old]).checks if check not in kept]
        if new is None and old.state.casefold() != "cancelled":
            message = f"{old.path} is deleted while it is open and gated"
        elif new and lost and not new.is_done(policy.done_states):
            message = f"{new.path} no longer demands {', '.join(lost)}"
        else:
            continue
        remedy = "if that is not meant, restore it; cancelling a task needs no proof"
        yield warning(Code.GATE_DROPPED, message, remedy, old.id)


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
