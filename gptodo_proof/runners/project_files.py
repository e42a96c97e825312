"""Reading a project's manifests for detection. What cannot be read counts as empty."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any

_LARGEST_MANIFEST = 4 << 20

# A recipe that never ends, or that repairs what it should only judge.
WATCHES_OR_REWRITES = re.compile(
    r"(?<!\S)--(?:watch(?:All)?|fix|write|apply(?:-unsafe)?|update-?[sS]napshots?)"
    r"(?![\w-]|[= ]false)"
    r"|\b(?:(?:tsc|mocha|vitest|prettier|gofmt|rollup|webpack)\b[^&|;\n]{0,200} -w"
    r"|(?:jest|vitest)\b[^&|;\n]{0,200} -u|(?:vitest|cargo) watch|cypress open|nodemon)(?![\w-])"
    r"|\b(?:ruff format|cargo fmt|black|isort)(?!\S)(?![^&|;\n]{0,200}--(?:check|diff))"
)


def has(folder: Path, *patterns: str) -> bool:
    return any(next(folder.glob(pattern), None) for pattern in patterns)


def nearest(folder: Path, *names: str) -> str:
    """The relative path of one of `names`, here or in a parent inside the same repository."""
    places = [folder, *folder.parents]
    top = next((n for n, place in enumerate(places) if os.path.lexists(place / ".git")), 0)
    candidates = ("../" * up + name for up in range(top + 1) for name in names)
    return next((path for path in candidates if os.access(folder / path, os.F_OK)), "")


def read_text(file: Path) -> str:
    try:
        if not file.is_file():  # opening a FIFO would block
            return ""
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            return stream.read(_LARGEST_MANIFEST)
    except OSError:
        return ""


def read_table(file: Path, *keys: str) -> dict[str, Any]:
    """The mapping under `keys` in a JSON or TOML file."""
    try:
        table = (json.loads if file.suffix == ".json" else tomllib.loads)(read_text(file))
    except (ValueError, RecursionError):
        return {}
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}
