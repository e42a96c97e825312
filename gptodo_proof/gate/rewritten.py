"""Manifests that were committed, then edited or deleted. Their gaps still count."""

import contextlib
import dataclasses
import os

from gptodo_proof.gate.packets import Resolution, is_for_a_namesake
from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.task import Task
from gptodo_proof.store import layout
from gptodo_proof.store.manifests import ManifestIndex


def with_rewritten(resolution: Resolution, task: Task, index: ManifestIndex) -> Resolution:
    """`resolution`, with the versions that only history holds among its earlier manifests."""
    tree = index.tree
    # Without a fingerprint, nothing could show that a gap was only deleted.
    if tree.tip is None or not (resolution.latest and resolution.latest.code):
        return resolution
    folder = f"{layout.MANIFESTS}/{layout.file_name(task.id)}"
    listed = os.fsdecode(tree.repo.run("rev-list", "--objects", tree.tip, "--", folder))
    rows = (row.partition(" ") for row in listed.split("\n"))
    paths = {oid: path for oid, _, path in rows if path.endswith(layout.MANIFEST_SUFFIX)}
    current = set(tree.read_all(resolution.paths if paths else ()).values())
    found = []
    for path, old in zip(paths.values(), tree.repo.blobs(paths), strict=True):
        if old and old not in current:
            with contextlib.suppress(FormatError):
                found.append(index.parse(path, old))
    own = (each for each in found if not is_for_a_namesake(each.task_path, task, tree))
    return dataclasses.replace(resolution, earlier=(*own, *resolution.earlier))
