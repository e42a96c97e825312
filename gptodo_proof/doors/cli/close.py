import os
import shlex
from typing import Annotated

import typer

from gptodo_proof.doors.api import judge_and_file
from gptodo_proof.doors.cli.options import AsJson, Root, TaskName
from gptodo_proof.doors.output import print_json, progress, report, say
from gptodo_proof.formats.receipt import receipt_to_json
from gptodo_proof.gate.closing import mark_done_and_stage, proof_files
from gptodo_proof.gate.lab import Lab
from gptodo_proof.gate.workspace import Workspace
from gptodo_proof.report.wording import counted
from gptodo_proof.store.layout import is_code


def command(
    name: TaskName,
    stage_all: Annotated[bool, typer.Option("--all", help="Stage the judged code too.")] = False,
    root: Root = None,
    as_json: AsJson = False,
) -> int:
    """Run close-check; on a pass, mark the task done and stage it with its proof.

    Example: `gptodo-proof close fix-discount --all && git commit`
    """
    workspace = Workspace.open(root)
    repo, task = workspace.repo, workspace.task(name)
    with Lab(workspace.tree, workspace.policy, progress=progress) as lab:
        receipt = judge_and_file(workspace, task, lab)
    if receipt.verdict.exit_code:
        return report([receipt], as_json=as_json)

    judged = lab.on_disk.unstaged if receipt.gated or stage_all else ()
    cited = {outcome.evidence.path for outcome in receipt.outcomes}
    unstaged = sorted(p for p in judged if is_code(p, workspace.policy) or p in cited)
    staged = [*proof_files(workspace, task, receipt, lab), *(unstaged if stage_all else ())]
    mark_done_and_stage(workspace, task, staged)
    unstaged = [path for path in unstaged if path not in staged]

    if as_json:
        print_json(receipt_to_json(receipt) | {"staged": staged, "unstaged": unstaged})
        return 0
    report([receipt], as_json=False)
    was_done = task.is_done(workspace.policy.done_states)
    marked = f"{task.path} was done already;" if was_done else f"Marked {task.path} done, and"
    say(f"\n{marked} staged {counted(len(staged), 'file')}.")
    if unstaged:
        paths = shlex.join(os.path.relpath(repo.root / path) for path in unstaged)
        say(f"The proof was judged with code that is not staged:\n  git add -- {paths}")
    say("next: add what belongs to the work, then git commit" if unstaged else "next: git commit")
    return 0
