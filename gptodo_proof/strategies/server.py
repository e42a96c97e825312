"""Finding and waiting for a project's own server."""

import re
import socket
import time
from pathlib import Path
from urllib.parse import urlsplit

from gptodo_proof.model.policy import Policy
from gptodo_proof.runners import node_project
from gptodo_proof.runners.project_files import read_text
from gptodo_proof.system.process import Process

POLL_SECONDS = 0.05
_LAUNCHER_SECONDS = 2  # a command that exits 0 may have left the server starting behind it


def serve_command(folder: Path, policy: Policy) -> str:
    """`[http] serve`, else the `dev` or `start` script, else the Procfile's `web:`, else ""."""
    if policy.serve:
        return policy.serve
    scripts = node_project.scripts(folder)
    if name := next((name for name in ("dev", "start") if name in scripts), None):
        return f"{node_project.manager(folder)} run {name}"
    web = re.search(r"^web:(.*)", read_text(folder / "Procfile"), re.MULTILINE)
    return web[1].strip() if web else ""


def port(url: str) -> int:
    parts = urlsplit(url)
    return parts.port or (443 if parts.scheme == "https" else 80)


def listening(url: str) -> bool:
    try:
        socket.create_connection((urlsplit(url).hostname, port(url)), timeout=1).close()
    except (OSError, ValueError):
        return False
    return True


def comes_up(server: Process, url: str, deadline: float) -> bool:
    """Whether the port opens before the deadline, and before the command gives up."""
    while not listening(url):
        exit_code = server.wait(0)
        if exit_code or time.monotonic() >= deadline:
            return False
        if exit_code == 0:
            deadline = min(deadline, time.monotonic() + _LAUNCHER_SECONDS)
        time.sleep(POLL_SECONDS)
    return True
