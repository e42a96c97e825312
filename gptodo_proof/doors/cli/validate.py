import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from gptodo_proof.doors.cli.options import AsJson, Root
from gptodo_proof.doors.output import print_json, say
from gptodo_proof.formats.config import parse_policy
from gptodo_proof.formats.json_document import parse_json
from gptodo_proof.formats.manifest import PACKET_KEYS, links, manifest_violations
from gptodo_proof.formats.schemas import Violation, violations
from gptodo_proof.model.errors import FormatError
from gptodo_proof.store.layout import DRAFT_SUFFIX, MANIFEST_SUFFIX
from gptodo_proof.system.redaction import mask


def command(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="- is stdin.")],
    root: Root = None,
    as_json: AsJson = False,
) -> int:
    """Check packets, manifests and our other files against their schemas. Runs nothing.

    Example: `gptodo-proof validate state/worker-results/*/*.json`
    """
    faults = {name: [mask(fault) for fault in _faults(name, _read(name, root))] for name in files}
    exit_code = int(any(faults.values()))
    if as_json:
        rows = [
            {"path": name, "valid": not found, "errors": found} for name, found in faults.items()
        ]
        print_json({"overall": "fail" if exit_code else "pass", "exit": exit_code, "files": rows})
    else:
        say(
            "\n".join(
                line for name, found in faults.items() for line in found or [f"{name}: valid"]
            )
        )
    return exit_code


def _read(name: str, root: Path | None) -> bytes:
    if name == "-":
        return sys.stdin.buffer.read()
    return (root / name if root and not Path(name).exists() else Path(name)).read_bytes()


def _faults(name: str, data: bytes) -> list[str]:
    try:
        if name.endswith(".toml"):
            parse_policy(data, name)
            return []
        document = parse_json(name, data)
    except FormatError as error:
        return str(error).splitlines()
    schema = _schema_of(name, document)
    found = manifest_violations(document) if schema == "manifest" else violations(schema, document)
    if schema == "manifest" and not links(name, data):
        found.append(Violation(("task_id",), "is missing, as are `task.id` and `work_item_id`"))
    return [violation.at(name) for violation in found]


def _schema_of(name: str, document: dict[str, Any]) -> str:
    if name.endswith((MANIFEST_SUFFIX, DRAFT_SUFFIX)) or document.keys() & PACKET_KEYS:
        return "manifest"
    if "overall" in document:
        return "receipt"
    return "acceptance" if "finding_id" in document else "packet"
