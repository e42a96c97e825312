"""Which task a claim belongs to."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from gptodo_proof.agents.activity import Activity
from gptodo_proof.model.policy import Policy
from gptodo_proof.model.task import Task
from gptodo_proof.system.history import current_branch
from gptodo_proof.system.trees import Tree
from gptodo_proof.text.fences import split_fences
from gptodo_proof.trackers.changes import task_changes
from gptodo_proof.trackers.states import is_active, is_cancelled
from gptodo_proof.trackers.tasks import all_tasks

_ABOUT_OTHER_WORK = re.compile(
    r"\b(?:next|remain\w*|follow-?ups?|later|unrelated|untouched|still open|not (?:yet )?started"
    r"|(?:did|have|has)(?: not|n['’]t) (?:start|touch|work))",
    re.IGNORECASE,
)
_OUR_COMMAND = re.compile(r"\bgptodo(?:-proof)? (?:record|close|close-check) +[\"']?([^\s\"';&|]+)")


@dataclass(frozen=True)
class Link:
    task: Task
    certain: bool  # False for the lone active task, of which the conversation gave no sign


@dataclass(frozen=True)
class Signs:
    start: Tree
    now: Tree
    policy: Policy
    activity: Activity
    message: str
    closed: list[Task]  # in this conversation, and not proven yet
    declared: str = ""  # the `task_id` of a packet in the message
    earlier: str = ""  # the path of the task that this turn's blocked claim was about

    def link(self) -> Link | None:
        """The strongest sign decides, and weaker ones may narrow it down to one task."""
        closed = {task.path: task for task in self.closed}
        tasks = [closed.get(t.path, t) for t in all_tasks(self.now, self.policy.task_dirs)]
        provable = [task for task in tasks if task.path in closed or self._is_open(task)]
        if not provable:
            return None
        if name := self.declared or os.environ.get("GPTODO_TASK", "").strip():
            named = [task for task in tasks if _answers_to(task, name)]
            return Link(named[0], True) if len(named) == 1 and named[0] in provable else None
        candidates: list[Task] = []
        for sign in self._signs(tasks):
            # A task that is done already, or not gated, only shows what the talk is not about.
            sign = [task for task in sign if task in provable] or sign
            candidates = [task for task in candidates if task in sign] or candidates or sign
            if len(candidates) == 1:
                break
        active = [task for task in provable if is_active(task)]
        chosen = candidates or active
        return (
            Link(chosen[0], bool(candidates))
            if len(chosen) == 1 and chosen[0] in provable
            else None
        )

    def _is_open(self, task: Task) -> bool:
        over = task.is_done(self.policy.done_states) or is_cancelled(task)
        return bool(task.checks) and not over

    def _signs(self, tasks: list[Task]) -> Iterator[list[Task]]:
        prose = "\n".join(text for info, text in split_fences(self.message) if info is None)
        sentences = re.split(r"(?<=[.!?;])\s+|\n", prose[:100_000])
        said = "\n".join(s for s in sentences if not _ABOUT_OTHER_WORK.search(s)).casefold()
        worked_on, filed = self._edited(tasks)
        yield [task for task in tasks if task.path not in filed and _mentions(said, task)]
        yield [task for task in tasks if task.path == self.earlier]
        yield worked_on
        branch = current_branch(self.now.repo).rpartition("/")[2].casefold()
        yield _of_branch(branch, tasks)

    def _edited(self, tasks: list[Task]) -> tuple[list[Task], set[str]]:
        """The tasks that were worked on, and the paths of those that were only filed for later."""
        root, lines = self.now.repo.root, [ran.command for ran in self.activity.commands]
        changes = [c for c in task_changes(self.start, self.now, self.policy) if c.after]
        changed = {change.after.path for change in changes if change.after}
        begun = {task.path for task in tasks if is_active(task) or task in self.closed}
        filed = {c.after.path for c in changes if c.after and not c.before} - begun
        recorded = [name for line in lines for name in _OUR_COMMAND.findall(line)]
        typed = "\n".join(lines).casefold()
        worked_on = [
            task
            for task in tasks
            if task in self.closed
            or root / task.path in self.activity.edited
            or any(_answers_to(task, name) for name in recorded)
            or (task.path in changed and _mentions(typed, task))
        ]
        return [task for task in worked_on if task.path not in filed], filed


def _answers_to(task: Task, name: str) -> bool:
    name = name.casefold()
    return name in task.names or f"/{name}".endswith(f"/{task.path.casefold()}")


def _mentions(text: str, task: Task) -> bool:
    """An id that is a plain word or a number counts only where it is marked as a name."""
    for name in (name for name in task.names if name in text):
        whole = rf"(?<![\w-]){re.escape(name)}(?![\w-]|\.\d|\.(?!md)[a-z])"
        marked = rf"\btask:? [`\"'*#]*{whole}|{whole}[`\"'*]* task\b|gptodo\S* \w+ {whole}"
        if re.search(marked if name.isalpha() or name.isdigit() else whole, text):
            return True
    return False


def _of_branch(branch: str, tasks: list[Task]) -> list[Task]:
    """`task-ID`, or failing that `task-ID-some-words`."""
    if not branch.startswith("task-"):
        return []
    while "-" in branch:
        if named := [task for task in tasks if task.names & {branch, branch.removeprefix("task-")}]:
            return named
        branch = branch.rpartition("-")[0]
    return []
