from typing import Annotated

import typer

from gptodo_proof.doors.cli.options import AsJson, Root, TaskName
from gptodo_proof.doors.output import print_json, say
from gptodo_proof.formats.task import parse_task
from gptodo_proof.formats.task_edits import with_checks
from gptodo_proof.gate.demands import CHECK_NAMES, is_known_check, nearest_check
from gptodo_proof.gate.rules import record_again
from gptodo_proof.gate.workspace import Workspace
from gptodo_proof.model.errors import GateError
from gptodo_proof.model.task import PACKET_CHECK, Task
from gptodo_proof.store.task_links import note_task_links
from gptodo_proof.system.files import inside, write_atomic

Checks = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[CHECK]...",
        help=f"{', '.join(f'`{name}`' for name in CHECK_NAMES)}, or an evidence item.",
        autocompletion=lambda: list(CHECK_NAMES),
    ),
]


def command(
    name: TaskName, checks: Checks = None, root: Root = None, as_json: AsJson = False
) -> int:
    """Opt a task in: it then closes only with proof.

    Example: `gptodo-proof require fix-discount red_green "command: make e2e"`
    """
    wanted = [check.strip() for check in checks or [PACKET_CHECK]]
    for check in wanted:
        if not is_known_check(check):
            raise GateError(f'unknown check "{check}"; {nearest_check(check)}')
    workspace = Workspace.open(root)
    task = workspace.task(name)
    file = inside(workspace.repo.root, task.path)
    before = file.read_bytes()
    after = with_checks(task.path, before, wanted, as_labels=_is_backlog_md(workspace, task))
    if after != before:
        write_atomic(file, after)
    note_task_links(workspace.repo, workspace.task_dirs)
    task = parse_task(task.path, after)
    if as_json:
        print_json(
            {
                "task_id": task.id,
                "path": task.path,
                "checks": task.checks,
                "changed": after != before,
            }
        )
    else:
        when = "already" if after == before else "now"
        say(f"{task.path} {when} demands {', '.join(task.checks)}")
        say(f"next: commit it, do the work, then {record_again(task)}")
    return 0


def _is_backlog_md(workspace: Workspace, task: Task) -> bool:
    """Backlog.md drops keys that it does not know on any edit, but keeps labels."""
    folder, root = task.path.partition("/")[0], workspace.repo.root
    configured = (root / folder / "config.yml").exists() or (root / "backlog.config.yml").exists()
    return configured or folder in ("backlog", ".backlog")
