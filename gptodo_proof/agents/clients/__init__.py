"""The programs that run coding agents. To add one, write its file and add it to `CLIENTS`.

The Stop hook loads this folder on every turn, so it imports no dataclasses, pathlib or typing.
"""

from gptodo_proof.agents.clients.base import Client, HookClient
from gptodo_proof.agents.clients.claude import ClaudeCode
from gptodo_proof.agents.clients.gptme import Gptme

__all__ = ["AGENT_VARIABLES", "CLIENTS", "DEFAULT_CLIENT", "HOOK_CLIENTS", "Client", "HookClient"]

CLIENTS: dict[str, Client] = {
    "claude": ClaudeCode(),
    "gptme": Gptme(),
}
HOOK_CLIENTS = {name: client for name, client in CLIENTS.items() if isinstance(client, HookClient)}
DEFAULT_CLIENT = HOOK_CLIENTS["claude"]

# Any of these marks an agent's shell.
AGENT_VARIABLES = (
    "AGENT",
    "AI_AGENT",
    *(variable for client in CLIENTS.values() for variable in client.shell_variables),
    # Clients that have no file here.
    "CODEX_SANDBOX",
    "CODEX_THREAD_ID",
    "CURSOR_AGENT",
    "GEMINI_CLI",
    "OPENCODE",
)
