"""Outcomes kept under the git directory, so that the same run is not paid for twice."""

import contextlib
import dataclasses
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from gptodo_proof.formats.receipt import outcome_to_json, parse_outcome
from gptodo_proof.model.errors import GateError
from gptodo_proof.model.evidence import Outcome
from gptodo_proof.system.files import write_atomic

_VERSION = 1
_KEPT = 500


def cache_key(*parts: object) -> str:
    return hashlib.sha256(ascii((_VERSION, *parts)).encode()).hexdigest()


@dataclasses.dataclass(frozen=True)
class RunCache:
    """Never needed for a right answer, so a damaged or unwritable cache is an empty one."""

    folder: Path

    def load(self, key: str) -> dict[str, Outcome]:
        try:
            rows = json.loads((self.folder / key).read_bytes())
            return {name: parse_outcome({**row, "reused": True}) for name, row in rows.items()}
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return {}

    def save(self, key: str, outcomes: Mapping[str, Outcome]) -> None:
        rows = {name: outcome_to_json(outcome) for name, outcome in outcomes.items()}
        with contextlib.suppress(GateError, OSError):
            write_atomic(self.folder / key, json.dumps(rows))
            files = list(self.folder.iterdir())
            if len(files) > _KEPT:
                for old in sorted(files, key=lambda file: file.stat().st_mtime)[: _KEPT // 2]:
                    old.unlink()

    def drop(self, key: str) -> None:
        with contextlib.suppress(OSError):
            (self.folder / key).unlink()
