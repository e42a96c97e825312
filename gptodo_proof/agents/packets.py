"""The packets that the hook writes down: the agent's fenced one, or one made from its words."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gptodo_proof.agents.task_link import TaskMatch
from gptodo_proof.checks.remedies import command_for, record_again
from gptodo_proof.claims.hint import proof_blocks
from gptodo_proof.gate.manifest_index import ManifestIndex
from gptodo_proof.gate.packets import resolve
from gptodo_proof.gate.recording import fit_to_commit, record_packet
from gptodo_proof.model.claim import Claim
from gptodo_proof.model.errors import FormatError, GateError
from gptodo_proof.model.evidence import Evidence, Kind, Outcome
from gptodo_proof.model.findings import Code, Finding
from gptodo_proof.model.packet import Manifest, Packet
from gptodo_proof.model.task import Task
from gptodo_proof.store import layout
from gptodo_proof.store.evidence import spell
from gptodo_proof.store.fingerprint import JudgedCode
from gptodo_proof.store.json_documents import parse_json
from gptodo_proof.store.manifests import packet_key, parse_manifest, parse_packet
from gptodo_proof.store.schemas import require_valid
from gptodo_proof.system import posix
from gptodo_proof.system.secrets import holds_secret
from gptodo_proof.system.trees import Tree

_LONGEST_CLAIM = 1000


@dataclass(frozen=True)
class ProofBlock:
    """A `proof` code block in a message: a packet, or the reason why it is none."""

    packet: Packet | None
    task_id: str = ""
    findings: tuple[Finding, ...] = ()


def last_proof_block(message: str, root: Path) -> ProofBlock | None:
    blocks = proof_blocks(message)
    if not blocks:
        return None
    place = "the proof block"
    try:
        document = parse_json(place, blocks[-1].encode(errors="replace"))
        task_id = str(document.pop("task_id", "") or "")
        key = packet_key(document)  # the block may hold a whole manifest
        fields = document[key] if key else document
        require_valid("packet", fields, place)
        return ProofBlock(fit_to_commit(parse_packet(fields), root), task_id)
    except GateError as error:
        invalid = Finding(Code.INVALID_PACKET, str(error), "correct the proof block")
        return ProofBlock(None, findings=(invalid,))


def automatic_packet(claim: Claim, outcomes: Sequence[Outcome]) -> Packet | None:
    """None if nothing could be checked. What was not run becomes a note, which nobody executes."""
    fit = [ran for ran in outcomes if not holds_secret(spell(ran.evidence))]
    checked = [ran.evidence for ran in fit if ran.code is not Code.NO_COMMAND]
    if not checked:
        return None
    unchecked = [ran.evidence for ran in fit if ran.evidence not in checked]
    notes = [Evidence(Kind.NOTE, text=f"claimed, not checked: {spell(item)}") for item in unchecked]
    words = " ".join(claim.sentences)[:_LONGEST_CLAIM]
    return Packet(words, (*checked, *notes), claim.gaps, _is_ready_for_review(claim, outcomes))


def _is_ready_for_review(claim: Claim, outcomes: Sequence[Outcome]) -> bool:
    return all(ran.passed for ran in outcomes) and not claim.gaps and not claim.admits_failure


def fuller_packet(task: Task, new: Packet, code: JudgedCode, *, is_bare: bool) -> Packet:
    """The last automatic packet, if `new` has the same code and checks but says less. Else `new`.

    So "Pushed." does not replace the claim, and a gap does not lapse by going unrepeated.
    """
    latest = resolve(task, ManifestIndex(code.tree)).latest
    if latest is None or not latest.automatic or latest.code != code.fingerprint:
        return new
    old = latest.packet
    if old is None or set(new.evidence) != set(old.evidence):
        return new
    if not set(new.known_gaps) <= set(old.known_gaps):
        return new
    if old.known_gaps or (is_bare and new.review_ready == old.review_ready):
        return old
    return new


def has_own_packet(task: Task, code: JudgedCode, start_tree: Tree) -> bool:
    """True if the worker has recorded a packet, in this conversation or for this very code."""
    resolution = resolve(task, ManifestIndex(code.tree))
    latest = resolution.latest
    if latest is None:  # there may be one that cannot be read
        return any(finding.refuses for finding in resolution.findings)
    if latest.automatic:
        return False
    if start_tree.read(latest.path) is None:
        return True
    recorded_for = latest.code or code.fingerprint_of(start_tree.listing())
    return recorded_for == code.fingerprint


def file_packet(
    match: TaskMatch, packet: Packet, code: JudgedCode, session: str, *, automatic: bool
) -> str:
    """Write the packet unless it is there already. Returns what to tell the person.

    If it is not certain that the task is the right one, the packet is only a draft.
    """
    task = match.task
    try:
        packet = fit_to_commit(packet, code.repo.root)
        with posix.locked(code.repo.local_state / "packets.lock"):
            write = _write_manifest if match.certain else _write_draft
            path = write(task, packet, code, session, automatic=automatic)
    except GateError as error:  # the verdict on the claim still stands
        return f"No packet was written: {error}"

    if not match.certain:
        adopt = f"{command_for('record', task)} --from {shlex.quote(path)}"
        return f"If this was work on {task.id}, adopt the draft packet: {adopt}"
    if not packet.review_ready:
        if automatic and any(item.kind is Kind.NOTE for item in packet.evidence):
            return f"Packet, not ready for review: {path} (next: {record_again(task)})"
        return f"Packet, not ready for review: {path}"
    if task.is_done(code.policy.done_states):
        return f"Packet: {path} (next: commit it)"
    return f"Packet: {path} (next: {command_for('close', task)} --all)"


def _write_manifest(
    task: Task, packet: Packet, code: JudgedCode, session: str, *, automatic: bool
) -> str:
    latest = resolve(task, ManifestIndex(code.tree)).latest
    if latest and latest.automatic == automatic and _holds(latest, packet, code):
        return latest.path
    return record_packet(code, task, packet, session_id=session, automatic=automatic)


def _write_draft(
    task: Task, packet: Packet, code: JudgedCode, session: str, *, automatic: bool
) -> str:
    """A conversation keeps one draft for a task."""
    drafts = _drafts(task, code.tree)
    path = next((draft.path for draft in drafts if _holds(draft, packet, code)), None)
    if path is None:
        path = record_packet(
            code, task, packet, draft=True, session_id=session, automatic=automatic
        )
    for draft in drafts:
        if draft.session_id == session and draft.path != path:
            (code.repo.root / draft.path).unlink(missing_ok=True)
    return path


def _holds(manifest: Manifest, packet: Packet, code: JudgedCode) -> bool:
    return manifest.packet == packet and manifest.code == code.fingerprint


def _drafts(task: Task, tree: Tree) -> list[Manifest]:
    folder = f"{layout.MANIFESTS}/{layout.file_name(task.id)}"
    drafts = []
    for path, data in tree.read_all(tree.find([folder], (layout.DRAFT_SUFFIX,))).items():
        try:
            drafts.append(parse_manifest(path, data))
        except FormatError:
            continue
    return drafts
