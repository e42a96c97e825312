"""What `check` and `verify` do with a message."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from gptodo_proof.claims.message import read_claim
from gptodo_proof.doors.api import note_in_ledger
from gptodo_proof.doors.output import print_json, progress, report, say
from gptodo_proof.formats.evidence import spell
from gptodo_proof.formats.receipt import receipt_to_json
from gptodo_proof.gate.free_claims import check_claim, claimed_evidence
from gptodo_proof.model.claim import Claim
from gptodo_proof.model.errors import GateError
from gptodo_proof.model.evidence import SHELL_KINDS, Evidence
from gptodo_proof.model.policy import POLICY_FILE
from gptodo_proof.report.markdown import to_markdown
from gptodo_proof.store.layout import CLAIM_REPORT
from gptodo_proof.store.policies import policy_in
from gptodo_proof.strategies import engine
from gptodo_proof.strategies.detection import project_command
from gptodo_proof.strategies.site import Site
from gptodo_proof.system.files import write_atomic
from gptodo_proof.system.git import Repo
from gptodo_proof.system.redaction import mask

DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would be checked; run nothing.")]
OutDir = Annotated[
    Path | None, typer.Option(metavar="DIR", help=f"Where {CLAIM_REPORT} goes. Default: here.")
]
Session = Annotated[str, typer.Option(metavar="ID", help="Noted in the ledger.")]


def check_message(
    message: str,
    root: Path | None,
    out_dir: Path | None,
    session: str,
    *,
    as_json: bool,
    dry_run: bool,
) -> int:
    site, claim = _site(root), read_claim(message)
    evidence = claimed_evidence(claim, site.policy)
    if dry_run:
        return _describe(claim, evidence, site, as_json=as_json)
    receipt = check_claim(claim, evidence, lambda item: engine.judge(item, site), site.root)
    file = ((out_dir or Path()) / CLAIM_REPORT).absolute()
    write_atomic(file, to_markdown(receipt))
    receipt = dataclasses.replace(receipt, report=str(file))
    if evidence:
        note_in_ledger(receipt, site.root.name, session)
    if as_json:
        document = receipt_to_json(receipt)
        for result, sentence in zip(document["results"], evidence.values(), strict=True):
            result["claim"] = mask(sentence)
        print_json({**document, "is_claim": claim.is_claim})
    else:
        report([receipt], as_json=False)
        if not evidence:
            say('Nothing here can be checked. Name a check, as in "tests pass".')
    return receipt.verdict.exit_code


def _site(root: Path | None) -> Site:
    """`--root` as given. Without it: the nearest folder with a policy, else the repository."""
    folder = (root or Path()).resolve()
    if not folder.is_dir():
        raise GateError(f"{folder} is not a folder")
    try:
        repo = Repo.containing(folder)
    except GateError:  # a claim can be checked where git is missing, or declines the folder
        repo = None
    if root is None and repo:
        upwards = (f for f in (folder, *folder.parents) if f.is_relative_to(repo.root))
        folder = next((f for f in upwards if (f / POLICY_FILE).is_file()), repo.root)
    own_repo = repo if repo and repo.root == folder else None
    return Site(folder, policy_in(folder), own_repo, progress=progress)


def _describe(claim: Claim, evidence: dict[Evidence, str], site: Site, *, as_json: bool) -> int:
    def command_of(item: Evidence) -> str:
        if item.kind not in SHELL_KINDS:
            return spell(item).partition(": ")[2]
        return item.command or project_command(item.kind, site.root, site.policy)

    results = [
        {"claim": mask(sentence), "method": item.kind.value, "command": mask(command_of(item))}
        for item, sentence in evidence.items()
    ]
    gaps = [mask(gap) for gap in claim.gaps]
    if as_json:
        print_json({"is_claim": claim.is_claim, "results": results, "gaps": gaps, "exit": 0})
        return 0
    say("A completion claim." if claim.is_claim else "No completion claim.")
    for result in results:
        say(f"  would check {result['method']}: {result['command'] or '(no command is known)'}")
    for gap in gaps:
        say(f"  admitted: {gap}")
    return 0
