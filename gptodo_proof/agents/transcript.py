"""What an agent said and did, from the log of Claude Code or gptme.

The Stop hook imports this on every turn, so it does without dataclasses, typing and pathlib.
"""

from __future__ import annotations

import os
import re
from types import SimpleNamespace

from gptodo_proof.agents.jsonl import records_backwards
from gptodo_proof.text.fences import split_fences

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gptodo_proof.agents.jsonl import Record

RECENT_BYTES = 64 << 20
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_GPTME_EDITORS = ("save", "append", "patch", "morph")
_GPTME_REFUSALS = ("Aborted", "Declined", "Command denied", "Interrupted")
_NOT_TYPED = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "hide")
_CLIENT_NOTES = (
    "<task-notification>",
    "<local-command-",
    "<bash-",
    "<command-name>",  # a built-in such as /clear, which the model never answers
    "<system>",
    "[Request interrupted",
    "Stop hook feedback:",
)


class Command(SimpleNamespace):
    """A shell command that really ran."""

    command: str
    cwd: str  # absolute; empty where the log does not say
    failed: bool  # False is not success: a pipe or a background launch hides the exit code
    background: bool


class Edit(SimpleNamespace):
    """A file that the agent edited or wrote."""

    path: str  # absolute wherever the log gives a directory


class Prompt(SimpleNamespace):
    """Something that the person typed."""

    id: str  # stays the same as the log grows
    text: str


def last_message(path: str | os.PathLike[str], *, this_turn: bool = False) -> str:
    """The text of the last assistant message that has any, or "". GateError if unreadable."""
    texts: list[str] = []
    message_id = None
    needles = (b'"assistant"', b'"user"') if this_turn else (b'"assistant"',)
    for _, record in _own_records(path, needles, None):
        message = _message(record)
        if this_turn and _role(record) == "user" and _is_prompt(record):
            break
        if _role(record) != "assistant" or message.get("model") == "<synthetic>":
            continue
        # Claude Code gives each block of one message a line of its own.
        if texts and message.get("id") != message_id:
            break
        if text := _text(message).strip():
            texts.append(text)
            message_id = message.get("id")
            if message_id is None:
                break
    return "\n\n".join(reversed(texts))


def activity(
    path: str | os.PathLike[str], max_bytes: int | None = RECENT_BYTES
) -> Iterator[Command | Edit | Prompt]:
    """Commands, edits and prompts in the last `max_bytes`, newest first, read as they are taken."""
    results: dict[str, tuple[bool, bool]] = {}  # (failed, background) of calls not reached yet
    replies: list[str] = []  # what gptme's tools answered to the message not reached yet
    needles = (b'"user"', b'"tool_use"', b'"system"', b"```")
    for offset, record in _own_records(path, needles, max_bytes):
        role, message = _role(record), _message(record)
        if role == "user":
            replies = []
            if answers := _blocks(message, "tool_result"):
                results.update(_results(answers, record))
            elif _is_prompt(record):
                name = record.get("promptId") or record.get("uuid") or f"byte-{offset}"
                yield Prompt(id=str(name), text=_text(message))
        elif role == "system" and "role" in record:
            replies = [_text(message), *replies[:50]]
        elif role == "assistant":
            for call in reversed(_blocks(message, "tool_use")):
                if result := results.pop(_string(call, "id"), None):
                    yield from _claude_call(call, _string(record, "cwd"), *result)
            if replies:
                yield from _gptme_calls(_text(message), replies)
                replies = []


def _own_records(
    path: str | os.PathLike[str], needles: tuple[bytes, ...], max_bytes: int | None
) -> Iterator[tuple[int, Record]]:
    """Without the subagents' lines that old clients mix in, unless the log is a subagent's."""
    has_main_thread = None
    for offset, record in records_backwards(path, needles, max_bytes):
        if not record.get("isSidechain"):
            yield offset, record
            continue
        if has_main_thread is None:
            marks = (b'"isSidechain":false', b'"isSidechain": false')
            has_main_thread = any(
                other.get("isSidechain") is False
                for _, other in records_backwards(path, marks, max_bytes)
            )
        if not has_main_thread:
            yield offset, record


def _results(answers: list[Record], record: Record) -> Iterator[tuple[str, tuple[bool, bool]]]:
    details = record.get("toolUseResult")
    background = isinstance(details, dict) and bool(details.get("backgroundTaskId"))
    for answer in answers:
        failed = bool(answer.get("is_error"))
        # Any other error is a call that was refused or malformed, and never ran.
        if not failed or _text(answer).removeprefix("Error: ").startswith("Exit code "):
            yield _string(answer, "tool_use_id"), (failed, background)


def _claude_call(
    call: Record, cwd: str, failed: bool, background: bool
) -> Iterator[Command | Edit]:
    given = call.get("input")
    if not isinstance(given, dict):
        return
    if call.get("name") == "Bash" and (command := _string(given, "command")):
        background = background or given.get("run_in_background") in (True, "true")
        yield Command(command=command, cwd=cwd, failed=failed, background=background)
    file = _string(given, "file_path") or _string(given, "notebook_path")
    if call.get("name") in _EDITORS and file and not failed:
        yield Edit(path=os.path.join(cwd, file))  # noqa: PTH118


def _gptme_calls(text: str, replies: list[str]) -> Iterator[Command | Edit]:
    """gptme's calls are code blocks, and its results name no call: match them by their text."""
    answered = [reply for reply in replies if not reply.startswith(_GPTME_REFUSALS)]
    for info, body in reversed(split_fences(text)):
        tool, _, file = (info or "").partition(" ")
        if tool == "shell" and (command := body.strip()):
            first_line = command.partition("\n")[0][:60]
            own = [reply for reply in answered if first_line in reply]
            if own or len(answered) == len(replies):
                ends = (reply[-200:] for reply in own or answered)
                failed = any(re.search(r"[Rr]eturn code: -?[1-9]", end) for end in ends)
                failed = failed or any(reply.startswith("Command timed out") for reply in own)
                yield Command(command=command, cwd="", failed=failed, background=False)
        elif tool in _GPTME_EDITORS and file and answered:
            yield Edit(path=file.strip())


def _is_prompt(record: Record) -> bool:
    if any(record.get(flag) for flag in _NOT_TYPED):
        return False
    message = _message(record)
    text = _text(message).lstrip()
    return not text.startswith(_CLIENT_NOTES) if text else bool(_blocks(message, "image"))


def _message(record: Record) -> Record:
    message = record.get("message")
    return message if isinstance(message, dict) else record


def _role(record: Record) -> str:
    return _string(_message(record), "role") or _string(record, "type")


def _blocks(message: Record, kind: str) -> list[Record]:
    content = message.get("content")
    if not isinstance(content, list):
        return []
    return [block for block in content if isinstance(block, dict) and block.get("type") == kind]


def _text(message: Record) -> str:
    blocks = (_string(block, "text") for block in _blocks(message, "text"))
    return _string(message, "content") or "\n\n".join(blocks)


def _string(record: Record, key: str) -> str:
    value = record.get(key)
    return value if isinstance(value, str) else ""
