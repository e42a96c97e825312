import dataclasses
import re
from typing import Annotated

import typer

from gptodo_proof.doors.cli.options import AsJson, Root, complete_task
from gptodo_proof.doors.output import progress, report, say
from gptodo_proof.gate.bisection import bisect
from gptodo_proof.gate.check import check
from gptodo_proof.gate.lab import Lab
from gptodo_proof.gate.outcomes import publishable
from gptodo_proof.gate.workspace import Workspace
from gptodo_proof.model.errors import GateError
from gptodo_proof.model.findings import Code, warning
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.task import Task
from gptodo_proof.model.verdict import Verdict

Names = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[TASK]...", help="Default: every closed gated task.", autocompletion=complete_task
    ),
]


def command(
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
    workspace = Workspace.open(root)
    done = workspace.policy.done_states
    named = [workspace.task(name) for name in names or ()]
    tasks = (named or [task for task in workspace.tasks() if task.gated and task.is_done(done)])[
        share
    ]
    with Lab(workspace.tree, workspace.policy, cache=False, progress=progress) as lab:
        receipts = [check(task, lab, closing=False, elsewhere=True) for task in tasks]
        if find_culprit:
            receipts = [_with_culprits(*pair, lab) for pair in zip(tasks, receipts, strict=True)]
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


def _with_culprits(task: Task, receipt: Receipt, lab: Lab) -> Receipt:
    findings = list(receipt.findings)
    for outcome in receipt.outcomes:
        if outcome.verdict is Verdict.FAIL:
            culprit = bisect(task, outcome.evidence, lab)
            remedy = f"git show {culprit.commit[:10]}" if culprit.commit else "git status"
            message = f"{outcome.command}: {culprit.explanation}"
            findings.append(warning(Code.BROKEN_BY, message, remedy, outcome.evidence.subject))
    return publishable(dataclasses.replace(receipt, findings=tuple(findings)), lab.repo.root)
