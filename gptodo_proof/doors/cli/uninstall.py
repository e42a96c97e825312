from gptodo_proof.doors import shim
from gptodo_proof.doors.cli.options import AsJson, Root
from gptodo_proof.doors.output import print_json, say
from gptodo_proof.doors.setup.installation import take_down
from gptodo_proof.gate.workspace import find_repo


def command(root: Root = None, as_json: AsJson = False) -> int:
    """Undo `init` in this repository. Tasks, manifests and receipts stay.

    Example: `gptodo-proof uninstall`
    """
    changes = list(take_down(find_repo(root)))
    if as_json:
        print_json({"exit": 0, "changes": changes})
        return 0
    say("\n".join(changes) or "Nothing to remove.")
    if shim.launcher_is_first_on_path():
        say(
            "The gptodo launcher serves all your repositories; gptodo-proof shim remove deletes it."
        )
    return 0
