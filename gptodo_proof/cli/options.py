"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from gptodo_proof.model.errors import GateError


def complete_task(incomplete: str) -> list[str]:
    from gptodo_proof.gate.project import Project

    try:
        return [task.id for task in Project.open().tasks() if task.id.startswith(incomplete)]
    except GateError:
        return []


_TASK_HELP = "A task's file stem, path or id."

Root = Annotated[
    Path | None,
    typer.Option("--root", metavar="DIR", help="Work on the project in this folder."),
]
# Scripts pass --root to every command, also to those that work on no project.
UnusedRoot = Annotated[Path | None, typer.Option("--root", hidden=True)]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
TaskName = Annotated[
    str, typer.Argument(metavar="TASK", help=_TASK_HELP, autocompletion=complete_task)
]
TaskNames = Annotated[
    list[str], typer.Argument(metavar="TASK...", help=_TASK_HELP, autocompletion=complete_task)
]
