"""What is wrong with a packet, and what to type next."""

from collections.abc import Iterable, Iterator

from gptodo_proof.checks.remedies import accept_line, command_for, outcome_findings, record_again
from gptodo_proof.gate.packets import Resolution
from gptodo_proof.model.evidence import Evidence, Kind, Outcome
from gptodo_proof.model.findings import CITATION_CODES, Code, Finding, finding_id, warning
from gptodo_proof.model.packet import Manifest, Packet
from gptodo_proof.model.task import Task


def checkable(packet: Packet) -> list[Evidence]:
    return [item for item in dict.fromkeys(packet.evidence) if item.kind is not Kind.NOTE]


def notes(packet: Packet) -> tuple[str, ...]:
    return tuple(item.text for item in packet.evidence if item.kind is Kind.NOTE)


def evidence_findings(task: Task, outcomes: Iterable[Outcome]) -> Iterator[Finding]:
    for outcome in outcomes:
        if outcome.code in CITATION_CODES:
            yield from outcome_findings([outcome], then=record_again(task))
        else:
            yield from outcome_findings([outcome], then=command_for("close-check", task))


def packet_findings(task: Task, resolution: Resolution) -> Iterator[Finding]:
    yield from resolution.findings
    manifest = resolution.latest
    record = record_again(task)
    if manifest is None:
        if not resolution.earlier and not any(finding.refuses for finding in resolution.findings):
            yield Finding(Code.MISSING_PACKET, "no manifest holds a proof packet for it", record)
        return
    for problem in manifest.problems:
        yield Finding(Code.INVALID_PACKET, problem, f"correct the file, or {record}", problem)
    if manifest.failed:
        message = f'the latest worker ended as "{manifest.status}" ({manifest.path})'
        yield Finding(Code.WORKER_FAILED, message, f"finish the work, then {record}")
    if manifest.packet:
        yield from _content_findings(task, manifest, manifest.packet)
        yield from _omitted_gaps(task, manifest, manifest.packet, resolution.earlier)


def _content_findings(task: Task, manifest: Manifest, packet: Packet) -> Iterator[Finding]:
    record = record_again(task)
    if not packet.claim:
        yield Finding(Code.MISSING_CLAIM, f"the packet makes no claim ({manifest.path})", record)
    if not packet.evidence:
        yield Finding(
            Code.MISSING_EVIDENCE, f"the packet has no evidence ({manifest.path})", record
        )
    elif not checkable(packet):
        yield Finding(
            Code.ONLY_NOTES, "the evidence is only notes, which cannot be checked", record
        )
    if not packet.review_ready:
        remedy = f"finish the work, then {record}"
        yield Finding(Code.NOT_READY, "the packet says review_ready: false", remedy)
    for gap in dict.fromkeys(packet.known_gaps):
        yield Finding(Code.KNOWN_GAP, f"known gap: {gap}", _gap_remedy(task, gap), gap)


def _gap_remedy(task: Task, gap: str) -> str:
    return (
        "cover it and record again, or leave the task ready_for_review;\n"
        f"a reviewer can run {accept_line(task, Code.KNOWN_GAP, gap)}"
    )


def _omitted_gaps(
    task: Task, latest: Manifest, packet: Packet, earlier: tuple[Manifest, ...]
) -> list[Finding]:
    """The gaps that an earlier packet admitted, and this one does not."""
    omitted: dict[str, Finding] = {}
    for old in earlier:
        if old.packet is None:
            continue
        same_code = bool(old.code) and old.code == latest.code
        same_evidence = set(checkable(old.packet)) == set(checkable(packet))
        for gap in old.packet.known_gaps:
            name = finding_id(Code.KNOWN_GAP, gap)
            if same_code and same_evidence:
                omitted[name] = _deleted_gap(task, gap)
            else:
                omitted.setdefault(name, _dropped_gap(gap))
    for gap in packet.known_gaps:
        omitted.pop(finding_id(Code.KNOWN_GAP, gap), None)
    return list(omitted.values())


def _deleted_gap(task: Task, gap: str) -> Finding:
    message = f"gap deleted, with the same code and the same evidence: {gap}"
    return Finding(Code.DELETED_GAP, message, _gap_remedy(task, gap), gap)


def _dropped_gap(gap: str) -> Finding:
    remedy = "a reviewer should see that the new code or evidence covers it"
    return warning(Code.DROPPED_GAP, f"an earlier packet had the gap: {gap}", remedy, gap)
