from typing import Annotated

import typer

from gptodo_proof.doors import shim
from gptodo_proof.doors.boundary import USAGE
from gptodo_proof.doors.cli.options import AsJson, Root
from gptodo_proof.doors.output import print_json, say
from gptodo_proof.doors.setup.diagnosis import hook_ailments
from gptodo_proof.doors.setup.installation import set_up
from gptodo_proof.gate.workspace import find_repo


def command(
    with_shim: Annotated[
        bool, typer.Option("--shim", help="Also make `gptodo close-check` work.")
    ] = False,
    no_claude: Annotated[
        bool, typer.Option("--no-claude", help="Leave Claude Code's settings alone.")
    ] = False,
    root: Root = None,
    as_json: AsJson = False,
) -> int:
    """Set this repository up: the commit hook, and what else the gate needs. Safe to repeat.

    Example: `gptodo-proof init --shim`
    """
    repo = find_repo(root)
    done = set_up(repo, with_claude=not no_claude)
    if not done.problems:
        done.problems += (f"{found.message}\nfix: {found.remedy}" for found in hook_ailments(repo))
    next_command = "" if shim.launcher_is_first_on_path() else "gptodo-proof shim install"
    if with_shim and next_command:
        launcher = shim.install_launcher()
        done.changes.append(f"Wrote {launcher}")
        next_command = shim.path_line(launcher)

    exit_code = USAGE if done.problems else 0
    if as_json:
        print_json({"exit": exit_code, **vars(done), "next": next_command or None})
        return exit_code
    say("\n".join(done.changes) or "Nothing to change.")
    for problem in done.problems:
        say("\nNot set up: " + problem.replace("\n", "\n  "))
    if next_command:
        how = "add to your shell profile" if with_shim else "run"
        say(f"\nTo make `gptodo close-check` work too, {how}:\n  {next_command}")
    return exit_code
