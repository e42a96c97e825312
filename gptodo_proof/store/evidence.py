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
        fields = {key: value for key, value in item.items() if key != "type"}
        fields |= {key: int(item[key]) for key in ("exit_code", "status") if key in item}  # 200.0
        return Evidence(Kind(item["type"]), **fields)
    labelled = _LABELLED.fullmatch(item.strip())
    kind = _LABELS.get(labelled[1].lower()) if labelled else None
    if labelled is None or kind is None or (labelled[2] is None and kind not in PROJECT_KINDS):
        return Evidence(Kind.NOTE, text=item)
    rest = (labelled[2] or "").strip()
    if kind in SHELL_KINDS:
        expected = _EXIT.search(rest)
        command = rest[: expected.start()].rstrip() if expected else rest
        return Evidence(kind, _unticked(command), exit_code=int(expected[1]) if expected else 0)
    if kind is Kind.HTTP:
        return _http(rest)
    if kind is Kind.FILECHECK and (parts := _FILECHECK.fullmatch(rest)):
        return Evidence(kind, path=_unquoted(parts["path"]), text=_unquoted(parts["text"]))
    return Evidence(kind, path=_unquoted(rest))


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
    return {"type": evidence.kind.value} | {
        field.name: value
        for field in dataclasses.fields(evidence)[1:]
        if (value := getattr(evidence, field.name)) != field.default
    }
