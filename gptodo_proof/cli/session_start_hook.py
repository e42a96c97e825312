"""`hook session-start`: note the project as the conversation finds it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from gptodo_proof.agents.protocol import folder_of, serve, text_of

if TYPE_CHECKING:
    from gptodo_proof.agents.protocol import Answer, Event


def main(arguments: list[str]) -> int:
    return serve(_handle, "claims may go unchecked in this conversation")


def _handle(event: Event) -> Answer:
    from gptodo_proof.agents.session_start import begin

    begin(
        text_of(event, "session_id"),
        Path(folder_of(event)),
        text_of(event, "transcript_path"),
        continued=text_of(event, "source") in ("resume", "compact", "fork"),
    )
    return {}
