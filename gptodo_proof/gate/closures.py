"""Which tasks a change closes, however it moved or rewrote them."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from gptodo_proof.checks import is_known_check
from gptodo_proof.model.findings import Code, Finding, warning
from gptodo_proof.model.policy import Policy
from gptodo_proof.model.task import PACKET_CHECK, Task
from gptodo_proof.system.trees import Tree
from gptodo_proof.trackers.changes import (
    TaskChange,
    task_changes,
)
from gptodo_proof.trackers.states import is_cancelled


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
        if new is None and not is_cancelled(old):
            message = f"{old.path} is deleted while it is open and gated"
        elif new and lost and not new.is_done(policy.done_states):
            message = f"{new.path} no longer demands {', '.join(lost)}"
        else:
            continue
        remedy = "if that is not meant, restore it; cancelling a task needs no proof"
        yield warning(Code.GATE_DROPPED, message, remedy, old.id)
