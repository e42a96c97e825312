"""Every closure in a range of commits. Its two ends alone would hide what came and went between."""

import dataclasses
import functools
from dataclasses import dataclass, field

from gptodo_proof.gate.closures import changed_from_all, gates_dropped_in, with_gates_of
from gptodo_proof.gate.commits import Change, trees_of
from gptodo_proof.gate.policy_change import PolicyChange
from gptodo_proof.gate.ranges import Range
from gptodo_proof.model.task import Task
from gptodo_proof.system.git import Repo
from gptodo_proof.system.history import commits_touching
from gptodo_proof.system.trees import GitTree
from gptodo_proof.trackers.changes import TaskChange, task_changes
from gptodo_proof.trackers.task_file import parse_task


@dataclass(eq=False)
class _Life:
    """One task through the range, under whatever paths."""

    first_path: str
    last: Task
    opt_ins: list[Task] = field(default_factory=list)  # each with the checks that a commit added
    closed: bool = False
    deleted: bool = False


def range_change(repo: Repo, commits: Range) -> Change:
    head = GitTree.of_commit(repo, commits.head)
    bases = trees_of(repo, commits.bases)
    policies = PolicyChange.of_change(bases, head)
    overall = [task_changes(base, head, policies.policy) for base in bases]
    closed = {task.path: task for task in policies.newly_done(overall)}

    # The base may have moved a task since the range first touched it.
    moved = {c.before.path: c.after for c in overall[0] if c.before and c.after}
    lives = [life for life in _lives(repo, commits, policies) if life.closed]
    at_head = _tasks_at(head, [life.last.path for life in lives])
    at_base = _tasks_at(bases[0], [life.first_path for life in lives])
    for life in lives:
        task = at_head.get(life.last.path) or moved.get(life.first_path) or life.last
        if task.is_done(policies.done_states):
            earlier = [closed.get(task.path), at_base.get(life.first_path), *life.opt_ins]
            closed[task.path] = with_gates_of(task, earlier)

    closures = [task for _, task in sorted(closed.items()) if task.gated]
    judged = {task.id for task in closures}
    dropped = [f for f in gates_dropped_in(overall[0], policies.policy) if f.subject not in judged]
    return Change(head, policies, closures, dropped)


def _tasks_at(tree: GitTree, paths: list[str]) -> dict[str, Task]:
    return {path: parse_task(path, data) for path, data in tree.read_all(paths).items()}


def _lives(repo: Repo, commits: Range, policies: PolicyChange) -> list[_Life]:
    tree_of = functools.lru_cache(maxsize=4)(functools.partial(GitTree.of_commit, repo))
    touching = commits_touching(repo, commits.bases, commits.head, policies.policy.task_dirs)
    cast = _Cast()
    for commit, parents in commits.parents.items():
        if commit in touching:
            trees = [tree_of(parent) for parent in parents] or [tree_of(None)]
            changes = [task_changes(tree, tree_of(commit), policies.policy) for tree in trees]
            cast.follow(changes, {task.path for task in policies.newly_done(changes)})
    return cast.lives


class _Cast:
    """The tasks that the range has touched so far."""

    def __init__(self) -> None:
        self.lives: list[_Life] = []
        self._by_path: dict[str, _Life] = {}

    def follow(self, changes: list[list[TaskChange]], closed: set[str]) -> None:
        """Take in one commit. What a merge only takes over from a parent is not its doing."""
        for task, versions in changed_from_all(changes).items():
            earlier = [version for version in versions if version]
            life = self._by_path[task.path] = self._life_of(task, earlier)
            life.last, life.deleted = task, False
            life.closed |= task.path in closed
            added = [c for c in task.checks if not any(c in old.checks for old in earlier)]
            life.opt_ins.append(dataclasses.replace(task, checks=tuple(added), problem=""))
        for change in changes[0]:
            if change.before and not change.after:
                life = self._by_path[change.before.path] = self._life_of(
                    change.before, [change.before]
                )
                life.deleted = True

    def _life_of(self, task: Task, earlier: list[Task]) -> _Life:
        if earlier:
            known = (self._by_path[old.path] for old in earlier if old.path in self._by_path)
        else:  # deleting a task and adding it again does not shake off its gate
            known = (life for life in self.lives if life.deleted and life.last.id == task.id)
        if life := next(known, None):
            return life
        self.lives.append(_Life(earlier[0].path if earlier else task.path, task))
        return self.lives[-1]
