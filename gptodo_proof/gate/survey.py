"""The files behind the board, read in bulk: no git call per task, and no write."""

import contextlib
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property

from gptodo_proof.gate.packets import (
    UNCOMMITTED,
    ManifestIndex,
    Resolution,
    is_for_a_namesake,
    resolve,
)
from gptodo_proof.gate.project import Project
from gptodo_proof.model.board import REPORT_MARK
from gptodo_proof.model.errors import GateError
from gptodo_proof.model.packet import Manifest
from gptodo_proof.model.task import Task
from gptodo_proof.store import layout
from gptodo_proof.store.caches import contents
from gptodo_proof.store.fingerprint import JudgedCode
from gptodo_proof.store.manifests import parse_manifest
from gptodo_proof.system.git import Repo
from gptodo_proof.system.history import last_change_times
from gptodo_proof.system.listing import digest
from gptodo_proof.system.trees import Tree, WorkTree
from gptodo_proof.trackers.task_file import parse_task
from gptodo_proof.trackers.tasks import all_tasks, find_task


class _ViewedTree(WorkTree):
    """The work tree for a reader: a file that cannot be opened is noted, and stops nothing."""

    read_only = True

    def __init__(self, repo: Repo) -> None:
        super().__init__(repo)
        self.unopened: dict[str, str] = {}

    def read_all(self, paths: Iterable[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        for path in paths:
            try:
                found |= super().read_all([path])
            except (GateError, UnicodeError) as error:
                self.unopened[path] = str(error)
        return found


class Survey:
    def __init__(self, project: Project) -> None:
        self.project, self.repo, self.policy = project, project.repo, project.policy
        self.tree = _ViewedTree(self.repo)
        self._index = ManifestIndex(self.tree)

    def task(self, name: str) -> Task:
        return find_task(self.tree, self.project.task_dirs, name)

    def tasks(self) -> list[Task]:
        tasks = all_tasks(self.tree, self.project.task_dirs)
        return tasks + [Task(path, problem=why) for path, why in self.tree.unopened.items()]

    @cached_property
    def fingerprints(self) -> set[str]:
        """Of the code as it is, and as it would be without the HTML reports lying in it."""
        code = JudgedCode(self.tree, self.policy)
        pages = contents(self.tree, (p for p in code.on_disk.untracked if ".htm" in p.lower()))
        reports = {path for path, data in pages if REPORT_MARK.encode() in data[:500]}
        return {
            code.fingerprint,
            digest({p: e for p, e in code.files.items() if p not in reports}),
        }

    def closing(self, done: Sequence[Task]) -> set[str]:
        """The paths of those `done` tasks that HEAD still has as open."""
        head, states = self.project.head, self.policy.done_states
        return {
            path
            for path, data in head.read_all(task.path for task in done).items()
            if data != self.tree.read(path) and not parse_task(path, data).is_done(states)
        }

    def packets(self, task: Task) -> Resolution:
        def commit_time(tree: Tree, path: str) -> datetime:
            return self._commit_times.get(path, UNCOMMITTED)

        return resolve(task, self._index, parse=_skimmed, commit_time=commit_time)

    def belongs_to(self, task: Task, named_path: str) -> bool:
        """Whether a file that names this task path is for `task`, and not for a namesake."""
        return not is_for_a_namesake(named_path, task, self.tree)

    @cached_property
    def _commit_times(self) -> dict[str, datetime]:
        if self.repo.head is None:
            return {}
        changed = last_change_times(self.repo, self.repo.head, layout.STATE)
        times = {path: at for path, at in changed.items() if path.endswith(layout.MANIFEST_SUFFIX)}
        committed = self.project.head.read_all(times)
        return {path: times[path] for path in committed if committed[path] == self.tree.read(path)}


def _skimmed(path: str, data: bytes) -> Manifest:
    """The schema costs ten times the parsing, so it is asked only about an odd manifest."""
    with contextlib.suppress(AttributeError, KeyError, TypeError, ValueError):
        manifest = parse_manifest(path, data, validate=False)
        packet = manifest.packet
        if packet is None or all(isinstance(gap, str) for gap in packet.known_gaps):
            hash(packet)  # a list or an object in place of a text raises TypeError
            return manifest
    return parse_manifest(path, data)
