"""Claude Code."""

from __future__ import annotations

import json

from gptodo_proof.agents.clients.base import HookClient

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any

_EVENTS = {"SessionStart": "session-start", "Stop": "stop", "SubagentStop": "stop"}
# The seconds after which the client kills each of our hooks.
_TIMEOUTS = {"session-start": 60, "stop": 600}
# The settings are committed, so they name no path of one machine. `arm` links into the last folder.
_SEARCHED = "${CLAUDE_PROJECT_DIR:-.}/.venv/bin:$HOME/.local/bin:${PROOF_HOME:-$HOME/.proof}/bin"
_NOT_INSTALLED = (
    "gptodo-proof is not installed or did not start, so claims are not checked. "
    "Install the Python package gptodo-proof, then run: gptodo-proof arm"
)


class ClaudeCode(HookClient):
    title = "Claude Code"
    shell_variables = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT")

    project_settings = ".claude/settings.json"
    events = _EVENTS
    stop_event = "Stop"
    subagent_event = "SubagentStop"

    def settings_files(self, root: Path) -> list[Path]:
        project = root / self.project_settings
        return [project, project.with_suffix(".local.json"), root.home() / self.project_settings]

    def hook_group(self, event: str, *options: str) -> dict[str, Any]:
        hook = self.events[event]
        call = " ".join(["gptodo-proof hook", hook, *options])
        note = json.dumps({"systemMessage": _NOT_INSTALLED})
        # The line exits 0 whatever happens, because 2 would block the agent.
        command = f"PATH=\"$PATH:{_SEARCHED}\"; {call} || echo '{note}'"
        return {"hooks": [{"type": "command", "command": command, "timeout": _TIMEOUTS[hook]}]}
