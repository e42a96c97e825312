"""Proving closed tasks again, away from the worker."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from gptodo_proof.cli.options import AsJson, Root, complete_task
from gptodo_proof.cli.output import print_json, progress, report, say, write
from gptodo_proof.gate.check import Occasion, check, check_closures
from gptodo_proof.gate.commits import Range, range_closures, resolve_range
from gptodo_proof.gate.project import Project, find_repo
from gptodo_proof.model.errors import GateError
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.report.github import annotations, step_summary
from gptodo_proof.strategies.executor import Executor
from gptodo_proof.text.terminal import one_line


def audit(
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
    change = range_closures(repo, commits)
    receipts = check_closures(change, Occasion.AUDIT, progress)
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


Names = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[TASK]...", help="Default: every closed gated task.", autocompletion=complete_task
    ),
]


def recheck(
    names: Names = None,
    find_culprit: Annotated[
        bool, typer.Option("--bisect", help="Name the commit that broke each proof.")
    ] = False,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Take share I of N, from 1.")] = "1/1",
    root: Root = None,
    as_json: AsJson = False,
) -> int:
    """Re-prove closed tasks on today's code. Writes nothing.

    Example: `gptodo-proof recheck --bisect`
    """
    share = _share(shard)
    project = Project.open(root)
    done = project.policy.done_states
    named = [project.task(name) for name in names or ()]
    tasks = (named or [task for task in project.tasks() if task.gated and task.is_done(done)])[
        share
    ]
    occasion = Occasion.BISECT if find_culprit else Occasion.RECHECK
    with Executor(project.code, cache=False, progress=progress) as executor:
        receipts = [check(task, executor, occasion, project.manifests) for task in tasks]
    # Of a whole backlog, only the proofs that no longer hold are worth reading.
    shown = receipts if as_json or named else [r for r in receipts if r.verdict.exit_code]
    exit_code = report(shown, as_json=as_json, as_list=True) if shown or as_json else 0
    if not as_json and not named:
        held = len(receipts) - len(shown)
        say("\n" * bool(shown) + f"{held} of {len(receipts)} closed gated tasks still hold.")
    return exit_code if shown else 0


def _share(shard: str) -> slice:
    numbers = re.fullmatch(r"(\d{1,6})/(\d{1,6})", shard)
    if numbers is None or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise GateError(f"--shard {shard}: write I/N with I from 1 to N, as in 2/4")
    return slice(int(numbers[1]) - 1, None, int(numbers[2]))
