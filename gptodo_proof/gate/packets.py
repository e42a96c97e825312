"""Which packet speaks for a task."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from gptodo_proof.gate.manifest_index import UNCOMMITTED, ManifestIndex
from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.findings import Code, Finding, Severity
from gptodo_proof.model.packet import Manifest
from gptodo_proof.model.task import Task
from gptodo_proof.store import layout
from gptodo_proof.system.trees import Tree
from gptodo_proof.trackers.task_file import parse_task


class Resolution(NamedTuple):
    latest: Manifest | None = None  # None if there is none, or if it is in doubt
    earlier: tuple[Manifest, ...] = ()  # oldest first
    paths: tuple[str, ...] = ()  # every readable manifest of the task
    findings: tuple[Finding, ...] = ()


def resolve(task: Task, index: ManifestIndex) -> Resolution:
    manifests, findings = _read_manifests(task, index)
    paths = tuple(manifest.path for manifest in manifests)

    # A retry that left no packet says nothing, unless it says that it failed.
    telling = [manifest for manifest in manifests if manifest.packet or manifest.failed]
    times = _times_of(telling, index)
    telling.sort(key=lambda manifest: (times[manifest.path], manifest.failed, manifest.path))
    newest = max(times.values(), default=None)
    findings += _ownerless_manifests(index, newest)

    tied = [manifest for manifest in telling if times[manifest.path] == newest]
    latest = telling.pop() if telling else None
    if len({manifest.digest for manifest in tied}) > 1:
        findings.append(_ambiguity(tied))
        latest = None
    return Resolution(latest, tuple(telling), paths, tuple(findings))


def resolve_with_history(task: Task, index: ManifestIndex) -> Resolution:
    """With the manifests that were committed, then edited or deleted. Their gaps still count."""
    resolution = resolve(task, index)
    # Without a fingerprint, nothing could show that a gap was only deleted.
    if resolution.latest is None or not resolution.latest.code:
        return resolution
    rewritten = _rewritten_manifests(task, index, resolution.paths)
    return resolution._replace(earlier=(*rewritten, *resolution.earlier))


def is_for_a_namesake(named_path: str, task: Task, tree: Tree) -> bool:
    """Whether a manifest or receipt that names this task file is another task's, of the same id."""
    if named_path in ("", task.path) or "\0" in named_path:
        return False
    data = tree.read(named_path)
    if data is None:
        return False
    return not _all_names(task).isdisjoint(_all_names(parse_task(named_path, data)))


def _all_names(task: Task) -> set[str]:
    return {*task.names, *map(str.casefold, task.tracking)}


def _read_manifests(task: Task, index: ManifestIndex) -> tuple[list[Manifest], list[Finding]]:
    manifests = []
    findings = []
    for path, data in index.tree.read_all(index.paths_for(task)).items():
        try:
            manifest = index.parse(path, data)
        except FormatError as error:
            findings.append(Finding(Code.UNREADABLE_MANIFEST, str(error), _repair(path), path))
            continue
        if not is_for_a_namesake(manifest.task_path, task, index.tree):
            manifests.append(manifest)
    return manifests, findings


def _times_of(manifests: list[Manifest], index: ManifestIndex) -> dict[str, datetime]:
    """Its own time, else that of its commit. Git is not asked where there is nothing to order."""
    if len(manifests) + len(index.nameless) <= 1:
        return {manifest.path: manifest.time or UNCOMMITTED for manifest in manifests}
    return {each.path: each.time or index.commit_time(each.path) for each in manifests}


def _ownerless_manifests(index: ManifestIndex, newest: datetime | None) -> Iterator[Finding]:
    """An unreadable manifest that names no task is a refusal if it may be this one's latest."""
    for path in index.ownerless:
        is_older = newest is not None and index.commit_time(path) < newest
        severity = Severity.WARNING if is_older else Severity.ERROR
        message = f"{path} cannot be read, and may be this task's"
        yield Finding(Code.UNREADABLE_MANIFEST, message, _repair(path), path, severity)


def _ambiguity(tied: list[Manifest]) -> Finding:
    names = " and ".join(manifest.path for manifest in tied)
    remedy = "give each its `ended_at`, or delete the one that is out of date"
    return Finding(
        Code.AMBIGUOUS_PACKET, f"cannot tell which packet is the latest: {names}", remedy
    )


def _repair(path: str) -> str:
    return f"repair or delete {path}; gptodo-proof validate shows when it is sound"


def _rewritten_manifests(
    task: Task, index: ManifestIndex, present: tuple[str, ...]
) -> Iterator[Manifest]:
    tree = index.tree
    if tree.tip is None:
        return
    objects = tree.repo.objects_ever_in(f"{layout.MANIFESTS}/{layout.file_name(task.id)}", tree.tip)
    paths = {oid: path for oid, path in objects.items() if path.endswith(layout.MANIFEST_SUFFIX)}
    if not paths:
        return
    unchanged = set(tree.read_all(present).values())
    for path, data in zip(paths.values(), tree.repo.blobs(paths), strict=True):
        if not data or data in unchanged:
            continue
        try:
            manifest = index.parse(path, data)
        except FormatError:
            continue
        if not is_for_a_namesake(manifest.task_path, task, tree):
            yield manifest
