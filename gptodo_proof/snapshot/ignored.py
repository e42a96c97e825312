"""What the user's checkout has beyond the snapshot, and the part of it that is carried over."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from gptodo_proof.model.errors import GateError
from gptodo_proof.snapshot.pyproject import version_files
from gptodo_proof.snapshot.relocation import Relocation, is_free, link
from gptodo_proof.system.git import git_elsewhere, join_nul, split_nul
from gptodo_proof.system.listing import Listing

_GENERATED = ("_version.py", ".env", ".env.local", ".env.test", ".python-version")
_NEVER_CARRIED = (".git", "node_modules", "__pycache__")


def is_venv(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg")  # noqa: PTH113 (Path raises where unreadable)


def left_behind(origin: Path, root: Path, folder: str = "") -> list[str]:
    """The topmost files and folders of `origin` that `root` lacks."""
    ours = {entry.name: entry for entry in _entries(root / folder)}
    absent = []
    for entry in _entries(origin / folder):
        if entry.name not in ours:
            absent.append(folder + entry.name)
        elif _is_searched(entry) and ours[entry.name].is_dir(follow_symlinks=False):
            absent += left_behind(origin, root, f"{folder}{entry.name}/")
    return absent


def descend(origin: Path, paths: Iterable[str]) -> Iterator[str]:
    """These paths and all below them, level by level, without environments and caches."""
    level = list(paths)
    while level:
        deeper = []
        for path in level:
            place = origin / path
            if place.name not in _NEVER_CARRIED and not is_venv(place):
                yield path
                if not place.is_symlink():
                    deeper += [f"{path}/{entry.name}" for entry in _entries(place)]
        level = deeper


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _is_searched(entry: os.DirEntry[str]) -> bool:
    is_folder = entry.is_dir(follow_symlinks=False)
    return is_folder and entry.name not in _NEVER_CARRIED and not is_venv(Path(entry))


def only_ignored(origin: Path, paths: Iterable[str]) -> list[str]:
    """Those of `paths` that git ignores, each by the rules of the submodule that holds it."""
    by_repository = defaultdict(list)
    for path in map(Path, paths):
        holder = next((p for p in path.parents if (origin / p / ".git").exists()), Path())
        by_repository[holder].append(f"./{path.relative_to(holder)}")
    found = []
    for holder, asked in by_repository.items():
        command = ("check-ignore", "-z", "--stdin")
        answer = git_elsewhere(origin / holder, *command, stdin=join_nul(asked), ok=(0, 1, 128))
        found += [str(holder / path) for path in split_nul(answer)]
    return sorted(found)


def carry(
    relocation: Relocation, absent: list[str], listing: Listing, patterns: tuple[str, ...]
) -> None:
    """Copy well-known generated files, and the ignored files that match `patterns`."""
    origin = relocation.origin
    wanted = {path for path in absent if path.rpartition("/")[2] in _GENERATED}
    wanted |= version_files(relocation.root, listing)
    if patterns:
        wanted |= _matching(patterns, descend(origin, absent))
    # A file that is merely unstaged must stay out, or its absence from the commit goes unseen.
    chosen = only_ignored(origin, wanted)
    chosen += descend(origin, (path for path in absent if path.endswith(".egg-info")))
    for path in chosen:
        original, copy = origin / path, relocation.root / path
        if original.is_symlink():
            link(copy, relocation.moved(original) or original.resolve())
        elif original.is_file() and is_free(copy):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(original, copy)


def _matching(patterns: tuple[str, ...], paths: Iterable[str]) -> set[str]:
    import pathspec  # slow to load

    try:
        return set(filter(pathspec.GitIgnoreSpec.from_lines(patterns).match_file, paths))
    except ValueError as error:
        raise GateError(f"[snapshot] carry holds a bad pattern: {error}") from error
