"""Which file names which task, remembered so that 10,000 files are not read on every run."""

import contextlib
import json
from collections.abc import Callable, Iterable
from itertools import islice

from gptodo_proof.model.errors import GateError
from gptodo_proof.system.files import write_atomic
from gptodo_proof.system.trees import Tree

_VERSION = 2
_WORTH_CACHING = 20
_BATCH = 500


def names_by_path(
    tree: Tree, kind: str, stamps: dict[str, str], read_names: Callable[[str, bytes], list[str]]
) -> dict[str, list[str]]:
    """`read_names` of each file in `stamps`, which comes from `tree.find`."""
    cache = tree.repo.local_state / f"index-{_VERSION}-{kind}-{type(tree).__name__}.json"
    try:
        known = dict(json.loads(cache.read_bytes()))
        names = {
            path: row[1:]
            for path, stamp in stamps.items()
            if stamp and (row := known.get(path)) and row[0] == stamp
        }
    except (OSError, ValueError, TypeError, KeyError):
        names = {}
    unknown = [path for path in stamps if path not in names]
    names |= {path: read_names(path, data) for path, data in contents(tree, unknown)}
    if len(unknown) >= _WORTH_CACHING and not tree.read_only:
        rows = {path: [stamps[path], *found] for path, found in names.items()}
        with contextlib.suppress(GateError):  # a read-only git directory only costs time
            write_atomic(cache, json.dumps(rows))
    return names


def contents(tree: Tree, paths: Iterable[str]) -> Iterable[tuple[str, bytes]]:
    """Read many files without holding them all."""
    remaining = iter(paths)
    while batch := list(islice(remaining, _BATCH)):
        yield from tree.read_all(batch).items()
