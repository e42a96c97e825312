"""TOML, JSON and INI files as flat tables, so that some of their keys can be swapped."""

import configparser
import io
import json
import re
import tomllib
from typing import Any

KeyPath = tuple[str, ...]
FlatTable = dict[KeyPath, Any]  # a list, or an empty table, is one value

_STRING = r'("(?:[^"\\]|\\.)*+")'


def read_settings(name: str, text: str) -> FlatTable:
    """An empty table if the text is malformed."""
    try:
        return _flattened(_parsed(name, text.removeprefix("\ufeff")))
    except (ValueError, RecursionError, configparser.Error):
        return {}


def write_settings(name: str, table: FlatTable, *, like: str) -> str:
    """The text of a file that holds `table`. JSON is indented as `like` is."""
    nested = _nested(table)
    if name.endswith(".toml"):
        import tomlkit  # slow to load, and seldom needed

        return tomlkit.dumps(nested)
    if name.endswith(".json"):
        indent = re.search(r'(?m)^[ \t]+(?=")', like)
        return json.dumps(nested, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    parser = _ini_parser()
    parser.read_dict(nested)
    text = io.StringIO()
    parser.write(text)
    return text.getvalue()


def _parsed(name: str, text: str) -> object:
    if name.endswith(".toml"):
        return tomllib.loads(text)
    if name.endswith(".json"):  # tsconfig.json allows comments and trailing commas
        text = re.sub(rf"(?s){_STRING}|//[^\n]*|/\*.*?\*/", r"\1", text)
        return json.loads(re.sub(rf"{_STRING}|,(?=\s*[\]}}])", r"\1", text))
    parser = _ini_parser()
    parser.read_string(text)
    return {section: dict(parser[section]) for section in parser.sections()}


def _ini_parser() -> configparser.RawConfigParser:
    parser = configparser.RawConfigParser(strict=False, allow_no_value=True, default_section="\0")
    parser.optionxform = str  # type: ignore[assignment,method-assign]  # keeps the keys' case
    return parser


def _flattened(table: object, prefix: KeyPath = ()) -> FlatTable:
    if not isinstance(table, dict):
        return {}
    flat: FlatTable = {}
    for key, value in table.items():
        flat |= _flattened(value, (*prefix, key)) or {(*prefix, key): value}
    return flat


def _nested(flat: FlatTable) -> dict[str, Any]:
    root: dict[str, Any] = {}
    for path, value in flat.items():
        table = root
        for key in path[:-1]:
            if not isinstance(table.get(key), dict):
                table[key] = {}
            table = table[key]
        table.setdefault(path[-1], {} if value == {} else value)
    return root
