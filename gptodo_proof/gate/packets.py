"""Which packet speaks for a task."""

import contextlib
import dataclasses
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.findings import Code, Finding, warning
from gptodo_proof.model.packet import Manifest
from gptodo_proof.model.policy import Policy
from gptodo_proof.model.task import Task
from gptodo_proof.store import layout
from gptodo_proof.store.caches import names_by_path
from gptodo_proof.store.manifests import link_name, links, parse_manifest
from gptodo_proof.store.schemas import is_vetted, note_vetted
from gptodo_proof.system.history import last_change_time
from gptodo_proof.system.trees import GitTree, Tree
from gptodo_proof.trackers.folders import policy_of
from gptodo_proof.trackers.task_file import parse_task
from gptodo_proof.trackers.tasks import task_names

UNCOMMITTED = datetime.max.replace(tzinfo=UTC)
CommitTime = Callable[[Tree, str], datetime]


class ManifestIndex:
    """The manifests of one tree, by the task that they name."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    @cached_property
    def _links(self) -> dict[str, list[str]]:
        stamps = self.tree.find([layout.STATE], (layout.MANIFEST_SUFFIX,))
        return names_by_path(self.tree, "manifests", stamps, links)

    @cached_property
    def _paths(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path, names in self._links.items():
            for name in names:
                paths[name].append(path)
        return paths

    @cached_property
    def nameless(self) -> list[str]:
        """Unreadable manifests in which no task's name can be made out."""
        return sorted(path for path in self._paths.get("", ()) if len(self._links[path]) == 1)

    @cached_property
    def strays(self) -> list[str]:
        """Those of `nameless` whose path does not say whose they are either."""
        return [
            path
            for path in self.nameless
            if not (path.startswith(f"{layout.MANIFESTS}/") and path.count("/") > 2)
            and not path_mentions(path, list(self._tasks))
        ]

    @cached_property
    def _tasks(self) -> set[str]:
        try:
            policy = policy_of(self.tree)
        except FormatError:  # of an old commit; the policy in force was read before
            policy = Policy()
        return {
            name for known in task_names(self.tree, policy.task_dirs).values() for name in known
        }

    def paths_for(self, task: Task) -> list[str]:
        """Those that name the task: in their content, or by their path where that says nothing."""
        names = set(map(link_name, (*task.names, *task.tracking)))
        named = {
            path
            for name in names
            for path in self._paths.get(name, ())
            # Two tasks can track one issue. A runner's own job id, though, names no other task.
            if (first := self._links[path][0]) in names or not first or first not in self._tasks
        }
        own_names = [layout.file_name(task.id).casefold(), task.stem.casefold()]
        return sorted(named | {p for p in self.nameless if path_mentions(p, own_names)})

    def parse(self, path: str, data: bytes) -> Manifest:
        is_new = not is_vetted(self.tree.repo, "manifest", data)
        manifest = parse_manifest(path, data, validate=is_new)
        if is_new and not manifest.problems and not self.tree.read_only:
            note_vetted(self.tree.repo, "manifest", data)
        return manifest


def path_mentions(path: str, names: list[str]) -> bool:
    """Whether a folder or the file is called `NAME`, or that with a number, as in `NAME-2`."""
    parts = path.casefold().removesuffix(layout.MANIFEST_SUFFIX).split("/")[1:]
    return any(
        re.fullmatch(rf"(?:[\dtz.:_-]+[._-])?{re.escape(name)}(?:[._-][\da-ftz.:_-]+)?", part)
        for part in parts
        for name in names
        if name in part
    )


@dataclass(frozen=True)
class Resolution:
    latest: Manifest | None  # None if there is none, or if it is in doubt
    earlier: tuple[Manifest, ...]  # oldest first
    paths: tuple[str, ...]  # every readable manifest of the task
    findings: tuple[Finding, ...]


def _commit_time(tree: Tree, path: str) -> datetime:
    if tree.tip is None or GitTree.of_commit(tree.repo, tree.tip).read(path) != tree.read(path):
        return UNCOMMITTED
    return last_change_time(tree.repo, tree.tip, path) or UNCOMMITTED


