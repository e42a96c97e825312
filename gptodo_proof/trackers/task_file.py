"""Task files: gptodo's, Backlog.md's and their like."""

import dataclasses
import json
import re
from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile
from typing import Any

from gptodo_proof.model.task import PACKET_CHECK, Criterion, Task
from gptodo_proof.system.trees import LARGEST_DOCUMENT
from gptodo_proof.text.encoding import decode, line_of
from gptodo_proof.trackers.front_matter import (
    FrontMatter,
    load_value,
    normalised,
    read_front_matter,
    unquoted,
)
from gptodo_proof.trackers.table import LABEL_KEYS, STATE_KEYS

CHECK_KEYS = ("closeout_checks", "closeout_check", "closeoutchecks", "close_out_checks")
LABEL = "needs-proof"

_NOTHING = ("", "~", "null", "none")
_OPT_IN = re.compile(
    r"""[ \t{]*+["']?(?:close[_-]?out[_ -]?checks?["']?[ \t]*[:=：]"""
    rf"""|(?:(?:labels|tags)["']?[ \t]*[:=].*|-[ \t]["']?)(?<![\w-]){LABEL}(?![\w-]))""",
    re.IGNORECASE,
)
_STATE_LINE = re.compile(
    r"""[ \t{]*+["']?stat(?:e|us)["']?[ \t]*[:=][ \t"']*(\w+)""", re.IGNORECASE
)
_RULE = re.compile(r"[ \t]*+(?:[-+–—]{3,}|[–—]-?|--)[ \t]*$")
_SETTING = re.compile(r"""["']?[\w-]{1,80}["']?[ \t]*[:=]|[ \t{}]|- """)
_WRAPPER = re.compile(r"\s*+(?:```|~~~)\w*[ \t]*(?=[\r\n]+---)")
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
        states=tuple(dict.fromkeys(s for f in front.named(*STATE_KEYS) for s in items(f.value))),
        checks=tuple(dict.fromkeys(_checks(front))),
        tracking=tuple(ref for field in front.named("tracking") for ref in items(field.value)),
        success_criterion=_text(front, "success_criterion"),
        criteria=tuple(Criterion(b[2].strip(), b[1] in ("[x]", "[X]", "✅")) for b in boxes),
    )
    doubts = _doubts(front, data) if task.checks else _missed_opt_ins(text, front, data)
    for offset, doubt in doubts:
        # A state that we could not place may still be the one that a tracker reads.
        stray = [found[1] for _, line in _lines(text, 0) if (found := _STATE_LINE.match(line))]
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
        key: float(number) if "." in number else int(number)
        for key in ("exit_code", "timeout", "status")
        if re.fullmatch(r"\d{1,9}(?:\.\d{1,9})?", number := value.get(key, ""))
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
        for earlier, repeat in pairwise(front.named(key)):
            if items(repeat.value) != items(earlier.value):
                yield repeat.start, f"`{key}` is given twice, with different values"


def _missed_opt_ins(text: str, front: FrontMatter, data: bytes) -> Iterator[tuple[int, str]]:
    """Lines that are meant as an opt-in, in a place where no tracker would read one."""
    if len(data) > LARGEST_DOCUMENT and front.end == len(text):
        yield front.start, front.flaw
    if not re.search(f"close[_-]?out|{LABEL}", text, re.IGNORECASE):
        return
    unread = list(text[: front.end])
    for field in front.fields:
        is_prose = re.match(r"[^:]*:[ \t]*[|>]", text[field.start : field.end])
        if is_prose or field.key in (*CHECK_KEYS, *LABEL_KEYS):
            unread[field.start : field.end] = " " * (field.end - field.start)
    for offset, line in _lines("".join(unread), front.start):
        if _OPT_IN.match(line) and not line.lstrip().startswith("-"):
            misplaced = "this opt-in is not a top-level `key: value` of the front matter"
            yield offset, front.flaw or misplaced
    for offset, line in _stray_settings(text, front):
        if _OPT_IN.match(line):
            yield offset, "this opt-in is outside the front matter, which must open the file"


def _stray_settings(text: str, front: FrontMatter) -> Iterator[tuple[int, str]]:
    """Front matter that has slipped into the body. A body that only talks of a key has none."""

    def is_setting(row: tuple[int, str]) -> bool:
        return bool(_SETTING.match(row[1]) or _RULE.match(row[1]))

    wrapper = _WRAPPER.match(text)  # the whole file in a code block, as pasted from a chat
    rows = list(_prose_lines(text, wrapper.end() if wrapper else front.end))
    if front.named(*STATE_KEYS):
        # Only what touches the front matter: a line under its fence, or a second block.
        touching = re.compile(r"[^\r\n]*(?:\s+---|(?:\r\n|\r|\n)\S)").match(text, front.end)
        yield from takewhile(is_setting, rows) if touching else ()
        return
    for settings, group in groupby(rows, is_setting):
        block = list(group)
        between_rules = sum(bool(_RULE.match(line)) for _, line in block) > 1
        # Indented under prose, it is a code block, as in a README that shows a task.
        quoted = block[0] != rows[0] and all(line.startswith(("    ", "\t")) for _, line in block)
        if quoted:
            continue
        if settings and (between_rules or any(_STATE_LINE.match(line) for _, line in block)):
            yield from block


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
