import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from gptodo_proof.doors.cli.options import AsJson, Root
from gptodo_proof.doors.output import print_json, progress, report, write
from gptodo_proof.gate.audit import range_change
from gptodo_proof.gate.judging import judge_range
from gptodo_proof.gate.ranges import Range, resolve_range
from gptodo_proof.gate.workspace import find_repo
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.report.github import annotations, step_summary
from gptodo_proof.report.plain import one_line


def command(
    spelling: Annotated[
        str, typer.Argument(metavar="BASE..HEAD", help="A lone BASE means BASE..HEAD.")
    ],
    root: Root = None,
    as_json: AsJson = False,
) -> int:
    """Judge every task that a range of commits closes, by re-executing its proof on the head.

    Example: `gptodo-proof audit origin/main..HEAD`
    """
    repo = find_repo(root)
    commits = resolve_range(repo, spelling)
    change = range_change(repo, commits)
    receipts = judge_range(change, progress)
    exit_code = report(receipts, as_json=as_json, as_list=True) if receipts else 0
    if as_json and not receipts:
        print_json([])

    heading = _heading(spelling if ".." in spelling else f"{spelling}..HEAD", receipts, commits)
    lines = [f"warning: {one_line(finding.message)}" for finding in change.warnings]
    if not as_json:
        lines = [*([""] if receipts else []), *lines, heading]
    if os.environ.get("GITHUB_ACTIONS") == "true":
        lines += annotations(receipts, change.warnings)
    if not as_json:
        write("\n".join(lines))
    elif lines:  # the runner reads annotations on either stream
        print("\n".join(lines), file=sys.stderr)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        _append(Path(summary), step_summary(heading, receipts, change.warnings))
    return exit_code


def _heading(spelling: str, receipts: list[Receipt], commits: Range) -> str:
    if not commits.parents:  # as when the two ends are swapped
        return one_line(f"No gated task is closed in {spelling}, which holds no commit.")
    if not receipts:
        return one_line(f"No gated task is closed in {spelling}.")
    proven = sum(not receipt.verdict.exit_code for receipt in receipts)
    return one_line(f"Closures proven in {spelling}: {proven} of {len(receipts)}.")


def _append(file: Path, text: str) -> None:
    try:
        with file.open("a", encoding="utf-8", errors="replace") as opened:
            opened.write(text)
    except OSError as error:  # a summary is not worth a verdict
        print(f"gptodo-proof: cannot write {file}: {error.strerror}", file=sys.stderr)
