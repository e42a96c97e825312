"""Installing, examining and removing the hooks."""

from pathlib import Path
from typing import Annotated

import typer

from gptodo_proof.agents.clients import DEFAULT_CLIENT
from gptodo_proof.cli.boundary import USAGE
from gptodo_proof.cli.options import AsJson, Root, UnusedRoot
from gptodo_proof.cli.output import print_json, say
from gptodo_proof.gate.project import find_repo, start_folder
from gptodo_proof.install import arming, launcher
from gptodo_proof.install.doctor import diagnose
from gptodo_proof.install.installation import SetupResult, set_up, take_down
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
    result = set_up(find_repo(root), clients=[] if no_claude else ["claude"])
    next_command = "" if launcher.launcher_is_first_on_path() else "gptodo-proof shim install"
    if with_shim and next_command:
        file = launcher.install_launcher()
        result.changes.append(f"Wrote {file}")
        next_command = launcher.path_line(file)

    exit_code = USAGE if result.problems else 0
    if as_json:
        print_json({"exit": exit_code, **result._asdict(), "next": next_command or None})
    else:
        _say_set_up(result, next_command, with_shim=with_shim)
    return exit_code


def _say_set_up(result: SetupResult, next_command: str, *, with_shim: bool) -> None:
    say("\n".join(result.changes) or "Nothing to change.")
    for problem in result.problems:
        say("\nNot set up: " + problem.replace("\n", "\n  "))
    if next_command:
        how = "add to your shell profile" if with_shim else "run"
        say(f"\nTo make `gptodo close-check` work too, {how}:\n  {next_command}")


def uninstall(root: Root = None, as_json: AsJson = False) -> int:
    """Undo `init` in this repository. Tasks, manifests and receipts stay.

    Example: `gptodo-proof uninstall`
    """
    changes = take_down(find_repo(root))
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
    problems = diagnose(find_repo(root))
    failing = any(problem.severity is Severity.ERROR for problem in problems)
    verdict = Verdict.FAIL if failing else Verdict.PASS
    if as_json:
        findings = [problem._asdict() for problem in problems]
        print_json({"overall": verdict, "exit": verdict.exit_code, "findings": findings})
        return verdict.exit_code
    for problem in problems:
        mark = "FAIL" if problem.severity is Severity.ERROR else "warn"
        say(f"{mark}  {problem.message}\nfix: {problem.remedy}".replace("\n", "\n      "))
    if not failing:
        say("The gate is on: git calls it on every commit.")
    return verdict.exit_code


SettingsOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help=f"Default: the project's {DEFAULT_CLIENT.project_settings}"),
]


def _settings_file(settings: Path | None, root: Path | None) -> Path:
    if settings:
        return settings.expanduser()
    folder = start_folder(root or ".")
    repo = None if root else Repo.containing(folder)
    return (repo.root if repo else folder) / DEFAULT_CLIENT.project_settings


def arm_command(
    settings: SettingsOption = None,
    subagents: Annotated[
        bool, typer.Option("--subagents", help="Check what subagents claim too.")
    ] = False,
    root: Root = None,
) -> int:
    """Make Claude Code check its claims before it stops.

    Example: `gptodo-proof arm --settings ~/.claude/settings.json`
    """
    file = _settings_file(settings, root)
    changed = arming.arm(file, subagents=subagents)
    say(f"armed: {file}" if changed else f"armed already: {file}")
    return 0


def disarm_command(settings: SettingsOption = None, root: Root = None) -> int:
    """Remove the Claude Code hooks, and keep every other setting.

    Example: `gptodo-proof disarm`
    """
    file = _settings_file(settings, root)
    changed = arming.disarm(file)
    say(f"disarmed: {file}" if changed else f"disarmed already: {file}")
    return 0


def status(settings: SettingsOption = None, root: Root = None, as_json: AsJson = False) -> int:
    """Print `armed` or `disarmed`: whether the Claude Code hooks are in the settings.

    Example: `gptodo-proof status --json`
    """
    file = _settings_file(settings, root)
    events = arming.armed_events(file)
    armed = DEFAULT_CLIENT.stop_event in events
    if as_json:
        print_json({"armed": armed, "events": events, "settings": str(file), "exit": 0})
    else:
        say("armed" if armed else "disarmed")
    return 0


shim = typer.Typer(help="Make the literal `gptodo close-check` work.")

Folder = Annotated[Path | None, typer.Option("--dir", metavar="DIR", help="The launcher's folder.")]


@shim.command()
def install(folder: Folder = None, root: UnusedRoot = None) -> int:
    """Write a `gptodo` launcher that adds close-check and passes the rest to the real gptodo.

    It also refuses `gptodo edit TASK --set state done` for a gated task that does not pass.
    """
    file = launcher.install_launcher(folder)
    say(f"Wrote {file}")
    line = launcher.path_line(file)
    if line:
        say(f"It must come before any other gptodo on PATH. Add to your shell profile:\n  {line}")
    return 0


@shim.command()
def remove(folder: Folder = None, root: UnusedRoot = None) -> int:
    """Delete the launcher."""
    removed = launcher.remove_launchers(folder)
    say("\n".join(f"Removed {file}" for file in removed) or "No launcher is installed.")
    return 0


def hook(
    name: Annotated[str, typer.Argument(metavar="pre-commit|stop|session-start")],
) -> int:
    """What the installed hooks call. `init` and `arm` install them."""
    # cli/main.py runs the real hooks before typer is loaded, so only a wrong name gets here.
    raise GateError(f'there is no hook "{name}"; use pre-commit, stop or session-start')
