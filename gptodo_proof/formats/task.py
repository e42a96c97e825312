"""Task files: gptodo's, Backlog.md's and their like."""

import dataclasses
import json
import re
from collections.abc import Iterator
from typing import Any

from gptodo_proof.formats.front_matter import (
    Field,
    FrontMatter,
    load_value,
    normalised,
    read_front_matter,
    unquoted,
)
from gptodo_proof.formats.text import decode, line_of
from gptodo_proof.model.task import PACKET_CHECK, Criterion, Task
from gptodo_proof.system.trees import LARGEST_DOCUMENT

STATE_KEYS = ("state", "status")
CHECK_KEYS = ("closeout_checks", "closeout_check")
LABEL_KEYS = ("labels", "tags")
LABEL = "needs-proof"

_NOTHING = ("", "~", "null", "none")
_OPT_IN = re.compile(
    rf"""[ \t]*["']?(?:closeout[_-]checks?["']?[ \t]*[:=：]|(?:labels|tags)[ \t]*[:=].*{LABEL})""",
    re.IGNORECASE,
)
_CODE_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})")
_CHECKBOX = re.compile(
    r"[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]+(\[[ xX~/-]\](?!\()|✅|🏃)[ \t]*(?:#\d+ )?(.*)"
)


def parse_task(path: str, data: bytes) -> Task:
    """Never raises. Where the opt-in or a gated task's state is in doubt, `problem` says why."""
    text = normalised(decode(data[:LARGEST_DOCUMENT]).text)
    front = read_front_matter(text) or FrontMatter((), 0, 0)
    prose = list(_prose_lines(text, front.end))
    heading = next((line[2:].strip() for _, line in prose if line.startswith("# ")), "")
    boxes = (box for _, line in prose if (box := _CHECKBOX.match(line)))
    task = Task(
        path,
        declared_id=_text(front, "id"),
        title=_text(front, "title") or heading,
        states=tuple(s for f in front.named(*STATE_KEYS) for s in items(f.value)),
        checks=tuple(dict.fromkeys(_checks(front))),
        tracking=tuple(ref for field in front.named("tracking") for ref in items(field.value)),
        success_criterion=_text(front, "success_criterion"),
        criteria=tuple(Criterion(b[2].strip(), b[1] in ("[x]", "[X]", "✅")) for b in boxes),
    )
    doubts = _doubts(front, data) if task.checks else _missed_opt_ins(text, front, prose)
    for offset, doubt in doubts:
        # A state that we could not place may still be the one that a tracker reads.
        stray = re.findall(r"""(?im)^[ \t]*stat(?:e|us)[ \t]*[:=][ \t"']*(\w+)""", text)
        problem = f"{path}:{line_of(text, offset)}: {doubt}"
        return dataclasses.replace(task, problem=problem, states=task.states or tuple(stray))
    return task


def items(value: Any) -> list[str]:
    """A list, one item, or a string that spells a list."""
    if isinstance(value, str):
        spelt = value.strip()
        if spelt.startswith("[") and isinstance(listed := load_value(spelt), list):
            value = listed
        elif re.fullmatch(r"[\w:-]+(?:, ?[\w:-]+)+", spelt):
            value = spelt.split(",")
    listed = value if isinstance(value, list) else [value]
    return [item for item in map(_item, listed) if item.casefold() not in _NOTHING]


def _item(value: Any) -> str:
    if isinstance(value, str):
        return unquoted(value)
    if not isinstance(value, dict) or not all(isinstance(v, str) for v in value.values()):
        return "(a nested value)"
    if "type" not in value:  # YAML reads `- command: make e2e` as a mapping
        return ", ".join(f"{key}: {text}" for key, text in value.items())
    numbers = {
        k: int(v) for k in ("exit_code", "timeout", "status") if (v := value.get(k, "")).isdecimal()
    }
    return json.dumps(value | numbers)


def _text(front: FrontMatter, key: str) -> str:
    value = next((field.value for field in reversed(front.named(key))), "")
    return value.strip() if isinstance(value, str) else "; ".join(items(value))


def _checks(front: FrontMatter) -> Iterator[str]:
    for field in front.named(*CHECK_KEYS):
        yield from items(field.value)
    for field in front.named(*LABEL_KEYS):
        for label in items(field.value):
            name, _, check = label.partition(":")
            if LABEL in re.split(r"[\s,#]+", name.casefold()):
                yield check.strip() or PACKET_CHECK


def _doubts(front: FrontMatter, data: bytes) -> Iterator[tuple[int, str]]:
    if front.flaw:
        yield front.start, front.flaw
    if len(data) > LARGEST_DOCUMENT:
        yield 0, f"the file is larger than {LARGEST_DOCUMENT >> 20} MB"
    for key in (*STATE_KEYS, *CHECK_KEYS):
        first, *repeats = front.named(key) or [Field(key, "", 0, 0)]
        for repeat in repeats:
            if items(repeat.value) != items(first.value):
                yield repeat.start, f"`{key}` is given twice, with different values"


def _missed_opt_ins(
    text: str, front: FrontMatter, prose: list[tuple[int, str]]
) -> Iterator[tuple[int, str]]:
    """Lines that look like an opt-in, in a place where no tracker would read one."""
    if not re.search(f"closeout|{LABEL}", text, re.IGNORECASE):
        return
    if front.flaw:
        yield front.start, front.flaw
    read = front.named(*CHECK_KEYS, *LABEL_KEYS)
    read += [f for f in front.fields if re.match(r"[^:]*:[ \t]*[|>]", text[f.start : f.end])]
    for offset, line in _lines(text[: front.end], front.start):
        if _OPT_IN.match(line) and not any(field.start <= offset < field.end for field in read):
            yield offset, "this opt-in is not a top-level `key: value` of the front matter"
    for offset, line in prose:
        if _OPT_IN.match(line) and not line[0].isspace():
            yield offset, "this opt-in is outside the front matter, which must open the file"


def _lines(text: str, start: int) -> Iterator[tuple[int, str]]:
    return ((line.start() + start, line[0]) for line in re.finditer(r"[^\r\n]+", text[start:]))


def _prose_lines(text: str, start: int) -> Iterator[tuple[int, str]]:
    """The body's lines, without its code blocks."""
    fence = ""
    for offset, line in _lines(text, start):
        marker = _CODE_FENCE.match(line)
        if fence:
            fence = "" if marker and marker[1].startswith(fence) else fence
        elif marker and "`" not in line[marker.end() :]:
            fence = marker[1]
        else:
            yield offset, line
