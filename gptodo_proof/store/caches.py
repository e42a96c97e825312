"""What is kept under the git directory to save time. Deleting it changes no verdict."""

import contextlib
import dataclasses
import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from pathlib import Path

from gptodo_proof.model.errors import GateError
from gptodo_proof.model.evidence import Outcome
from gptodo_proof.store.receipts import outcome_to_json, parse_outcome
from gptodo_proof.system.files import write_atomic
from gptodo_proof.system.trees import Tree

_INDEX_VERSION = 3
_WORTH_CACHING = 20
_BATCH = 500


def names_by_path(
    tree: Tree, kind: str, stamps: dict[str, str], read_names: Callable[[str, bytes], list[str]]
) -> dict[str, list[str]]:
    """`read_names` of each file in `stamps`, which comes from `tree.find`."""
    cache = tree.repo.local_state / f"index-{_INDEX_VERSION}-{kind}-{type(tree).__name__}.json"
    try:
        noted, names = json.loads(cache.read_bytes())
        if noted == stamps and len(names) == len(stamps):
            return dict(names)
        for path, _ in noted.items() - stamps.items():
            del names[path]
        unknown = stamps.keys() - names.keys()
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        names, unknown = {}, set(stamps)
    names |= {path: read_names(path, data) for path, data in contents(tree, unknown)}
    if len(unknown) >= _WORTH_CACHING and not tree.read_only:
        sure = {path: found for path, found in names.items() if stamps[path]}
        with contextlib.suppress(GateError):  # a read-only git directory only costs time
            write_atomic(cache, json.dumps([{path: stamps[path] for path in sure}, sure]))
    return dict(names)


def contents(tree: Tree, paths: Iterable[str]) -> Iterable[tuple[str, bytes]]:
    """Read many files without holding them all."""
    remaining = iter(paths)
    while batch := list(islice(remaining, _BATCH)):
        yield from tree.read_all(batch).items()


_RUNS_VERSION = 1
_KEPT_RUNS = 500


def cache_key(*parts: object) -> str:
    return hashlib.sha256(ascii((_RUNS_VERSION, *parts)).encode()).hexdigest()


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
            if len(files) > _KEPT_RUNS:
                for old in sorted(files, key=lambda file: file.stat().st_mtime)[: _KEPT_RUNS // 2]:
                    old.unlink()

    def drop(self, key: str) -> None:
        with contextlib.suppress(OSError):
            (self.folder / key).unlink()
