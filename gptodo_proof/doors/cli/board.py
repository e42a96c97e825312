import shutil
import sys
from typing import Annotated

import typer

from gptodo_proof.doors.cli.options import AsJson, Root
from gptodo_proof.doors.output import in_colour, print_json, say, write
from gptodo_proof.gate.board import board
from gptodo_proof.gate.survey import Survey
from gptodo_proof.gate.workspace import Workspace
from gptodo_proof.report.board import board_text, row_to_json
from gptodo_proof.report.masking import masked


def command(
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
    found = board(Survey(Workspace.open(root)), everything=everything)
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
