from gptodo_proof.doors.api import judge_and_file
from gptodo_proof.doors.cli.options import AsJson, Root, TaskNames
from gptodo_proof.doors.output import progress, report
from gptodo_proof.gate.lab import Lab
from gptodo_proof.gate.workspace import Workspace


def command(names: TaskNames, root: Root = None, as_json: AsJson = False) -> int:
    """Re-execute a task's proof on the work tree, and write its receipt.

    Example: `gptodo-proof close-check fix-discount`
    """
    workspace = Workspace.open(root)
    tasks = [workspace.task(name) for name in names]
    with Lab(workspace.tree, workspace.policy, progress=progress) as lab:
        receipts = [judge_and_file(workspace, task, lab) for task in tasks]
    return report(receipts, as_json=as_json)
