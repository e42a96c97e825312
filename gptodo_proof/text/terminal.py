"""Other people's words, kept as text on a terminal."""

import re

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))")
# Control characters, and those that reorder text or break lines unseen.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# GitHub Actions obeys these in a job's output, also after indentation.
_WORKFLOW_COMMAND = re.compile(r"^([^\S\n]*:)(?=:)|(#)(?=#\[)", re.MULTILINE)


def plain(text: str) -> str:
    """Without escape codes or workflow commands. Line breaks stay."""
    text = _ESCAPE_SEQUENCE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return _WORKFLOW_COMMAND.sub(r"\1\2 ", _CONTROL.sub("\ufffd", text))


def one_line(text: str) -> str:
    return " ".join(plain(text).split())
