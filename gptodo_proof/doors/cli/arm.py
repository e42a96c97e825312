from pathlib import Path
from typing import Annotated

import typer

from gptodo_proof.doors.agent import settings as claude_settings
from gptodo_proof.doors.cli.options import Root
from gptodo_proof.doors.output import say
from gptodo_proof.model.errors import GateError
from gptodo_proof.system.git import Repo

Settings = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help=f"Default: the project's {claude_settings.PROJECT_SETTINGS}"),
]


def settings_file(settings: Path | None, root: Path | None) -> Path:
    if settings:
        return settings.expanduser()
    folder = (root or Path()).resolve()
    if not folder.is_dir():
        raise GateError(f"{folder} is not a folder")
    repo = None if root else Repo.containing(folder)
    return (repo.root if repo else folder) / claude_settings.PROJECT_SETTINGS


def command(
    settings: Settings = None,
    subagents: Annotated[
        bool, typer.Option("--subagents", help="Check what subagents claim too.")
    ] = False,
    root: Root = None,
) -> int:
    """Make Claude Code check its claims before it stops.

    Example: `gptodo-proof arm --settings ~/.claude/settings.json`
    """
    file = settings_file(settings, root)
    changed = claude_settings.arm(file, subagents=subagents)
    say(f"armed: {file}" if changed else f"armed already: {file}")
    return 0
