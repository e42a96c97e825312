"""The user's checkout, as the commands that people type see it."""

import dataclasses
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from gptodo_proof.gate.check import check
from gptodo_proof.gate.closures import with_gates_of
from gptodo_proof.gate.outcomes import publishable
from gptodo_proof.model.errors import FormatError, GateError
from gptodo_proof.model.findings import Code, Finding, warning
from gptodo_proof.model.policy import POLICY_FILE
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.task import Task
from gptodo_proof.strategies.executor import Executor
from gptodo_proof.system.git import Repo
from gptodo_proof.system.trees import GitTree, WorkTree
from gptodo_proof.trackers.changes import earlier_version
from gptodo_proof.trackers.folders import (
    named_workspace,
    policy_of,
    real_folder,
    tasks_dir_override,
)
from gptodo_proof.trackers.tasks import all_tasks, find_task


def start_folder(root: str | os.PathLike[str] | None = None) -> Path:
    """`root`, else what a tracker's variables name, else the current folder."""
    named = root or named_workspace() or "."
    folder = Path(named).expanduser().resolve()
    if not folder.is_dir():
        raise GateError(f"{folder} is not a folder")
    return folder


def find_repo(root: str | os.PathLike[str] | None = None) -> Repo:
    folder = start_folder(root)
    repo = Repo.containing(folder)
    if repo is None:
        raise GateError(f"{folder} is not in a git repository; run git init, or give --root DIR")
    return repo


class Project:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.tree = WorkTree(repo)
        self.policy = policy_of(self.tree)
        override = tasks_dir_override(repo.root)
        real = (real_folder(repo.root, folder) for folder in self.policy.task_dirs)
        self.task_dirs = (override,) if override else tuple(dict.fromkeys(real))

    @classmethod
    def open(cls, root: str | os.PathLike[str] | None = None) -> "Project":
        return cls(find_repo(root))

    @cached_property
    def head(self) -> GitTree:
        return GitTree.of_commit(self.repo, self.repo.head)

    def task(self, name: str) -> Task:
        return find_task(self.tree, self.task_dirs, name)

    def tasks(self) -> list[Task]:
        return all_tasks(self.tree, self.task_dirs)

    def close_check(self, task: Task, executor: Executor) -> Receipt:
        """Judge the work tree as the commit that closes `task` would be judged."""
        before = earlier_version(task, self.head, self.tree, self.policy)
        receipt = check(with_gates_of(task, [before]), executor)
        if not receipt.gated:
            return receipt
        advice = (*self._policy_warnings(), *self.ignore_warnings(filter(None, [receipt.manifest])))
        if not advice:
            return receipt
        advised = dataclasses.replace(receipt, findings=receipt.findings + advice)
        return publishable(advised, self.repo.root)

    def ignore_warnings(self, paths: Iterable[str]) -> Iterator[Finding]:
        for path in self.repo.ignored(paths):
            remedy = "gptodo-proof init, which adds the exceptions that your .gitignore needs"
            yield warning(Code.PROOF_IGNORED, f"git ignores {path}", remedy, path)

    def _policy_warnings(self) -> Iterator[Finding]:
        try:
            same = self.repo.head is None or policy_of(self.head) == self.policy
        except FormatError:
            same = False
        if not same:
            message = (
                f"{POLICY_FILE} differs from the committed one, which the commit hook and audit use"
            )
            yield warning(Code.POLICY_DIFFERS, message, f"commit {POLICY_FILE} first, on its own")
