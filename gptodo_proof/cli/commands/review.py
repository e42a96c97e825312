"""What reviewers use. Nothing here runs evidence."""

import contextlib
import os
import re
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from gptodo_proof.agents.clients import AGENT_VARIABLES
from gptodo_proof.checks.remedies import command_for
from gptodo_proof.cli.options import AsJson, Root, TaskName
from gptodo_proof.cli.output import in_colour, print_json, say, write
from gptodo_proof.gate import rules
from gptodo_proof.gate.advice import ignored_proof
from gptodo_proof.gate.board import board, row_of
from gptodo_proof.gate.packets import resolve
from gptodo_proof.gate.project import Project
from gptodo_proof.model.errors import FormatError, GateError
from gptodo_proof.model.findings import WAIVABLE_CODES, Finding
from gptodo_proof.model.packet import Acceptance
from gptodo_proof.model.task import Task
from gptodo_proof.report.board import board_text, row_to_json, tally, task_text
from gptodo_proof.store.acceptances import write_acceptance
from gptodo_proof.store.layout import is_code
from gptodo_proof.store.receipts import read_receipt, receipt_to_json
from gptodo_proof.system.checkout import author
from gptodo_proof.system.files import write_atomic
from gptodo_proof.system.masking import masked
from gptodo_proof.text.times import now
from gptodo_proof.trackers.folders import policy_of


def show(
    name: TaskName,
    full: Annotated[
        bool, typer.Option("--full", help="Print all the stored output, and cut no list.")
    ] = False,
    root: Root = None,
    as_json: AsJson = False,
) -> int:
    """Print a task's receipt, and whether the code has changed since. Runs nothing.

    Example: `gptodo-proof show fix-discount`
    """
    row = row_of(Project.open(root), name)
    if as_json:
        receipt = receipt_to_json(row.receipt) if row.receipt else {}
        print_json(masked(row_to_json(row) | receipt))
    else:
        write(task_text(row, colour=in_colour(), full=full))
    return 0


def list_tasks(
    everything: Annotated[
        bool, typer.Option("--all", help="Include the tasks that are not gated.")
    ] = False,
    needs_review: Annotated[
        bool, typer.Option("--needs-review", help="Only what awaits a reviewer.")
    ] = False,
    root: Root = None,
    as_json: AsJson = False,
) -> int:
    """Show where each gated task stands. Runs nothing.

    Example: `gptodo-proof list --needs-review`
    """
    found = board(Project.open(root), everything=everything)
    rows = [row for row in found if row.review or not needs_review]
    if as_json:
        print_json([masked(row_to_json(row)) for row in rows])
    elif rows:
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        write(board_text(rows, colour=in_colour(), width=width, review=needs_review))
    elif needs_review:
        say("Nothing awaits a reviewer.")
    elif everything:
        say("There are no tasks.")
    else:
        say("No task is gated. list --all shows every task; gptodo-proof require opts one in.")
    return 0


def report_page(
    file: Annotated[Path, typer.Option("--html", metavar="FILE", help="Where the page goes.")],
    everything: Annotated[
        bool, typer.Option("--all", help="Include the tasks that are not gated.")
    ] = False,
    root: Root = None,
    as_json: AsJson = False,
) -> int:
    """Write the board and every receipt as one self-contained page. Runs nothing.

    Example: `gptodo-proof report --html ../proof.html`
    """
    from gptodo_proof.report.page import to_html  # --help loads this module, and needs no jinja2

    project = Project.open(root)
    repo = project.repo
    if file.exists() and not file.is_file():
        raise GateError(f"{file} is not a file; give --html a name such as proof.html")
    rows = board(project, everything=everything)
    write_atomic(file.absolute(), to_html(rows, repo.root.name, repo.head or ""))
    warning = _counts_as_code(project, file)
    if as_json:
        print_json({"report": str(file.absolute()), "tasks": len(rows), "warning": warning or None})
        return 0
    say(f"Wrote {file}")
    if rows:
        say(tally(rows))
    if warning:
        say(warning)
    return 0


def _counts_as_code(project: Project, file: Path) -> str:
    if not file.resolve().is_relative_to(project.repo.root):
        return ""
    path = file.resolve().relative_to(project.repo.root).as_posix()
    if not is_code(path, project.policy) or project.repo.ignored([path]):
        return ""
    return f"The gate will take {path} for code; add it to .gitignore, or write it elsewhere."


def accept(
    name: TaskName,
    finding_id: Annotated[
        str, typer.Argument(metavar="FINDING_ID", help="As the refusal gives it.")
    ],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why this may pass.")],
    root: Root = None,
    as_json: AsJson = False,
) -> int:
    """Let one gap or waivable finding of one task pass, on the record.

    Example: `gptodo-proof accept fix-discount gap-3f1a9c02 --reason "Prices are never negative"`
    """
    project = Project.open(root)
    task = project.task(name)
    _decline_agents(project)
    if not reason.strip():
        raise GateError("--reason is empty; say why this may pass")
    finding = _named_finding(project, task, finding_id)
    what, why = masked((finding.message, reason), project.repo.root)
    acceptance = Acceptance(task.id, finding.id, what, why, _reviewer(project), now())
    path = write_acceptance(project.repo, acceptance)
    if as_json:
        print_json(vars(acceptance) | {"path": path})
        return 0
    say(f"Accepted {acceptance.finding}\nWrote {path}")
    for ignored in ignored_proof(project.repo, [path]):
        say(f"{ignored.message}; {ignored.remedy}")
    say(f"next: {command_for('close', task)}")
    return 0


def _decline_agents(project: Project) -> None:
    sign = next((name for name in AGENT_VARIABLES if os.environ.get(name)), None)
    if sign is None:
        return
    # The committed policy decides, or an agent could grant itself the right.
    if not (project.policy.agents_may_accept and policy_of(project.head).agents_may_accept):
        raise GateError(
            f"accepting is a reviewer's decision, and this is an agent's shell ({sign} is set).\n"
            "Leave the task ready_for_review, or have the owner commit "
            "`agents_may_accept = true` under [gate] in .proof.toml"
        )


def _named_finding(project: Project, task: Task, wanted: str) -> Finding:
    known = _known_findings(project, task)
    is_id = re.search(r"-[0-9a-f]{4,}$", wanted)
    matches = [finding for finding in known if is_id and finding.id.startswith(wanted)]
    if len(matches) != 1:
        raise GateError(
            f"{wanted} is not the id of one finding of {task.id}; {_choices(known, task)}"
        )
    (finding,) = matches
    if finding.code not in WAIVABLE_CODES:
        raise GateError(
            f"{finding.code} cannot be accepted: {finding.message}\nnext: {finding.remedy}"
        )
    return finding


def _known_findings(project: Project, task: Task) -> list[Finding]:
    """Those of the latest receipt and of the latest packet. Nothing is run."""
    findings = list(rules.packet_findings(task, resolve(task, project.manifests)))
    with contextlib.suppress(FormatError):
        if receipt := read_receipt(project.repo, task.id):
            findings += receipt.findings
    return list({finding.id: finding for finding in reversed(findings)}.values())


def _choices(findings: list[Finding], task: Task) -> str:
    lines = [f"\n  {f.id}  {f.message}" for f in findings if f.code in WAIVABLE_CODES]
    if not lines:
        return f"{command_for('close-check', task)} lists its findings"
    return "it has:" + "".join(lines)


def _reviewer(project: Project) -> str:
    reviewer = author(project.repo)
    if reviewer is None:
        raise GateError("an acceptance says who made it; set git config user.name and user.email")
    return reviewer
