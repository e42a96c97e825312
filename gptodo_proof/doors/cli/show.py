from typing import Annotated

import typer

from gptodo_proof.doors.cli.options import AsJson, Root, TaskName
from gptodo_proof.doors.output import in_colour, print_json, write
from gptodo_proof.formats.receipt import receipt_to_json
from gptodo_proof.gate.board import rows
from gptodo_proof.gate.survey import Survey
from gptodo_proof.gate.workspace import Workspace
from gptodo_proof.report.board import row_to_json
from gptodo_proof.report.masking import masked
from gptodo_proof.report.task_text import task_text


def command(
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
    survey = Survey(Workspace.open(root))
    (row,) = rows(survey, [survey.task(name)])
    if as_json:
        receipt = receipt_to_json(row.receipt) if row.receipt else {}
        print_json(masked(row_to_json(row) | receipt))
    else:
        write(task_text(row, colour=in_colour(), full=full))
    return 0
