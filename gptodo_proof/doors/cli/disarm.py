from gptodo_proof.doors.agent.settings import disarm
from gptodo_proof.doors.cli.arm import Settings, settings_file
from gptodo_proof.doors.cli.options import Root
from gptodo_proof.doors.output import say


def command(settings: Settings = None, root: Root = None) -> int:
    """Remove the Claude Code hooks, and keep every other setting.

    Example: `gptodo-proof disarm`
    """
    file = settings_file(settings, root)
    say(f"disarmed: {file}" if disarm(file) else f"disarmed already: {file}")
    return 0
