"""Masks secrets on the way out: a task or a receipt may have been written by hand."""

import dataclasses
from typing import Any, TypeVar

from gptodo_proof.model.findings import Finding
from gptodo_proof.report.plain import plain
from gptodo_proof.system.redaction import mask

T = TypeVar("T")


def masked(value: T) -> T:
    """A model object, or a JSON document, without secrets. Call it before cutting any text."""
    texts: list[str] = []
    _collect(value, texts)
    whole = "\n".join(texts)
    # One search of everything is far cheaper than one for each field, and rarely finds anything.
    return value if _masked_text(whole) == whole else _rebuilt(value)


def _masked_text(text: str) -> str:
    text = mask(text)
    if "\x1b" not in text:
        return text
    shown = plain(text)  # taking out a colour code can join the halves of a secret
    return hidden if (hidden := mask(shown)) != shown else text


def _collect(value: Any, texts: list[str]) -> None:
    if isinstance(value, str):
        texts.append(value)
    elif isinstance(value, tuple | list):
        for item in value:
            _collect(item, texts)
    elif isinstance(value, dict):
        _collect((*value, *value.values()), texts)
    elif hasattr(value, "__dataclass_fields__"):
        _collect(tuple(vars(value).values()), texts)


def _rebuilt(value: Any) -> Any:
    if type(value) is str:
        return _masked_text(value) if value else value
    if isinstance(value, tuple | list):
        return type(value)(map(_rebuilt, value))
    if isinstance(value, Finding):  # its id comes from its subject, and must not change
        value = dataclasses.replace(value, kept_id=value.id)
    if isinstance(value, dict):
        return {_rebuilt(key): _rebuilt(item) for key, item in value.items()}
    if hasattr(value, "__dataclass_fields__"):
        return dataclasses.replace(value, **_rebuilt(vars(value)))
    return value
