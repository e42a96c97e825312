"""`hook pre-commit`: blocks a commit in which a gated task becomes done without passing proof."""

import contextlib
import os
import sys
from pathlib import Path

from gptodo_proof.cli.boundary import guarded
from gptodo_proof.cli.output import progress, report, say
from gptodo_proof.gate.commits import pending_closures
from gptodo_proof.model.errors import GateError
from gptodo_proof.system.git import Repo
from gptodo_proof.text.terminal import one_line
from gptodo_proof.trackers.tasks import note_task_links

# What pre-commit and prek leave in an environment that they built for a hook.
_HOOK_ENVIRONMENT_MARKS = (".install_state_v1", ".install_state_v2", ".prek-hook.json")


def main(arguments: list[str]) -> int:
    """File names, which a hook manager may pass, are ignored: the index says what is committed."""
    return guarded(lambda: _run(_folder(arguments)))


def _folder(arguments: list[str]) -> Path:
    # Not TASKS_REPO_ROOT: the commit is being made here, wherever that points.
    named = arguments[1] if arguments[:1] == ["--root"] and arguments[1:] else "."
    return Path(named).resolve()


def _run(folder: Path) -> int:
    repo = Repo.containing(folder)
    if repo is None:
        raise GateError(f"{folder} is not in a git repository")
    change = pending_closures(repo)
    if change is None:
        return 0
    with contextlib.suppress(GateError, OSError):  # a note is not worth a commit
        note_task_links(repo, change.policies.for_finding_tasks.task_dirs)
    for finding in change.warnings:
        say(f"gptodo-proof: warning: {one_line(finding.message)}\n  {finding.remedy}")
    if not change.gated:
        return 0

    from gptodo_proof.gate.check import Occasion, check_closures  # most commits close nothing

    _use_the_committers_tools(repo)
    exit_code = report(check_closures(change, Occasion.COMMIT, progress), as_json=False)
    if exit_code:
        say("\ngptodo-proof: nothing was committed. To commit without proof, leave the task open.")
    return exit_code


def _use_the_committers_tools(repo: Repo) -> None:
    own, folders = Path(sys.prefix), os.get_exec_path()
    # An editor commits without activating the project's venv, or ours, where tests may live too.
    venvs_here = (repo.root / name for name in (".venv", "venv"))
    folders += (str(venv / "bin") for venv in venvs_here if (venv / "pyvenv.cfg").exists())
    if any((own / mark).exists() for mark in _HOOK_ENVIRONMENT_MARKS):
        # The hook manager put it first, but its Python has none of the project's packages.
        folders = [folder for folder in folders if Path(folder) != own / "bin"]
        venvs = (Path(f).parent for f in folders if (Path(f).parent / "pyvenv.cfg").exists())
        os.environ.pop("VIRTUAL_ENV", None)
        if venv := next(venvs, None):
            os.environ["VIRTUAL_ENV"] = str(venv)
    else:
        folders.append(str(Path(sys.executable).parent))
    os.environ["PATH"] = os.pathsep.join(folders)
