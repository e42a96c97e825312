"""Evidence as strings and as objects."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any

from gptodo_proof.model.evidence import PROJECT_KINDS, SHELL_KINDS, Evidence, Kind

_LABELLED = re.compile(r"([A-Za-z]+) *(?::(.*))?", re.DOTALL)
_LABELS = {kind.value: kind for kind in Kind if kind is not Kind.NOTE} | {"test": Kind.TESTS}
_EXIT = re.compile(r"(?<=\s)\(exit(?: code)?[ :=]{1,3}(\d{1,3})\)\Z", re.IGNORECASE)
_QUOTED = r"""(?P<text>".*"|'.*'|“.*”|`.*`)"""
_HTTP = re.compile(
    r"(?:(?P<method>[A-Za-z]+) +)?(?P<url>(?:https?://|/)\S*)(?: +returns +(?P<status>\d{3}))?"
    rf"(?: +(?:with|containing) +{_QUOTED})?",
    re.DOTALL,
)
_FILECHECK = re.compile(r"(?P<path>.{1,4096}?) contains (?P<text>.*)", re.DOTALL)


def parse_evidence(item: str | Mapping[str, Any]) -> Evidence:
    """Read one item of a packet. An object must have passed the packet schema.

    A known label with a malformed rest keeps its kind, so that it is refused and not ignored.
    """
    if not isinstance(item, str):
        return _from_object(item)
    labelled = _LABELLED.fullmatch(item.strip())
    if labelled:
        label, rest = labelled.groups()
        kind = _LABELS.get(label.lower())
        if kind and (rest is not None or kind in PROJECT_KINDS):  # `tests` needs no colon
            return _from_label(kind, (rest or "").strip())
    return Evidence(Kind.NOTE, text=item)


def _from_object(item: Mapping[str, Any]) -> Evidence:
    fields = {key: value for key, value in item.items() if key != "type"}
    for key in fields.keys() & {"exit_code", "status"}:
        fields[key] = int(fields[key])  # the schema takes 200.0 for an integer
    return Evidence(Kind(item["type"]), **fields)


def _from_label(kind: Kind, rest: str) -> Evidence:
    if kind in SHELL_KINDS:
        return _shell(kind, rest)
    if kind is Kind.HTTP:
        return _http(rest)
    parts = _FILECHECK.fullmatch(rest) if kind is Kind.FILECHECK else None
    if parts:
        return Evidence(kind, path=_unquoted(parts["path"]), text=_unquoted(parts["text"]))
    return Evidence(kind, path=_unquoted(rest))


def _shell(kind: Kind, rest: str) -> Evidence:
    expected = _EXIT.search(rest)
    if expected is None:
        return Evidence(kind, _unticked(rest))
    command = rest[: expected.start()].rstrip()
    return Evidence(kind, _unticked(command), exit_code=int(expected[1]))


def _http(rest: str) -> Evidence:
    parts = _HTTP.fullmatch(rest)
    if parts is None:
        return Evidence(Kind.HTTP, text=rest)
    return Evidence(
        Kind.HTTP,
        method=(parts["method"] or "GET").upper(),
        url=parts["url"],
        status=int(parts["status"] or 200),
        text=_unquoted(parts["text"] or ""),
    )


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] + text[-1] in ('""', "''", "“”", "``") else text


def _unticked(command: str) -> str:
    # Markdown habit. A shell would run the command's output as a command.
    whole = command.count("`") == 2 and command[0] == command[-1] == "`"
    return command[1:-1] if whole else command


def spell(evidence: Evidence) -> str:
    """The string form. It has no place for `cwd`, `timeout` or `sha256`."""
    kind = evidence.kind
    if kind is Kind.NOTE:
        return evidence.text
    if kind is Kind.ARTIFACT:
        return f"artifact: {evidence.path}"
    if kind is Kind.FILECHECK:
        return f'filecheck: {evidence.path} contains "{evidence.text}"'
    if kind is Kind.HTTP:
        body = f' with "{evidence.text}"' if evidence.text else ""
        return f"http: {evidence.method} {evidence.url} returns {evidence.status}{body}"
    expected = f" (exit {evidence.exit_code})" if kind is Kind.COMMAND or evidence.exit_code else ""
    return f"{kind}: {evidence.command}{expected}" if evidence.command else str(kind)


def evidence_to_json(evidence: Evidence) -> str | dict[str, Any]:
    """The string where it says everything, else the object."""
    if parse_evidence(spell(evidence)) == evidence:
        return spell(evidence)
    document = {"type": evidence.kind.value}
    for field in dataclasses.fields(evidence):
        value = getattr(evidence, field.name)
        if field.name != "kind" and value != field.default:
            document[field.name] = value
    return document