def resolve(
    task: Task,
    index: ManifestIndex,
    *,
    parse: Callable[[str, bytes], Manifest] | None = None,
    commit_time: CommitTime = _commit_time,
) -> Resolution:
    """A reader of thousands of tasks can bring a quicker `parse` and `commit_time`."""
    tree, parse = index.tree, parse or index.parse
    manifests, findings = [], []
    for path, data in tree.read_all(index.paths_for(task)).items():
        try:
            manifest = parse(path, data)
        except FormatError as error:
            findings.append(Finding(Code.UNREADABLE_MANIFEST, str(error), _repair(path), path))
            continue
        if not is_for_a_namesake(manifest.task_path, task, tree):
            manifests.append(manifest)
    # A retry that left no packet says nothing, unless it says that it failed.
    speaking = [manifest for manifest in manifests if manifest.packet or manifest.failed]
    needs_order = len(speaking) + len(index.nameless) > 1
    times = {
        m.path: m.time or (commit_time(tree, m.path) if needs_order else UNCOMMITTED)
        for m in speaking
    }
    speaking.sort(key=lambda manifest: (times[manifest.path], manifest.failed, manifest.path))
    newest = max(times.values(), default=None)
    tied = [manifest for manifest in speaking if times[manifest.path] == newest]
    findings += _strays(index, newest, commit_time)
    latest = speaking.pop() if speaking else None
    if len({manifest.digest for manifest in tied}) > 1:
        names = " and ".join(manifest.path for manifest in tied)
        remedy = "give each its `ended_at`, or delete the one that is out of date"
        message = f"cannot tell which packet is the latest: {names}"
        findings.append(Finding(Code.AMBIGUOUS_PACKET, message, remedy))
        latest = None
    return Resolution(latest, tuple(speaking), tuple(m.path for m in manifests), tuple(findings))


def _repair(path: str) -> str:
    return f"repair or delete {path}; gptodo-proof validate shows when it is sound"


def is_for_a_namesake(named_path: str, task: Task, tree: Tree) -> bool:
    if named_path in ("", task.path) or "\0" in named_path:
        return False
    data = tree.read(named_path)
    if data is None:
        return False
    other = parse_task(named_path, data)
    known_as = {*task.names, *map(str.casefold, task.tracking)}
    return not known_as.isdisjoint([*other.names, *map(str.casefold, other.tracking)])


def _strays(
    index: ManifestIndex, newest: datetime | None, commit_time: CommitTime
) -> list[Finding]:
    """An unreadable manifest of nobody's refuses if it may be this task's latest."""
    findings = []
    for path in index.strays:
        older = newest is not None and commit_time(index.tree, path) < newest
        message = f"{path} cannot be read, and may be this task's"
        findings.append(
            (warning if older else Finding)(Code.UNREADABLE_MANIFEST, message, _repair(path), path)
        )
    return findings


def resolve_with_history(task: Task, index: ManifestIndex) -> Resolution:
    """With the manifests that were committed, then edited or deleted. Their gaps still count."""
    resolution = resolve(task, index)
    tree = index.tree
    # Without a fingerprint, nothing could show that a gap was only deleted.
    if tree.tip is None or not (resolution.latest and resolution.latest.code):
        return resolution
    folder = f"{layout.MANIFESTS}/{layout.file_name(task.id)}"
    objects = tree.repo.objects_ever_in(folder, tree.tip)
    paths = {oid: path for oid, path in objects.items() if path.endswith(layout.MANIFEST_SUFFIX)}
    current = set(tree.read_all(resolution.paths if paths else ()).values())
    found = []
    for path, old in zip(paths.values(), tree.repo.blobs(paths), strict=True):
        if old and old not in current:
            with contextlib.suppress(FormatError):
                found.append(index.parse(path, old))
    own = (each for each in found if not is_for_a_namesake(each.task_path, task, tree))
    return dataclasses.replace(resolution, earlier=(*own, *resolution.earlier))
