from pathlib import Path
from typing import Annotated

import typer

from gptodo_proof.doors.cli.options import AsJson, Root
from gptodo_proof.doors.output import print_json, say
from gptodo_proof.gate.board import board
from gptodo_proof.gate.survey import Survey
from gptodo_proof.gate.workspace import Workspace
from gptodo_proof.model.errors import GateError
from gptodo_proof.report.board import tally
from gptodo_proof.store.layout import is_code
from gptodo_proof.system.files import write_atomic


def command(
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

    workspace = Workspace.open(root)
    repo = workspace.repo
    if file.exists() and not file.is_file():
        raise GateError(f"{file} is not a file; give --html a name such as proof.html")
    rows = board(Survey(workspace), everything=everything)
    write_atomic(file.absolute(), to_html(rows, repo.root.name, repo.head or ""))
    warning = _counts_as_code(workspace, file)
    if as_json:
        print_json({"report": str(file.absolute()), "tasks": len(rows), "warning": warning or None})
    else:
        say("\n".join(filter(None, [f"Wrote {file}", tally(rows) if rows else "", warning])))
    return 0


def _counts_as_code(workspace: Workspace, file: Path) -> str:
    place, root = file.resolve(), workspace.repo.root
    path = place.relative_to(root).as_posix() if place.is_relative_to(root) else ""
    if not path or not is_code(path, workspace.policy) or workspace.repo.ignored([path]):
        return ""
    return f"The gate will take {path} for code; add it to .gitignore, or write it elsewhere."
