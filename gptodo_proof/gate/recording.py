"""Writing a worker's packet down."""

import dataclasses
import re
from pathlib import Path
from typing import Any

from gptodo_proof.checks.base import Base, ShallowHistory
from gptodo_proof.model.errors import GateError
from gptodo_proof.model.evidence import Evidence, Kind
from gptodo_proof.model.packet import Packet
from gptodo_proof.model.task import Task
from gptodo_proof.store.evidence import spell
from gptodo_proof.store.fingerprint import JudgedCode
from gptodo_proof.store.manifests import write_manifest
from gptodo_proof.system.secrets import holds_secret, mask, relativise


def fit_to_commit(packet: Packet, root: Path) -> Packet:
    """Mask secrets in the packet's prose, and refuse one in anything that would be executed."""
    for item in packet.evidence:
        if item.kind is not Kind.NOTE and holds_secret(spell(item)):
            raise GateError(
                f"this evidence holds a secret, and manifests are committed: {mask(spell(item))}\n"
                "Refer to it as a variable, in single quotes: --run 'tool --token $TOKEN'"
            )
    return Packet(
        relativise(mask(packet.claim), root),
        tuple(_portable(item, root) for item in packet.evidence),
        tuple(relativise(mask(gap), root) for gap in packet.known_gaps),
        packet.review_ready,
    )


def _portable(evidence: Evidence, root: Path) -> Evidence:
    path = evidence.path if evidence.cwd else evidence.path.removeprefix(f"{root}/")
    command = evidence.command if evidence.cwd else _from_the_root(evidence.command, root)
    return dataclasses.replace(evidence, path=path, command=command, text=mask(evidence.text))


def _from_the_root(command: str, root: Path) -> str:
    """Without the checkout's own path, which CI lacks, where that cannot change what it does."""
    here = re.escape(str(root))
    command = re.sub(rf"""^cd (["']?){here}/?\1 *&& *(?=\S)""", "", command)
    command = re.sub(rf"""^cd (["']?){here}/(?=[\w.])""", r"cd \1./", command)
    # Another program may read a path after changing folder, so only plain arguments are touched.
    if re.search(r"\b(?:cd|pushd|make|npm|pnpm|yarn|docker)\b|\s-C|--(?:dir|cwd|chdir)", command):
        return command
    return re.sub(rf"(?<!\S){here}/(?=[\w.])", "./", command)


def record_packet(
    code: JudgedCode,
    task: Task,
    packet: Packet,
    *,
    base: str | None = None,
    draft: bool = False,
    **envelope: Any,
) -> str:
    """Write a new manifest for the work tree as it is now, and return its path."""
    try:
        start = base or Base(task, code.tree, code.policy).commit
    except ShallowHistory:
        start = None
    envelope |= {
        "git_refs": {"start_commit": start, "end_commit": code.repo.head},
        "code_fingerprint": code.fingerprint,
    }
    packet = fit_to_commit(packet, code.repo.root)
    return write_manifest(code.repo, task, packet, envelope, draft=draft)
