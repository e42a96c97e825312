import sys
from pathlib import Path
from typing import Annotated

import typer

from gptodo_proof.doors.cli.options import AsJson, Root, TaskName
from gptodo_proof.doors.output import in_colour, print_json, progress, say, write
from gptodo_proof.formats.evidence import parse_evidence
from gptodo_proof.formats.json_document import parse_json
from gptodo_proof.formats.manifest import packet_key, packet_to_json, parse_packet
from gptodo_proof.formats.moments import now
from gptodo_proof.formats.receipt import receipt_to_json
from gptodo_proof.formats.schemas import require_valid
from gptodo_proof.gate import rules
from gptodo_proof.gate.lab import Lab
from gptodo_proof.gate.outcomes import publishable
from gptodo_proof.gate.packets import resolve
from gptodo_proof.gate.recording import fit_to_commit, record_packet
from gptodo_proof.gate.rewritten import with_rewritten
from gptodo_proof.gate.waivers import apply_acceptances
from gptodo_proof.gate.workspace import Workspace
from gptodo_proof.model.errors import GateError
from gptodo_proof.model.evidence import Evidence, Kind
from gptodo_proof.model.findings import Code, warning
from gptodo_proof.model.packet import Packet
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.verdict import overall
from gptodo_proof.report.text import rows_text
from gptodo_proof.store.manifests import ManifestIndex

Many = list[str] | None


def command(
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
    workspace = Workspace.open(root)
    repo, task = workspace.repo, workspace.task(name)
    start = repo.commit(base) if base else None
    if base and start is None:
        raise GateError(f"--base {base} names no commit")
    commands = [Evidence(Kind.COMMAND, line.strip()) for line in run or ()]
    if source and (claim or run or evidence or gap or not_ready):
        raise GateError("--from takes the whole packet; leave out the other packet options")
    if not source and not (claim.strip() and (run or evidence)):
        raise GateError(f"a packet needs a claim and evidence: {rules.record_again(task)}")
    cited = (*commands, *map(parse_evidence, evidence or ()))
    packet = (
        _read_packet(source) if source else Packet(claim, cited, tuple(gap or ()), not not_ready)
    )
    if any(not item.command for item in commands):
        raise GateError("--run needs a command")
    packet = fit_to_commit(packet, repo.root)
    require_valid("packet", packet_to_json(packet), "the packet")

    with Lab(workspace.tree, workspace.policy, progress=progress) as lab:
        outcomes = tuple(lab.run(item) for item in packet.evidence[: len(commands)])
    path = record_packet(workspace, task, packet, base=start)

    # Say now what close-check would say later.
    index = ManifestIndex(workspace.tree)
    resolution = with_rewritten(resolve(task, index), task, index)
    findings = [*rules.evidence_findings(task, outcomes)]
    later = resolution.latest.path if resolution.latest and resolution.latest.path != path else ""
    if later:
        message = f"{later} is dated later, so the gate will judge that one"
        findings.append(warning(Code.AMBIGUOUS_PACKET, message, "correct its time, or delete it"))
    else:
        findings += rules.packet_findings(task, resolution)
    findings += workspace.ignore_warnings([path])
    receipt = Receipt(
        task.id,
        now(),
        packet.claim,
        manifest=path,
        outcomes=outcomes,
        notes=tuple(item.text for item in packet.evidence if item.kind is Kind.NOTE),
        findings=tuple(findings),
    )
    receipt = publishable(apply_acceptances(receipt, workspace.tree), repo.root)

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
        say(f"No gate will check it until the task opts in: {rules.command_for('require', task)}")
    elif not (later or any(finding.refuses for finding in receipt.findings)):
        say(f"next: {rules.command_for('close', task)} --all")
    return exit_code


def _read_packet(source: str) -> Packet:
    place = "stdin" if source == "-" else source
    document = parse_json(
        place, sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
    )
    packet = document[key] if (key := packet_key(document)) else document
    require_valid("packet", packet, place)
    return parse_packet(packet)
