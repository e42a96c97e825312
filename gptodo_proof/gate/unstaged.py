"""Names what is on disk but not in the commit, where that may be why the commit is refused."""

import dataclasses
import os
import shlex
from collections.abc import Iterable

from gptodo_proof.gate.manifest_index import ManifestIndex
from gptodo_proof.gate.policy_change import refused_by_a_run
from gptodo_proof.gate.set_aside import edits_set_aside
from gptodo_proof.model.findings import Code, Finding, Severity
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.task import Task
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.store.acceptances import acceptance_paths
from gptodo_proof.store.layout import is_code
from gptodo_proof.strategies.executor import Executor
from gptodo_proof.system.git import Repo
from gptodo_proof.system.trees import WorkTree
from gptodo_proof.text.wording import some_of

_MOST_NAMED = 30


def with_unstaged_named(receipt: Receipt, task: Task, executor: Executor) -> Receipt:
    """The verdict stays: it is about the commit alone."""
    disk = WorkTree(executor.repo)
    refused = receipt.verdict is not Verdict.PASS
    manifests = _differing(ManifestIndex(disk).paths_for(task), disk, executor)
    missing = {"proof": manifests}
    if refused:
        missing["proof"] = manifests + _differing(acceptance_paths(disk, task.id), disk, executor)
    if refused and (manifests or refused_by_a_run(receipt)):
        hidden = (path for path in edits_set_aside(executor.repo) if is_code(path, executor.policy))
        missing["code"] = sorted({*executor.left_out, *hidden})
    severity = Severity.ERROR if receipt.verdict is Verdict.FAIL else Severity.WARNING
    named = [
        Finding(
            Code.NOT_STAGED,
            f"this commit leaves out {kind} that is on disk: {some_of(paths)}",
            _how_to_add(paths, executor.repo),
            kind,
            severity,
        )
        for kind, paths in missing.items()
        if paths
    ]
    # Its remedy, to record a packet, would mislead someone who has.
    kept = [f for f in receipt.findings if not (manifests and f.code is Code.MISSING_PACKET)]
    return dataclasses.replace(receipt, findings=(*kept, *named))


def _differing(paths: Iterable[str], disk: WorkTree, executor: Executor) -> list[str]:
    on_disk = disk.read_all(paths)
    staged = executor.tree.read_all(on_disk)
    # Split, since git may have converted the line ends.
    return [p for p, data in on_disk.items() if data.split() != staged.get(p, b"").split()]


def _how_to_add(paths: list[str], repo: Repo) -> str:
    typed_in = repo.root / os.environ.get("GIT_PREFIX", "")
    names = shlex.join(os.path.relpath(repo.root / path, typed_in) for path in paths)
    force = "-f " if repo.ignored(paths) else ""
    line = f"git add {force}-- {names}" if force or len(paths) <= _MOST_NAMED else "git add -A"
    if "next-index" in os.environ.get("GIT_INDEX_FILE", ""):
        return f"{line}\nthen commit without naming paths: `git commit PATH` takes only those"
    return line
