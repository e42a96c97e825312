"""Adding to and removing from valid JSON text, leaving every other character as it is."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

Place = Sequence[str | int]  # keys and indexes, from the top
_SPACE = " \t\r\n"
_FILLER = re.compile(r"[ \t\r\n,:]*")
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    name: str | int
    start: int  # of the key, if it has one
    value: int
    end: int


def text_at(text: str, place: Place) -> str:
    item = _find(text, place)
    return text[item.value : item.end]


def replaced(text: str, place: Place, spelt: str) -> str:
    item = _find(text, place)
    return text[: item.value] + spelt + text[item.end :]


def appended(text: str, place: Place, value: object, key: str | None = None) -> str:
    """With `value` at the end of the array at `place`, or under `key` in the object there."""
    container = _find(text, place)
    items = _items(text, container)
    newline = "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := re.search(r"\n([ \t]+)\S", text)) else "  "
    outer = newline + step * len(place)
    if items:
        before = text[: items[-1].start]
        lead = before[len(before.rstrip(_SPACE)) :]
    else:
        lead = outer + step if not place or "\n" in text.strip() else ""
    spelt = json.dumps(value, indent=step if "\n" in lead else None)
    spelt = spelt.replace("\n", newline + lead.rpartition("\n")[2])
    addition = lead + (spelt if key is None else f"{json.dumps(key)}: {spelt}")
    if items:
        return f"{text[: items[-1].end]},{addition}{text[items[-1].end :]}"
    closing = (outer if lead else "") + text[container.end - 1 :]
    return text[: container.value + 1] + addition + closing


def removed(text: str, place: Place) -> str:
    container, item = _find(text, place[:-1]), _find(text, place)
    items = _items(text, container)
    index = items.index(item)
    if len(items) == 1:
        return text[: container.value + 1] + text[container.end - 1 :]
    if index == 0:
        return text[: item.start] + text[items[1].start :]
    return text[: items[index - 1].end] + text[item.end :]


def _find(text: str, place: Place) -> _Item:
    start = _next_token(text, 0)
    item = _Item("", start, start, len(text.rstrip(_SPACE)))
    for name in place:
        item = {child.name: child for child in _items(text, item)}[name]
    return item


def _items(text: str, container: _Item) -> list[_Item]:
    items: list[_Item] = []
    end = container.value + 1
    while (start := _next_token(text, end)) < container.end - 1:
        name, value = len(items), start
        if text[container.value] == "{":
            name, end = _DECODER.raw_decode(text, start)
            value = _next_token(text, end)
        _, end = _DECODER.raw_decode(text, value)
        items.append(_Item(name, start, value, end))
    return items


def _next_token(text: str, position: int) -> int:
    filler = _FILLER.match(text, position)
    return filler.end() if filler else position
