"""Installing, examining and removing the hooks."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from gptodo_proof.cli.boundary import USAGE
from gptodo_proof.cli.options import AsJson, Root, UnusedRoot
from gptodo_proof.cli.output import print_json, say
from gptodo_proof.gate.project import find_repo
from gptodo_proof.install import arming as claude_settings
from gptodo_proof.install import launcher
from gptodo_proof.install.arming import armed_events, disarm
from gptodo_proof.install.doctor import diagnose, hook_ailments
from gptodo_proof.install.installation import set_up, take_down
from gptodo_proof.install.launcher import install_launcher, path_line, remove_launchers
from gptodo_proof.model.errors import GateError
from gptodo_proof.model.findings import Severity
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.system.git import Repo


def init(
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
    next_command = "" if launcher.launcher_is_first_on_path() else "gptodo-proof shim install"
    if with_shim and next_command:
        file = launcher.install_launcher()
        done.changes.append(f"Wrote {file}")
        next_command = launcher.path_line(file)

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


def uninstall(root: Root = None, as_json: AsJson = False) -> int:
    """Undo `init` in this repository. Tasks, manifests and receipts stay.

    Example: `gptodo-proof uninstall`
    """
    changes = list(take_down(find_repo(root)))
    if as_json:
        print_json({"exit": 0, "changes": changes})
        return 0
    say("\n".join(changes) or "Nothing to remove.")
    if launcher.launcher_is_first_on_path():
        say(
            "The gptodo launcher serves all your repositories; gptodo-proof shim remove deletes it."
        )
    return 0


def doctor(root: Root = None, as_json: AsJson = False) -> int:
    """Find what has silently turned the gate off, and print each fix. Changes nothing.

    Example: `gptodo-proof doctor`
    """
    ailments = diagnose(find_repo(root))
    failing = any(ailment.severity is Severity.ERROR for ailment in ailments)
    verdict = Verdict.FAIL if failing else Verdict.PASS
    if as_json:
        findings = [dataclasses.asdict(ailment) for ailment in ailments]
        print_json({"overall": verdict, "exit": verdict.exit_code, "findings": findings})
        return verdict.exit_code
    for ailment in ailments:
        mark = "FAIL" if ailment.severity is Severity.ERROR else "warn"
        say(f"{mark}  {ailment.message}\nfix: {ailment.remedy}".replace("\n", "\n      "))
    if not failing:
        say("The gate is on: git calls it on every commit.")
    return verdict.exit_code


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


def arm_command(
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


def disarm_command(settings: Settings = None, root: Root = None) -> int:
    """Remove the Claude Code hooks, and keep every other setting.

    Example: `gptodo-proof disarm`
    """
    file = settings_file(settings, root)
    say(f"disarmed: {file}" if disarm(file) else f"disarmed already: {file}")
    return 0


def status(settings: Settings = None, root: Root = None, as_json: AsJson = False) -> int:
    """Print `armed` or `disarmed`: whether the Claude Code hooks are in the settings.

    Example: `gptodo-proof status --json`
    """
    file = settings_file(settings, root)
    events = armed_events(file)
    if as_json:
        print_json({"armed": "Stop" in events, "events": events, "settings": str(file), "exit": 0})
    else:
        say("armed" if "Stop" in events else "disarmed")
    return 0


shim = typer.Typer(help="Make the literal `gptodo close-check` work.")

Folder = Annotated[Path | None, typer.Option("--dir", metavar="DIR", help="The launcher's folder.")]


@shim.command()
def install(folder: Folder = None, root: UnusedRoot = None) -> int:
    """Write a `gptodo` launcher that adds close-check and passes the rest to the real gptodo.

    It also refuses `gptodo edit TASK --set state done` for a gated task that does not pass.
    """
    file = install_launcher(folder)
    say(f"Wrote {file}")
    if line := path_line(file):
        say(f"It must come before any other gptodo on PATH. Add to your shell profile:\n  {line}")
    return 0


@shim.command()
def remove(folder: Folder = None, root: UnusedRoot = None) -> int:
    """Delete the launcher."""
    removed = remove_launchers(folder)
    say("\n".join(f"Removed {file}" for file in removed) or "No launcher is installed.")
    return 0


def hook(
    name: Annotated[str, typer.Argument(metavar="pre-commit|stop|session-start")],
) -> int:
    """What the installed hooks call. `init` and `arm` install them."""
    # cli/main.py runs the real hooks before typer is loaded, so only a wrong name gets here.
    raise GateError(f'there is no hook "{name}"; use pre-commit, stop or session-start')
