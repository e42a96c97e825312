"""Which packet speaks for a task."""

from dataclasses import dataclass
from datetime import UTC, datetime

from gptodo_proof.formats.manifest import parse_manifest
from gptodo_proof.formats.task import parse_task
from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.findings import Code, Finding, warning
from gptodo_proof.model.packet import Manifest
from gptodo_proof.model.policy import Policy
from gptodo_proof.model.task import Task
from gptodo_proof.store import layout
from gptodo_proof.store.manifests import ManifestIndex, path_mentions
from gptodo_proof.store.tasks import task_names
from gptodo_proof.system.trees import GitTree, Tree

_UNCOMMITTED = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Resolution:
    latest: Manifest | None  # None if there is none, or if it is in doubt
    earlier: tuple[Manifest, ...]  # oldest first
    paths: tuple[str, ...]  # every readable manifest of the task
    findings: tuple[Finding, ...]


def resolve(task: Task, index: ManifestIndex, policy: Policy) -> Resolution:
    tree = index.tree
    manifests, findings = [], []
    for path, data in tree.read_all(index.paths_for(task)).items():
        try:
            manifest = parse_manifest(path, data)
        except FormatError as error:
            findings.append(Finding(Code.UNREADABLE_MANIFEST, str(error), _repair(path), path))
            continue
        if not is_for_a_namesake(manifest.task_path, task, tree):
            manifests.append(manifest)
    # A retry that left no packet says nothing, unless it says that it failed.
    speaking = [manifest for manifest in manifests if manifest.packet or manifest.failed]
    needs_order = len(speaking) + len(index.nameless) > 1
    times = {
        m.path: m.time or (_commit_time(tree, m.path) if needs_order else _UNCOMMITTED)
        for m in speaking
    }
    speaking.sort(key=lambda manifest: (times[manifest.path], manifest.failed, manifest.path))
    newest = max(times.values(), default=None)
    tied = [manifest for manifest in speaking if times[manifest.path] == newest]
    findings += _strays(task, index, policy, newest)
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
    return bool(other.names & task.names or set(other.tracking) & set(task.tracking))


def _strays(
    task: Task, index: ManifestIndex, policy: Policy, newest: datetime | None
) -> list[Finding]:
    """Unreadable manifests with no sign of whose they are. One that may be the latest refuses."""
    paths = sorted(set(index.nameless).difference(index.paths_for(task)))
    if not paths:
        return []
    names = [name for known in task_names(index.tree, policy.task_dirs).values() for name in known]
    findings = []
    for path in paths:
        in_a_tasks_folder = path.startswith(f"{layout.MANIFESTS}/") and path.count("/") > 2
        if in_a_tasks_folder or path_mentions(path, names):
            continue
        older = newest is not None and _commit_time(index.tree, path) < newest
        message = f"{path} cannot be read, and may be this task's"
        findings.append(
            (warning if older else Finding)(Code.UNREADABLE_MANIFEST, message, _repair(path), path)
        )
    return findings


def _commit_time(tree: Tree, path: str) -> datetime:
    if tree.tip is None or GitTree.of_commit(tree.repo, tree.tip).read(path) != tree.read(path):
        return _UNCOMMITTED
    row = tree.repo.text("rev-list", "-1", "--timestamp", tree.tip, "--", path)
    return datetime.fromtimestamp(int(row.split()[0]), UTC) if row else _UNCOMMITTED
