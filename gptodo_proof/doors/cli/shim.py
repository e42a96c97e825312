from pathlib import Path
from typing import Annotated

import typer

from gptodo_proof.doors.cli.options import UnusedRoot
from gptodo_proof.doors.output import say
from gptodo_proof.doors.shim import install_launcher, path_line, remove_launchers

command = typer.Typer(help="Make the literal `gptodo close-check` work.")

Folder = Annotated[Path | None, typer.Option("--dir", metavar="DIR", help="The launcher's folder.")]


@command.command()
def install(folder: Folder = None, root: UnusedRoot = None) -> int:
    """Write a `gptodo` launcher that adds close-check and passes the rest to the real gptodo.

    It also refuses `gptodo edit TASK --set state done` for a gated task that does not pass.
    """
    file = install_launcher(folder)
    say(f"Wrote {file}")
    if line := path_line(file):
        say(f"It must come before any other gptodo on PATH. Add to your shell profile:\n  {line}")
    return 0


@command.command()
def remove(folder: Folder = None, root: UnusedRoot = None) -> int:
    """Delete the launcher."""
    removed = remove_launchers(folder)
    say("\n".join(f"Removed {file}" for file in removed) or "No launcher is installed.")
    return 0
