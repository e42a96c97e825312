"""Opting a task in, checking it and closing it."""

import os
import shlex
from typing import Annotated

import typer

from gptodo_proof.checks.entries import CHECK_NAMES, is_known_check, nearest_check
from gptodo_proof.checks.remedies import record_again
from gptodo_proof.cli.api import check_and_file
from gptodo_proof.cli.close_check import close_check
from gptodo_proof.cli.options import AsJson, Root, TaskName, TaskNames
from gptodo_proof.cli.output import print_json, progress, report, say
from gptodo_proof.gate.project import Project
from gptodo_proof.model.errors import GateError
from gptodo_proof.model.task import PACKET_CHECK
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
        help=f"{', '.join(f'`{name}`' for name in CHECK_NAMES)}, or an evidence item.",
        autocompletion=lambda: list(CHECK_NAMES),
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
    repo, task = project.repo, project.task(name)
    (receipt,) = check_and_file(project, [task], progress)
    if receipt.verdict.exit_code:
        return report([receipt], as_json=as_json)

    judged = project.code.on_disk.unstaged if receipt.gated or stage_all else ()
    cited = {outcome.evidence.path for outcome in receipt.outcomes}
    unstaged = sorted(p for p in judged if is_code(p, project.policy) or p in cited)
    staged = [*project.proof_files(task), *(unstaged if stage_all else ())]
    project.mark_done_and_stage(task, staged)
    unstaged = [path for path in unstaged if path not in staged]

    if as_json:
        print_json(receipt_to_json(receipt) | {"staged": staged, "unstaged": unstaged})
        return 0
    report([receipt], as_json=False)
    was_done = task.is_done(project.policy.done_states)
    marked = f"{task.path} was done already;" if was_done else f"Marked {task.path} done, and"
    say(f"\n{marked} staged {counted(len(staged), 'file')}.")
    if unstaged:
        paths = shlex.join(os.path.relpath(repo.root / path) for path in unstaged)
        say(f"The proof was judged with code that is not staged:\n  git add -- {paths}")
    say("next: add what belongs to the work, then git commit" if unstaged else "next: git commit")
    return 0
