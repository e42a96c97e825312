"""Reading a project's manifests and settings. What cannot be read counts as empty."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

_LARGEST_MANIFEST = 4 << 20


def has(folder: Path, *patterns: str) -> bool:
    return any(next(folder.glob(pattern), None) for pattern in patterns)


def nearest(folder: Path, *names: str) -> str:
    """The relative path of one of `names`, here or in a parent inside the same repository."""
    for up in range(_depth_in_repository(folder) + 1):
        for name in names:
            path = "../" * up + name
            if os.access(folder / path, os.F_OK):
                return path
    return ""


def _depth_in_repository(folder: Path) -> int:
    for depth, parent in enumerate([folder, *folder.parents]):
        if os.path.lexists(parent / ".git"):
            return depth
    return 0


def read_text(file: Path) -> str:
    try:
        if not file.is_file():  # opening a FIFO would block
            return ""
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            return stream.read(_LARGEST_MANIFEST)
    except OSError:
        return ""


def _parse_toml(text: str) -> Any:
    import tomllib  # slow to load, and most checks never need it

    return tomllib.loads(text)


def read_table(file: Path, *keys: str) -> dict[str, Any]:
    """The mapping under `keys` in a JSON or TOML file."""
    parse = json.loads if file.suffix == ".json" else _parse_toml
    try:
        table = _value_under(parse(read_text(file)), keys)
    except (ValueError, RecursionError):
        return {}
    return table if isinstance(table, dict) else {}


def read_strings(file: Path, dotted_keys: tuple[str, ...]) -> Iterator[str]:
    """The text under each of these keys, such as `project.name`, where the file has one."""
    document = read_table(file)
    for dotted in dotted_keys:
        value = _value_under(document, dotted.split("."))
        if isinstance(value, str):
            yield value


def _value_under(value: object, keys: Iterable[str]) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
