"""When a conversation began, and what was done in it."""

import json
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from gptodo_proof.agents.jsonl import LONGEST_LINE
from gptodo_proof.agents.transcript import Command, Edit, Prompt, activity
from gptodo_proof.model.errors import GateError
from gptodo_proof.text.times import parse_time

_RECENT_COMMANDS = 300
_OPENING_LINES = 50


@dataclass
class Activity:
    commands: list[Command] = field(default_factory=list)  # newest first
    edited: set[Path] = field(default_factory=set)

    def touches(self, file: Path) -> bool:
        return file in self.edited or any(file.name in ran.command for ran in self.commands)


def read_activity(transcript: str, cwd: Path) -> Activity:
    """A transcript that cannot be read shows nothing: the claim is checked all the same."""
    conduct, edited = Activity(), set()
    try:
        for event in activity(transcript):
            if isinstance(event, Edit) and "\0" not in event.path:
                edited.add(event.path)
            elif isinstance(event, Command) and len(conduct.commands) < _RECENT_COMMANDS:
                conduct.commands.append(event)
    except GateError:
        return Activity()
    conduct.edited = {(cwd / path).resolve() for path in edited}
    return conduct


def last_prompt_id(transcript: str) -> str:
    try:
        return next((e.id for e in activity(transcript) if isinstance(e, Prompt)), "")
    except GateError:
        return ""


def first_moment(transcript: str) -> float | None:
    if not Path(transcript).is_file():
        return None
    with Path(transcript).open("rb") as file:
        for line in islice(iter(lambda: file.readline(LONGEST_LINE), b""), _OPENING_LINES):
            try:
                if moment := parse_time(json.loads(line)["timestamp"]):
                    return moment.timestamp()
            except (ValueError, TypeError, KeyError, RecursionError):
                continue
    return None
