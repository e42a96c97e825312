"""What is kept under the git directory to save time. Deleting it changes no verdict."""

import contextlib
import json
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

from gptodo_proof.model.errors import GateError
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
    names = _still_valid(cache, stamps)
    unknown = stamps.keys() - names.keys()
    names |= {path: read_names(path, data) for path, data in contents(tree, unknown)}
    if len(unknown) >= _WORTH_CACHING and not tree.read_only:
        sure = {path: found for path, found in names.items() if stamps[path]}
        with contextlib.suppress(GateError):  # a read-only git directory only costs time
            write_atomic(cache, json.dumps([{path: stamps[path] for path in sure}, sure]))
    return names


def _still_valid(cache: Path, stamps: dict[str, str]) -> dict[str, list[str]]:
    """The cached names of the files whose stamps have not changed. A damaged cache has none."""
    try:
        noted, names = json.loads(cache.read_bytes())
        if noted != stamps:
            for path, _ in noted.items() - stamps.items():
                del names[path]
        return dict(names)
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return {}


def contents(tree: Tree, paths: Iterable[str]) -> Iterable[tuple[str, bytes]]:
    """Read many files without holding them all."""
    remaining = iter(paths)
    while batch := list(islice(remaining, _BATCH)):
        yield from tree.read_all(batch).items()
