"""Edits to a task file that change the bytes they must, and no others."""

import json
import re
from collections.abc import Sequence

import yaml

from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.task import PACKET_CHECK
from gptodo_proof.text.encoding import Decoded, decode, line_of
from gptodo_proof.trackers.front_matter import Field, key_name, normalised, read_front_matter
from gptodo_proof.trackers.table import STATE_KEYS
from gptodo_proof.trackers.task_file import CHECK_KEYS, LABEL, items, parse_task
from gptodo_proof.trackers.tracker import Tracker


def with_state(path: str, data: bytes, state: str) -> bytes:
    """Set the state, in the file's own spelling: `state: done`, `status: 'Done'`."""
    decoded = _editable(path, data)
    text = decoded.text
    present = _fields(text, *STATE_KEYS)
    if not present:
        text = _with_line(text, f"state: {state}")
    # From the end, so that the offsets of a repeated key still hold.
    for field in reversed([field for field in present if field.key == present[0].key]):
        _, start, end = _value(text, field)
        old = text[start:end]
        quote = old[0] if old.startswith(("'", '"')) else ""
        word = old.strip("'\"")
        spelt = state.upper() if word.isupper() else state.title() if word[:1].isupper() else state
        text = _replaced(text, start, end, f"{quote}{spelt}{quote}")
    edited = decoded.encode(text)
    if not parse_task(path, edited).is_done((state.casefold(),)):
        raise FormatError(f"{path}: cannot set the state safely; set it to {state} by hand")
    return edited


def with_checks(path: str, data: bytes, checks: Sequence[str], tracker: Tracker) -> bytes:
    """Add those of `checks` that the task lacks, in the form that its tracker keeps."""
    decoded, before = _editable(path, data), parse_task(path, data)
    text = decoded.text
    for check in dict.fromkeys(checks):
        if check in before.checks:
            continue
        if tracker.OPTS_IN_BY_LABEL:
            label = LABEL if check == PACKET_CHECK else f"{LABEL}:{check}"
            text = _with_item(text, [tracker.LABEL_KEY], label)
        else:
            text = _with_item(text, CHECK_KEYS, check)
    edited = decoded.encode(text)
    after = parse_task(path, edited)
    if after.problem or set(after.checks) != {*before.checks, *checks}:
        raise FormatError(after.problem or f"{path}: cannot add the checks safely; do it by hand")
    return edited


def _editable(path: str, data: bytes) -> Decoded:
    decoded = decode(data)
    if decoded.encode(decoded.text) != data:
        raise FormatError(f"{path}: is not valid {decoded.encoding}; save it again as UTF-8")
    if (front := read_front_matter(decoded.text)) and front.flaw:
        raise FormatError(f"{path}:{line_of(decoded.text, front.start)}: {front.flaw}")
    return decoded


def _fields(text: str, *keys: str) -> list[Field]:
    front = read_front_matter(text)
    return front.named(*keys) if front else []


def _with_item(text: str, keys: Sequence[str], item: str) -> str:
    field = next(iter(_fields(text, *keys)), None)
    if field is None:
        return _with_line(text, f"{keys[0]}: [{_scalar(item)}]")
    node, start, end = _value(text, field)
    if isinstance(node, yaml.SequenceNode) and node.value:
        last = field.start + node.value[-1].end_mark.index
        if node.flow_style:
            return f"{text[:last]}, {_scalar(item)}{text[last:]}"
        return _with_block_item(text, start, last, item)
    if node is None and (dash := re.compile(r"[^\r\n]*[\r\n]\s*-").match(text, end, field.end)):
        *_, last_item = re.compile(r"[\r\n][ \t]*[^\s#]").finditer(text, field.start, field.end)
        return _with_block_item(text, dash.end() - 1, last_item.end(), item)
    listed = ", ".join(map(_scalar, [*items(field.value), item]))
    return _replaced(text, start, end, f"[{listed}]")


def _with_block_item(text: str, first_dash: int, end: int, item: str) -> str:
    line_start = max(text.rfind("\n", 0, first_dash), text.rfind("\r", 0, first_dash)) + 1
    indent = text[line_start:first_dash]
    last = len(text[:end].rstrip())
    last += len(re.split(r"[\r\n]", text[last:], maxsplit=1)[0])
    return f"{text[:last]}{_newline(text)}{indent}- {_scalar(item)}{text[last:]}"


def _with_line(text: str, line: str) -> str:
    front, newline = read_front_matter(text), _newline(text)
    if front is None:
        return newline.join(["---", line, "---", text])
    indent = re.search(r"[\r\n]( *)[^\s#]", text[front.start : front.end])
    return f"{text[: front.end]}{indent[1] if indent else ''}{line}{newline}{text[front.end :]}"


def _value(text: str, field: Field) -> tuple[yaml.Node | None, int, int]:
    """A field's value and its place. Where YAML cannot say, that is the rest of the key's line."""
    lines = normalised(text[field.start : field.end])
    try:
        mapping = yaml.compose(lines, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        mapping = None
    for key, node in mapping.value if isinstance(mapping, yaml.MappingNode) else ():
        if key_name(key.value) == field.key:
            end = max(node.start_mark.index, len(lines[: node.end_mark.index].rstrip()))
            return node, field.start + node.start_mark.index, field.start + end
    rest = re.search(r":[ \t]*([^\r\n#]*)", lines)
    start = field.start + (rest.start(1) if rest else 0)
    return None, start, start + len(rest[1].rstrip() if rest else "")


def _replaced(text: str, start: int, end: int, value: str) -> str:
    space = " " if text[start - 1] == ":" else ""
    return f"{text[:start]}{space}{value}{text[end:]}"


def _scalar(item: str) -> str:
    bare = re.fullmatch(r"[A-Za-z][\w-]*(?::[\w-]+)?", item, re.ASCII)
    return item if bare else json.dumps(item, ensure_ascii=False)


def _newline(text: str) -> str:
    found = re.search(r"\r\n|\n|\r", text)
    return found[0] if found else "\n"
