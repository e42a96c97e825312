"""Our part of someone else's file, between two marking comments."""

import os
import re
from pathlib import Path

from gptodo_proof.system.files import write_atomic

OPENING = "# >>> gptodo-proof"
_CLOSING = "# <<< gptodo-proof"
_BLOCK = re.compile(rf"^[ \t]*{OPENING}\b.*?^[ \t]*{_CLOSING}[^\n]*\n?", re.MULTILINE | re.DOTALL)


def read_text(file: Path) -> str:
    """Any bytes, and line ends as they are; "" if there is no such file."""
    return os.fsdecode(file.read_bytes()) if file.is_file() else ""


def write_text(file: Path, text: str, *, executable: bool = False) -> None:
    write_atomic(file, os.fsencode(text), executable=executable)


def marked(lines: list[str], purpose: str, indent: str = "") -> str:
    return "".join(f"{indent}{line}\n" for line in (f"{OPENING}: {purpose}", *lines, _CLOSING))


def block_in(text: str) -> str:
    found = _BLOCK.search(text)
    return found[0] if found else ""


def with_block(text: str, block: str, position: int | None = None) -> str:
    """`block` in place of the one that is there, else at `position`, else at the end."""
    newline = "\r\n" if "\r\n" in text else "\n"
    block = block.replace("\n", newline)
    if found := _BLOCK.search(text):
        return text[: found.start()] + block + text[found.end() :]
    head = text[:position]
    gap = newline if head and not head.endswith("\n") else ""
    return head + gap + block + text[len(head) :]


def without_block(text: str) -> str:
    return _BLOCK.sub("", text)


def remove_block(file: Path) -> None:
    if block_in(text := read_text(file)):
        write_text(file, without_block(text))
