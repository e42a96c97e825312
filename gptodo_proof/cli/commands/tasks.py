"""Opting a task in, checking it and closing it."""

import os
import shlex
from typing import Annotated

import typer

from gptodo_proof.checks.remedies import record_again
from gptodo_proof.checks.table import check_names, is_known_check, nearest_check
from gptodo_proof.cli.api import check_and_file
from gptodo_proof.cli.close_check import close_check
from gptodo_proof.cli.options import AsJson, Root, TaskName, TaskNames
from gptodo_proof.cli.output import print_json, progress, report, say
from gptodo_proof.gate.project import Project
from gptodo_proof.model.errors import GateError
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.task import PACKET_CHECK, Task
from gptodo_proof.store.layout import is_code
from gptodo_proof.store.receipts import receipt_to_json
from gptodo_proof.system.files import inside, write_atomic
from gptodo_proof.text.wording import counted
from gptodo_proof.trackers.edits import with_checks
from gptodo_proof.trackers.table import tracker_of
from gptodo_proof.trackers.task_file import parse_task
from gptodo_proof.trackers.tasks import note_task_links

Checks = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[CHECK]...",
        help=f"{', '.join(f'`{name}`' for name in check_names())}, or an evidence item.",
        autocompletion=check_names,
    ),
]


def require(
    name: TaskName, checks: Checks = None, root: Root = None, as_json: AsJson = False
) -> int:
    """Opt a task in: it then closes only with proof.

    Example: `gptodo-proof require fix-discount red_green "command: make e2e"`
    """
    wanted = [check.strip() for check in checks or [PACKET_CHECK]]
    for check in wanted:
        if not is_known_check(check):
            raise GateError(f'unknown check "{check}"; {nearest_check(check)}')
    project = Project.open(root)
    task = project.task(name)
    file = inside(project.repo.root, task.path)
    before = file.read_bytes()
    after = with_checks(task.path, before, wanted, tracker_of(project.repo.root, task.path))
    if after != before:
        write_atomic(file, after)
    note_task_links(project.repo, project.task_dirs)
    task = parse_task(task.path, after)
    if as_json:
        document = {"task_id": task.id, "path": task.path, "checks": task.checks}
        print_json(document | {"changed": after != before})
        return 0
    when = "already" if after == before else "now"
    say(f"{task.path} {when} demands {', '.join(task.checks)}")
    say(f"next: commit it, do the work, then {record_again(task)}")
    return 0


def close_check_command(names: TaskNames, root: Root = None, as_json: AsJson = False) -> int:
    """Re-execute a task's proof on the work tree, and write its receipt.

    Example: `gptodo-proof close-check fix-discount`
    """
    return close_check(names, root, as_json=as_json)


def close(
    name: TaskName,
    stage_all: Annotated[bool, typer.Option("--all", help="Stage the judged code too.")] = False,
    root: Root = None,
    as_json: AsJson = False,
) -> int:
    """Run close-check; on a pass, mark the task done and stage it with its proof.

    Example: `gptodo-proof close fix-discount --all && git commit`
    """
    project = Project.open(root)
    task = project.task(name)
    (receipt,) = check_and_file(project, [task], progress)
    if receipt.verdict.exit_code:
        return report([receipt], as_json=as_json)

    work = _unstaged_work(project, receipt) if receipt.gated or stage_all else []
    staged = project.proof_files(task)
    if stage_all:
        staged += work
    project.mark_done_and_stage(task, staged)
    unstaged = [path for path in work if path not in staged]

    if as_json:
        print_json(receipt_to_json(receipt) | {"staged": staged, "unstaged": unstaged})
        return 0
    report([receipt], as_json=False)
    _say_what_is_staged(project, task, staged, unstaged)
    return 0


def _unstaged_work(project: Project, receipt: Receipt) -> list[str]:
    """The code and the cited files that were judged, and that the index does not have so."""
    cited = {outcome.evidence.path for outcome in receipt.outcomes}
    unstaged = sorted(project.code.on_disk.unstaged)
    return [path for path in unstaged if is_code(path, project.policy) or path in cited]


def _say_what_is_staged(
    project: Project, task: Task, staged: list[str], unstaged: list[str]
) -> None:
    files = counted(len(staged), "file")
    if task.is_done(project.policy.done_states):
        say(f"\n{task.path} was done already; staged {files}.")
    else:
        say(f"\nMarked {task.path} done, and staged {files}.")
    if not unstaged:
        say("next: git commit")
        return
    paths = shlex.join(os.path.relpath(project.repo.root / path) for path in unstaged)
    say(f"The proof was judged with code that is not staged:\n  git add -- {paths}")
    say("next: add what belongs to the work, then git commit")
