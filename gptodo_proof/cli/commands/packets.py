"""Writing a packet down, and checking its form."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from gptodo_proof.checks.remedies import command_for, record_again
from gptodo_proof.cli.options import AsJson, Root, TaskName
from gptodo_proof.cli.output import in_colour, print_json, progress, say, write
from gptodo_proof.gate.advice import ignored_proof
from gptodo_proof.gate.packets import ManifestIndex, resolve_with_history
from gptodo_proof.gate.project import Project
from gptodo_proof.gate.receipts import apply_acceptances, publishable
from gptodo_proof.gate.recording import fit_to_commit, record_packet
from gptodo_proof.gate.rules import evidence_findings, packet_findings
from gptodo_proof.model.errors import FormatError, GateError
from gptodo_proof.model.evidence import Evidence, Kind
from gptodo_proof.model.findings import Code, warning
from gptodo_proof.model.packet import Packet
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.verdict import overall
from gptodo_proof.report.text import rows_text
from gptodo_proof.store.config import parse_policy
from gptodo_proof.store.evidence import parse_evidence
from gptodo_proof.store.fingerprint import JudgedCode
from gptodo_proof.store.json_documents import parse_json
from gptodo_proof.store.layout import DRAFT_SUFFIX, MANIFEST_SUFFIX
from gptodo_proof.store.manifests import (
    PACKET_KEYS,
    links,
    manifest_violations,
    packet_key,
    packet_to_json,
    parse_packet,
)
from gptodo_proof.store.receipts import receipt_to_json
from gptodo_proof.store.schemas import Violation, require_valid, violations
from gptodo_proof.strategies.executor import Executor
from gptodo_proof.system.secrets import mask
from gptodo_proof.text.times import now

Many = list[str] | None


def record(
    name: TaskName,
    claim: Annotated[str, typer.Option(metavar="TEXT", help="What is now true.")] = "",
    run: Annotated[
        Many, typer.Option(metavar="CMD", help="A command that shows it. Runs in the repo root.")
    ] = None,
    evidence: Annotated[
        Many, typer.Option(metavar="TEXT", help="Any other evidence, such as `artifact: PATH`.")
    ] = None,
    gap: Annotated[Many, typer.Option(metavar="TEXT", help="What remains unverified.")] = None,
    not_ready: Annotated[bool, typer.Option("--not-ready", help="The work is unfinished.")] = False,
    base: Annotated[
        str, typer.Option(metavar="REV", help="Where work began, if later than git shows.")
    ] = "",
    source: Annotated[
        str,
        typer.Option("--from", metavar="FILE", help="Take a JSON packet or a draft; - is stdin."),
    ] = "",
    root: Root = None,
    as_json: AsJson = False,
) -> int:
    """Write down a claim and its evidence as a new manifest.

    Example: `gptodo-proof record fix-discount --claim "No price is negative" --run "pytest -q"`
    """
    project = Project.open(root)
    repo, task = project.repo, project.task(name)
    start = repo.commit(base) if base else None
    if base and start is None:
        raise GateError(f"--base {base} names no commit")
    commands = [Evidence(Kind.COMMAND, line.strip()) for line in run or ()]
    if source and (claim or run or evidence or gap or not_ready):
        raise GateError("--from takes the whole packet; leave out the other packet options")
    if not source and not (claim.strip() and (run or evidence)):
        raise GateError(f"a packet needs a claim and evidence: {record_again(task)}")
    cited = (*commands, *map(parse_evidence, evidence or ()))
    packet = (
        _read_packet(source) if source else Packet(claim, cited, tuple(gap or ()), not not_ready)
    )
    if any(not item.command for item in commands):
        raise GateError("--run needs a command")
    packet = fit_to_commit(packet, repo.root)
    require_valid("packet", packet_to_json(packet), "the packet")

    with Executor(project.code, progress=progress) as executor:
        outcomes = tuple(executor.run(item) for item in packet.evidence[: len(commands)])
    path = record_packet(JudgedCode(project.tree, project.policy), task, packet, base=start)

    # Say now what close-check would say later.
    index = ManifestIndex(project.tree)
    resolution = resolve_with_history(task, index)
    findings = [*evidence_findings(task, outcomes)]
    later = resolution.latest.path if resolution.latest and resolution.latest.path != path else ""
    if later:
        message = f"{later} is dated later, so the gate will judge that one"
        findings.append(warning(Code.AMBIGUOUS_PACKET, message, "correct its time, or delete it"))
    else:
        findings += packet_findings(task, resolution)
    findings += ignored_proof(repo, [path])
    receipt = Receipt(
        task.id,
        now(),
        packet.claim,
        manifest=path,
        outcomes=outcomes,
        notes=tuple(item.text for item in packet.evidence if item.kind is Kind.NOTE),
        findings=tuple(findings),
    )
    receipt = publishable(apply_acceptances(receipt, project.tree), repo.root)

    exit_code = overall(outcome.verdict for outcome in outcomes).exit_code if outcomes else 0
    if as_json:
        document = receipt_to_json(receipt)
        print_json(
            {key: document[key] for key in ("task_id", "manifest", "results", "findings")}
            | {"exit": exit_code}
        )
        return exit_code
    if rows := rows_text(receipt, colour=in_colour()):
        write(f"{rows}\n")
    say(f"Recorded {path}")
    if not task.gated:
        say(f"No gate will check it until the task opts in: {command_for('require', task)}")
    elif not (later or any(finding.refuses for finding in receipt.findings)):
        say(f"next: {command_for('close', task)} --all")
    return exit_code


def _read_packet(source: str) -> Packet:
    place = "stdin" if source == "-" else source
    document = parse_json(
        place, sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
    )
    packet = document[key] if (key := packet_key(document)) else document
    require_valid("packet", packet, place)
    return parse_packet(packet)


def validate(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="- is stdin.")],
    root: Root = None,
    as_json: AsJson = False,
) -> int:
    """Check packets, manifests and our other files against their schemas. Runs nothing.

    Example: `gptodo-proof validate state/worker-results/*/*.json`
    """
    faults = {name: [mask(fault) for fault in _faults(name, _read(name, root))] for name in files}
    exit_code = int(any(faults.values()))
    if as_json:
        rows = [
            {"path": name, "valid": not found, "errors": found} for name, found in faults.items()
        ]
        print_json({"overall": "fail" if exit_code else "pass", "exit": exit_code, "files": rows})
    else:
        say(
            "\n".join(
                line for name, found in faults.items() for line in found or [f"{name}: valid"]
            )
        )
    return exit_code


def _read(name: str, root: Path | None) -> bytes:
    if name == "-":
        return sys.stdin.buffer.read()
    return (root / name if root and not Path(name).exists() else Path(name)).read_bytes()


def _faults(name: str, data: bytes) -> list[str]:
    try:
        if name.endswith(".toml"):
            parse_policy(data, name)
            return []
        document = parse_json(name, data)
    except FormatError as error:
        return str(error).splitlines()
    schema = _schema_of(name, document)
    found = manifest_violations(document) if schema == "manifest" else violations(schema, document)
    if schema == "manifest" and not links(name, data):
        found.append(Violation(("task_id",), "is missing, as are `task.id` and `work_item_id`"))
    return [violation.at(name) for violation in found]


def _schema_of(name: str, document: dict[str, Any]) -> str:
    if name.endswith((MANIFEST_SUFFIX, DRAFT_SUFFIX)) or document.keys() & PACKET_KEYS:
        return "manifest"
    if "overall" in document:
        return "receipt"
    return "acceptance" if "finding_id" in document else "packet"
