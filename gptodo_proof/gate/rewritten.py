"""Manifests that were committed, then edited or deleted. Their gaps still count."""

import contextlib
import hashlib
import os

from gptodo_proof.formats.manifest import parse_manifest
from gptodo_proof.gate.packets import Resolution, is_for_a_namesake
from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.packet import Manifest
from gptodo_proof.model.task import Task
from gptodo_proof.store import layout
from gptodo_proof.system.trees import Tree


def rewritten_manifests(task: Task, resolution: Resolution, tree: Tree) -> list[Manifest]:
    # Without a fingerprint, nothing could show that a gap was only deleted.
    if tree.tip is None or not (resolution.latest and resolution.latest.code):
        return []
    folder = f"{layout.MANIFESTS}/{layout.file_name(task.id)}"
    listed = os.fsdecode(tree.repo.run("rev-list", "--objects", tree.tip, "--", folder))
    rows = (row.partition(" ") for row in listed.split("\n"))
    paths = {oid: path for oid, _, path in rows if path.endswith(layout.MANIFEST_SUFFIX)}
    for data in tree.read_all(resolution.paths).values() if paths else ():
        paths.pop(hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest(), None)
    found = []
    for path, old in zip(paths.values(), tree.repo.blobs(paths), strict=True):
        with contextlib.suppress(FormatError):
            found.append(parse_manifest(path, old or b""))
    return [each for each in found if not is_for_a_namesake(each.task_path, task, tree)]
