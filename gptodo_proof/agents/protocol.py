"""How Claude Code talks to a hook. Loaded on every turn, so it imports next to nothing."""

from __future__ import annotations

import json
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    Event = Mapping[str, object]
    Answer = dict[str, str]


def serve(handle: Callable[[Event], Answer], consequence: str) -> int:
    """Answer the event on stdin. Always 0: trouble of ours must not break the agent's turn."""
    try:
        event = _read_event()
        problem = "the hook's input is not a JSON object; only Claude Code should call it"
        answer = note(f"{consequence}: {problem}") if event is None else handle(event)
    except (Exception, KeyboardInterrupt) as error:  # noqa: BLE001
        answer = note(f"{consequence}: {_describe(error)}")
    if answer:
        print(json.dumps(answer))
    return 0


def note(text: str) -> Answer:
    """Shown to the person. The agent stops as it meant to."""
    return {"systemMessage": f"gptodo-proof: {text}"}


def text_of(event: Event, key: str) -> str:
    value = event.get(key)
    return value if isinstance(value, str) else ""


def folder_of(event: Event) -> str:
    """The agent's folder, or what is left of it. CLAUDE_PROJECT_DIR may be another checkout."""
    folder = os.path.realpath(text_of(event, "cwd") or ".")
    while not os.path.isdir(folder):  # noqa: PTH112
        folder = os.path.dirname(folder)  # noqa: PTH120
    return folder


def _read_event() -> Event | None:
    data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
    try:
        event = json.loads(data.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return event if isinstance(event, dict) else None


def _describe(error: BaseException) -> str:
    from gptodo_proof.cli.boundary import describe_crash
    from gptodo_proof.model.errors import GateError
    from gptodo_proof.system.secrets import mask
    from gptodo_proof.text.terminal import one_line

    if isinstance(error, KeyboardInterrupt):
        return "it was interrupted, or ran out of time"
    expected = isinstance(error, GateError | OSError)
    return one_line(mask(str(error) if expected else describe_crash(error)))
