"""The Python API, and the step that the commands share with it."""

import os
import sys
from collections.abc import Sequence

from gptodo_proof.gate.check import Occasion, check
from gptodo_proof.gate.project import Project
from gptodo_proof.model.errors import GateError
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.task import Task
from gptodo_proof.report.markdown import to_markdown
from gptodo_proof.store.ledger import append_to_ledger
from gptodo_proof.store.receipts import write_receipt
from gptodo_proof.strategies.context import Progress, no_progress
from gptodo_proof.strategies.executor import Executor


def close_check(task: str, root: str | os.PathLike[str] | None = None) -> Receipt:
    """Judge a task on the work tree, re-executing its evidence, and write its receipt.

    A refusal is a receipt whose `verdict` is not PASS. GateError means that the gate could not
    work: an unknown task, a malformed `.proof.toml`, no repository.
    """
    project = Project.open(root)
    (receipt,) = check_and_file(project, [project.task(task)])
    return receipt


def check_and_file(
    project: Project, tasks: Sequence[Task], progress: Progress = no_progress
) -> list[Receipt]:
    """Judge the work tree as the commit that closes `tasks` would be judged."""
    with Executor(project.code, progress=progress) as executor:
        return [
            _filed(project, check(task, executor, Occasion.CLOSE_CHECK, project.manifests))
            for task in project.as_closing(tasks)
        ]


def _filed(project: Project, receipt: Receipt) -> Receipt:
    if not receipt.gated:
        return receipt
    receipt = write_receipt(project.repo, receipt, to_markdown)
    if receipt.manifest:
        note_in_ledger(receipt, project.repo.root.name)
    return receipt


def note_in_ledger(receipt: Receipt, project: str, session: str = "") -> None:
    try:
        append_to_ledger(receipt, project, session)
    except GateError as error:  # statistics are not worth a verdict
        print(f"gptodo-proof: {error}", file=sys.stderr)
