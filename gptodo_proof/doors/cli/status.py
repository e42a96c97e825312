from gptodo_proof.doors.agent.settings import armed_events
from gptodo_proof.doors.cli.arm import Settings, settings_file
from gptodo_proof.doors.cli.options import AsJson, Root
from gptodo_proof.doors.output import print_json, say


def command(settings: Settings = None, root: Root = None, as_json: AsJson = False) -> int:
    """Print `armed` or `disarmed`: whether the Claude Code hooks are in the settings.

    Example: `gptodo-proof status --json`
    """
    file = settings_file(settings, root)
    events = armed_events(file)
    if as_json:
        print_json({"armed": "Stop" in events, "events": events, "settings": str(file), "exit": 0})
    else:
        say("armed" if "Stop" in events else "disarmed")
    return 0
