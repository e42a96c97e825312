"""`close-check`. Agents run it in a loop, so its plain forms do not wait for typer to load."""

import os

from gptodo_proof.cli.api import check_and_file
from gptodo_proof.cli.boundary import guarded
from gptodo_proof.cli.output import progress, report
from gptodo_proof.gate.project import Project


def close_check(names: list[str], root: str | os.PathLike[str] | None, *, as_json: bool) -> int:
    project = Project.open(root)
    tasks = [project.task(name) for name in names]
    receipts = check_and_file(project, tasks, progress)
    return report(receipts, as_json=as_json)


def main(arguments: list[str]) -> int:
    as_json = "--json" in arguments
    names = [argument for argument in arguments if argument != "--json"]
    root = None
    if "--root" in names[:-1]:
        place = names.index("--root")
        root = names[place + 1]
        del names[place : place + 2]
    if not names or any(name.startswith("-") for name in names):
        from gptodo_proof.cli import app  # for help, and to word a usage error

        return app.main(["close-check", *arguments])
    return guarded(lambda: close_check(names, root, as_json=as_json), as_json=as_json)
