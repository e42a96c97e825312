"""`close-check`. Agents run it in a loop, so its plain forms do not wait for typer to load."""

import os

from gptodo_proof.doors.api import judge_and_file
from gptodo_proof.doors.boundary import guarded
from gptodo_proof.doors.output import progress, report
from gptodo_proof.gate.lab import Lab
from gptodo_proof.gate.workspace import Workspace


def close_check(names: list[str], root: str | os.PathLike[str] | None, *, as_json: bool) -> int:
    workspace = Workspace.open(root)
    tasks = [workspace.task(name) for name in names]
    with Lab(workspace.tree, workspace.policy, progress=progress) as lab:
        receipts = [judge_and_file(workspace, task, lab) for task in tasks]
    return report(receipts, as_json=as_json)


def main(arguments: list[str]) -> int:
    names, root, as_json = [a for a in arguments if a != "--json"], None, "--json" in arguments
    if "--root" in names[:-1]:
        place = names.index("--root")
        root = names[place + 1]
        del names[place : place + 2]
    if not names or any(name.startswith("-") for name in names):
        from gptodo_proof.doors.cli import app  # for help, and to word a usage error

        return app.main(["close-check", *arguments])
    return guarded(lambda: close_check(names, root, as_json=as_json), as_json=as_json)
