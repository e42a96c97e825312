"""gptme. It has no hooks; its GPTME_VERIFY_COMPLETION command calls `verify` on its log."""

from __future__ import annotations

from gptodo_proof.agents.clients.base import Client, Command, Edit, Prompt, message_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gptodo_proof.agents.clients.base import Record
    from gptodo_proof.agents.clients.jsonl import JsonLines

_EDITING_TOOLS = ("save", "append", "patch", "morph")
_REFUSALS = ("Aborted", "Declined", "Command denied", "Interrupted")
_MOST_REPLIES = 50  # to one message


class Gptme(Client):
    title = "gptme"
    shell_variables = ("GPTME_LOGDIR",)

    def wrote(self, record: Record) -> bool:
        return "role" in record and isinstance(record.get("content"), str)

    def last_message(self, log: JsonLines, *, this_turn: bool) -> str:
        for _, record in log.backwards(b'"assistant"', b'"user"'):
            if this_turn and _is_prompt(record):
                break
            text = message_text(record).strip()
            if text and record.get("role") == "assistant":
                return text
        return ""

    def activity(self, log: JsonLines) -> Iterator[Command | Edit | Prompt]:
        # Reading backwards, the tools' replies come before the message that called them.
        replies: list[str] = []
        for offset, record in log.backwards(b'"user"', b'"system"', b"```"):
            role = record.get("role")
            if role == "system":
                replies = [message_text(record), *replies[:_MOST_REPLIES]]
            elif role == "assistant" and replies:
                yield from _calls(message_text(record), replies)
                replies = []
            elif role == "user":
                replies = []
                if _is_prompt(record):
                    yield Prompt(id=f"byte-{offset}")


def _is_prompt(record: Record) -> bool:
    if record.get("role") != "user" or record.get("hide"):
        return False
    text = message_text(record).lstrip()
    return bool(text) and not text.startswith("<system>")


def _calls(message: str, replies: list[str]) -> Iterator[Command | Edit]:
    """A call is a code block. A reply does not name its call, so they are matched by their text."""
    from gptodo_proof.text.fences import split_fences  # the silent Stop hook has no use for it

    results = _without_refusals(replies)
    none_refused = len(results) == len(replies)
    for info, body in reversed(split_fences(message)):
        tool, _, file = (info or "").partition(" ")
        command = body.strip()
        if tool == "shell" and command:
            if none_refused or _is_quoted(command, results):
                yield Command(command=command, cwd="")
        elif tool in _EDITING_TOOLS and file and results:
            yield Edit(path=file.strip())


def _without_refusals(replies: list[str]) -> list[str]:
    return [reply for reply in replies if not reply.startswith(_REFUSALS)]


def _is_quoted(command: str, results: list[str]) -> bool:
    beginning = command.partition("\n")[0][:60]
    return any(beginning in result for result in results)
