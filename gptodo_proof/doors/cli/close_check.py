from gptodo_proof.doors.cli.options import AsJson, Root, TaskNames
from gptodo_proof.doors.close_check import close_check


def command(names: TaskNames, root: Root = None, as_json: AsJson = False) -> int:
    """Re-execute a task's proof on the work tree, and write its receipt.

    Example: `gptodo-proof close-check fix-discount`
    """
    return close_check(names, root, as_json=as_json)
