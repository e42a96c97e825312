"""The packets that the hook writes down: the agent's fenced one, or one made from its words."""

import shlex
from collections.abc import Sequence

from gptodo_proof.agents.task_link import Link
from gptodo_proof.checks.remedies import command_for, record_again
from gptodo_proof.gate.manifest_index import ManifestIndex
from gptodo_proof.gate.packets import resolve
from gptodo_proof.gate.recording import fit_to_commit, record_packet
from gptodo_proof.model.claim import Claim
from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.evidence import Evidence, Kind, Outcome
from gptodo_proof.model.findings import Code
from gptodo_proof.model.packet import Manifest, Packet
from gptodo_proof.model.task import Task
from gptodo_proof.store import layout
from gptodo_proof.store.evidence import spell
from gptodo_proof.store.json_documents import parse_json
from gptodo_proof.store.manifests import packet_key, parse_manifest, parse_packet
from gptodo_proof.store.schemas import require_valid
from gptodo_proof.strategies.executor import Executor
from gptodo_proof.system import posix
from gptodo_proof.system.listing import digest
from gptodo_proof.system.secrets import holds_secret
from gptodo_proof.system.trees import Tree

_LONGEST_CLAIM = 1000


def fenced_packet(block: str) -> tuple[Packet, str]:
    """The packet of a `proof` block, and the task that it names. FormatError if it is unsound."""
    place = "the proof block"
    document = parse_json(place, block.encode(errors="replace"))
    task_id = document.pop("task_id", "")
    packet = document[key] if (key := packet_key(document)) else document
    require_valid("packet", packet, place)
    return parse_packet(packet), str(task_id or "")


def automatic_packet(claim: Claim, outcomes: Sequence[Outcome]) -> Packet | None:
    """None if nothing could be checked. What was not run becomes a note, which nobody executes."""
    kept = [ran for ran in outcomes if not holds_secret(spell(ran.evidence))]
    checked = [ran.evidence for ran in kept if ran.code is not Code.NO_COMMAND]
    if not checked:
        return None
    notes = (
        Evidence(Kind.NOTE, text=f"claimed, not checked: {spell(ran.evidence)}")
        for ran in kept
        if ran.evidence not in checked
    )
    held = all(ran.passed for ran in outcomes)
    ready = held and not claim.gaps and not claim.admits_failure
    return Packet(" ".join(claim.sentences)[:_LONGEST_CLAIM], (*checked, *notes), claim.gaps, ready)


def fuller_packet(task: Task, new: Packet, executor: Executor, *, bare: bool) -> Packet:
    """The last automatic packet, where `new` has the same code and checks but says less.

    So "Pushed." does not replace the claim, and a gap does not lapse by going unrepeated.
    """
    latest = resolve(task, ManifestIndex(executor.code.tree)).latest
    old = (
        latest.packet
        if latest and latest.automatic and latest.code == executor.code.fingerprint
        else None
    )
    if old is None or set(new.evidence) != set(old.evidence):
        return new
    if not set(new.known_gaps) <= set(old.known_gaps):
        return new
    return old if old.known_gaps or (bare and new.review_ready == old.review_ready) else new


def has_own_packet(task: Task, executor: Executor, start: Tree) -> bool:
    """Whether a worker's packet speaks for the task. An old one for other code does not."""
    resolution = resolve(task, ManifestIndex(executor.code.tree))
    latest = resolution.latest
    if latest is None:
        return any(finding.refuses for finding in resolution.findings)
    if latest.automatic or start.read(latest.path) is None:
        return not latest.automatic
    return executor.code.fingerprint == (
        latest.code or digest(layout.code_of(start.listing(), executor.code.policy))
    )


def file_packet(
    link: Link, packet: Packet, executor: Executor, session: str, *, automatic: bool
) -> str:
    """Write it, unless it is there already, and say what to do with it."""
    repo, task = executor.code.repo, link.task
    packet = fit_to_commit(packet, repo.root)
    with posix.locked(repo.local_state / "packets.lock"):
        if link.certain:
            latest = resolve(task, ManifestIndex(executor.code.tree)).latest
            known = [latest] if latest and latest.automatic == automatic else []
        else:
            known = _drafts(task, executor.code.tree)
        same = (m.path for m in known if (m.packet, m.code) == (packet, executor.code.fingerprint))
        path = next(same, None) or record_packet(
            executor.code,
            task,
            packet,
            draft=not link.certain,
            session_id=session,
            automatic=automatic,
        )
        for draft in () if link.certain else known:
            if draft.session_id == session and draft.path != path:
                (repo.root / draft.path).unlink(missing_ok=True)
    if not link.certain:
        adopt = f"{command_for('record', task)} --from {shlex.quote(path)}"
        return f"If this was work on {task.id}, adopt the draft packet: {adopt}"
    if not packet.review_ready:
        if any(item.kind is Kind.NOTE for item in packet.evidence) and automatic:
            return f"Packet, not ready for review: {path} (next: {record_again(task)})"
        return f"Packet, not ready for review: {path}"
    done = task.is_done(executor.code.policy.done_states)
    then = "commit it" if done else f"{command_for('close', task)} --all"
    return f"Packet: {path} (next: {then})"


def _drafts(task: Task, tree: Tree) -> list[Manifest]:
    folder = f"{layout.MANIFESTS}/{layout.file_name(task.id)}"
    drafts = []
    for path, data in tree.read_all(tree.find([folder], (layout.DRAFT_SUFFIX,))).items():
        try:
            drafts.append(parse_manifest(path, data))
        except FormatError:
            continue
    return drafts
