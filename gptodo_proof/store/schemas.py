"""Validation against the JSON Schemas that ship in `schemas/`."""

import contextlib
import difflib
import functools
import hashlib
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from gptodo_proof.model.errors import FormatError, GateError
from gptodo_proof.system.files import shipped, write_atomic
from gptodo_proof.system.git import Repo

if TYPE_CHECKING:
    from jsonschema import ValidationError

_MOST_UNKNOWN_KEYS = 20
# Loading the validator is slow, so the digests of documents that passed are noted under .git.
_VETTED_FILE = "vetted"
_KEPT_DIGESTS = 200
_RULES_VERSION = b"1"  # of the rules that lie outside the schemas


class Violation(NamedTuple):
    field: tuple[str | int, ...]
    message: str
    blank: bool = False  # missing or empty, as opposed to malformed

    def at(self, place: str) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.field)
        field = "".join(steps).lstrip(".")
        return f"{place}: {field}: {self.message}" if field else f"{place}: {self.message}"


@functools.cache
def schema_source(name: str) -> bytes:
    return shipped(f"schemas/{name}.schema.json").read_bytes()


def load_schema(name: str) -> Any:
    return json.loads(schema_source(name))


@functools.cache
def _validator(name: str) -> Any:
    from jsonschema import Draft202012Validator
    from referencing import Registry, Resource

    # A registry of our own: the default one would fetch a remote $ref.
    registry = Resource.from_contents(load_schema("packet")) @ Registry()
    return Draft202012Validator(load_schema(name), registry=registry)


def violations(name: str, document: object) -> list[Violation]:
    errors = _validator(name).iter_errors(document)
    return list(dict.fromkeys(violation for error in errors for violation in _explain(error)))


def require_valid(name: str, document: object, place: str) -> None:
    found = violations(name, document)
    if found:
        raise FormatError("\n".join(violation.at(place) for violation in found))


def _explain(error: "ValidationError") -> Iterator[Violation]:
    field = tuple(error.absolute_path)
    schema: Any = error.schema
    value: Any = error.instance
    if error.validator == "required":
        for key in schema["required"]:
            if key not in value:
                yield Violation((*field, key), "is missing", blank=True)
    elif error.validator == "additionalProperties":
        known = list(schema["properties"])
        for key in sorted(value.keys() - known)[:_MOST_UNKNOWN_KEYS]:
            yield Violation((*field, key), f"unknown key; {_hint(key, known)}")
    elif error.validator in ("minItems", "minLength") or error.validator_value == r"\S":
        yield Violation(field, "is empty", blank=True)
    else:
        yield Violation(field, _message(error))


def _hint(key: str, known: list[str]) -> str:
    near = difflib.get_close_matches(key, known, n=1)
    return f"did you mean {near[0]}?" if near else f"use {', '.join(known)}"


def _message(error: "ValidationError") -> str:
    """A short message, since the validator's own quote the whole value."""
    if error.validator == "maxItems":
        return f"has more than {error.validator_value} items"
    if error.validator == "not":
        return "holds a NUL character"
    message = error.message
    return message if len(message) < 200 else f"{message[:60]}…{message[-100:]}"


def is_vetted(repo: Repo, schema: str, data: bytes) -> bool:
    return _digest(schema, data) in _digests(repo)


def note_vetted(repo: Repo, schema: str, data: bytes) -> None:
    with contextlib.suppress(GateError):  # a read-only git directory only costs time
        kept = [*_digests(repo), _digest(schema, data)][-_KEPT_DIGESTS:]
        write_atomic(repo.local_state / _VETTED_FILE, b"\n".join(kept))


def _digests(repo: Repo) -> list[bytes]:
    try:
        return (repo.local_state / _VETTED_FILE).read_bytes().split()
    except OSError:
        return []


def _digest(schema: str, data: bytes) -> bytes:
    rules = (_RULES_VERSION, schema_source(schema), schema_source("packet"))
    return hashlib.sha256(b"\0".join([*rules, data])).hexdigest().encode()
