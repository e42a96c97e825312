"""A task's past, and where work on it began."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, takewhile

from gptodo_proof.model.errors import GateError
from gptodo_proof.model.policy import Policy
from gptodo_proof.model.task import Task
from gptodo_proof.system.git import Repo
from gptodo_proof.system.history import (
    current_branch,
    default_branch,
    is_ancestor,
    merge_base,
    shallow_boundary,
)
from gptodo_proof.system.trees import GitTree, Tree
from gptodo_proof.trackers.changes import earlier_version
from gptodo_proof.trackers.states import is_active
from gptodo_proof.trackers.task_file import parse_task


class ShallowHistory(GateError):
    """The clone does not reach back far enough."""


@dataclass(frozen=True)
class Version:
    commit: str
    parent: str | None
    task: Task | None  # None where the commit deleted it


class Base:
    """The code before the work on one task. Git is asked when an answer is first needed."""

    def __init__(self, task: Task, tree: Tree, policy: Policy) -> None:
        self._task = task
        self._tree = tree
        self._policy = policy

    @cached_property
    def history(self) -> list[Version]:
        return task_history(self._task, self._tree, self._policy)

    @cached_property
    def commit(self) -> str | None:
        """None in a repository without commits. Raises ShallowHistory if it cannot be told."""
        start = work_start(self._task, self.history, self._policy)
        return base_of(start, self._tree, self._policy)


def task_history(task: Task, tree: Tree, policy: Policy) -> list[Version]:
    """The commits that changed the task, newest first, through moves."""
    repo, tip = tree.repo, tree.tip
    versions: list[Version] = []
    while tip:
        old = earlier_version(task, GitTree.of_commit(repo, tip), tree, policy)
        # Not `log --follow`, which wanders off into any task that looks similar.
        found = list(_versions_at(repo, tip, (old or task).path)) if old or not versions else []
        versions += found
        if not found or found[-1].task is None:
            break
        task, tree, tip = (
            found[-1].task,
            GitTree.of_commit(repo, found[-1].commit),
            found[-1].parent,
        )
    return versions


def _versions_at(repo: Repo, tip: str, path: str) -> Iterator[Version]:
    commits = repo.commits_changing(path, tip)
    contents = repo.blobs(f"{commit}:{path}" for commit in commits)
    for (commit, parents), data in zip(commits.items(), contents, strict=True):
        task = None if data is None else parse_task(path, data)
        yield Version(commit, next(iter(parents), None), task)


def _is_done(version: Version, policy: Policy) -> bool:
    return version.task is not None and version.task.is_done(policy.done_states)


def current_spell(history: list[Version], policy: Policy) -> list[Version]:
    """The versions in which the task has been open since it was added or last reopened."""
    since_closing = dropwhile(lambda version: _is_done(version, policy), history)
    return list(takewhile(lambda v: v.task and not _is_done(v, policy), since_closing))


def earlier_closure(task: Task, history: list[Version], policy: Policy) -> str | None:
    """The last commit in which the task was done before it was reopened."""
    versions = (version for version in history if version.task)  # deleting is not reopening
    if task.is_done(policy.done_states):
        next((version for version in versions if not _is_done(version, policy)), None)
    return next((version.commit for version in versions if _is_done(version, policy)), None)


def work_start(task: Task, history: list[Version], policy: Policy) -> Version | None:
    """The commit in which the task became active, else was added. None if that is uncommitted."""
    if history and _is_done(history[0], policy) and not task.is_done(policy.done_states):
        return None
    spell = current_spell(history, policy) or [v for v in history[-1:] if v.task]
    active = [version for version in spell if version.task and is_active(version.task)]
    return next(reversed(active or spell), None)


def base_of(start: Version | None, tree: Tree, policy: Policy) -> str | None:
    """The code before the work. None in a repository without commits."""
    if start is None or tree.tip is None:
        return tree.tip
    repo, base = tree.repo, start.parent or start.commit
    fork = _fork_point(tree, tree.tip, policy)
    if fork and fork != base and is_ancestor(repo, base, fork):
        return fork
    if start.parent is None and start.commit in shallow_boundary(repo):
        raise ShallowHistory("this clone is too shallow to show where work on the task began")
    return base


def _fork_point(tree: Tree, tip: str, policy: Policy) -> str | None:
    """Where this line of work left the default branch. None on the default branch."""
    repo = tree.repo
    judging_a_commit = isinstance(tree, GitTree) and tree.oid == tip
    branch = "" if judging_a_commit else current_branch(repo)
    default = default_branch(repo, policy.default_branch)
    if default is None or default.name == branch:
        return None
    fork = merge_base(repo, tip, *default.tips)
    return fork if branch or fork != tip else None
