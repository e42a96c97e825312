"""The files of the user's checkout that a snapshot lacks.

Some are carried over. The others can explain why a command fails only in the snapshot.
"""

import itertools
import os
import re
import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from gptodo_proof.model.errors import GateError
from gptodo_proof.snapshot.python_envs import is_venv, version_files
from gptodo_proof.snapshot.relocation import Relocation, is_free, link
from gptodo_proof.system.git import Repo
from gptodo_proof.system.listing import Listing
from gptodo_proof.system.snapshot_repo import ignored_among

_ALWAYS_CARRIED = ("_version.py", ".env", ".env.local", ".env.test", ".python-version")
_NEVER_CARRIED = (".git", "node_modules", "__pycache__")
_MOST_PATHS = 50_000  # a build folder can hold millions
_NOT_FOUND = (
    r"(?i)no such file|not ?found|no module named|no matching files|enoent|missing|not exist"
    r"|(?:cannot|can't|could ?not|couldn't|unable to|failed to) "
    r"(?:find|import|load|open|read|resolve|stat|access)|exists|is_?file|is_?dir"
)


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


def _is_searched(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False) and not _is_environment(Path(entry))


def _is_environment(path: Path) -> bool:
    return path.name in _NEVER_CARRIED or is_venv(path)


def _walk(origin: Path, paths: Iterable[str]) -> Iterator[str]:
    """These paths and all below them, level by level, without environments and caches."""
    pending = deque(paths)
    while pending:
        path = pending.popleft()
        place = origin / path
        if _is_environment(place):
            continue
        yield path
        if not place.is_symlink():
            pending.extend(f"{path}/{entry.name}" for entry in _entries(place))


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def carry(
    relocation: Relocation, absent: list[str], listing: Listing, patterns: tuple[str, ...]
) -> None:
    """Copy well-known generated files, and the ignored files that match `patterns`."""
    origin = relocation.origin
    wanted = {path for path in absent if path.rpartition("/")[2] in _ALWAYS_CARRIED}
    wanted |= version_files(relocation.root, listing)
    if patterns:
        wanted |= _matching(patterns, _walk(origin, absent))
    # A file that is merely unstaged must stay out, or its absence from the commit goes unseen.
    chosen = ignored_among(origin, wanted)
    chosen += _walk(origin, (path for path in absent if path.endswith(".egg-info")))
    for path in chosen:
        _carry_file(path, relocation)


def _carry_file(path: str, relocation: Relocation) -> None:
    original = relocation.origin / path
    copy = relocation.root / path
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


def missing_ignored_files(repo: Repo, snapshot_root: Path, output: str) -> list[str]:
    """Ignored paths that the snapshot lacks and `output` complains of. Folders end in a slash."""
    names = set(_names_not_found(output.replace(f"{snapshot_root}/", "")))
    if not names:
        return []
    absent = _walk_some(repo.root, left_behind(repo.root, snapshot_root))
    named = [path for path in absent if not names.isdisjoint(_spellings(path))]
    ignored = set(ignored_among(repo.root, named))
    # A folder may be ignored only through its content, as with `generated/*.py`.
    folders = [path for path in named if path not in ignored and (repo.root / path).is_dir()]
    ignored.update(ignored_among(repo.root, _walk_some(repo.root, folders)))
    return sorted(_with_slash(repo.root, path) for path in _topmost(ignored))


def _walk_some(origin: Path, paths: Iterable[str]) -> Iterator[str]:
    return itertools.islice(_walk(origin, paths), _MOST_PATHS)


def _topmost(paths: set[str]) -> list[str]:
    return [path for path in paths if paths.isdisjoint(map(str, Path(path).parents))]


def _with_slash(root: Path, path: str) -> str:
    is_folder = (root / path).is_dir() and not (root / path).is_symlink()
    return f"{path}/" if is_folder else path


def _names_not_found(output: str) -> Iterator[str]:
    for line in filter(re.compile(_NOT_FOUND).search, output.splitlines()):
        for name in _file_names_in(line):
            yield re.sub(r"^(?:\.\.?/)+", "", name).rstrip("/")
        for module in re.findall(r"No module named '?([\w.]+)", line):
            yield module.replace(".", "/")


def _file_names_in(line: str) -> Iterator[str]:
    for _, quoted in re.findall(r"""(['"`])([^'"`]+)\1""", line):
        yield quoted
    for word in re.findall(r"[\w@+./-]+", line):
        name = word.rstrip(".")
        if "." in name or "/" in name:  # a bare word such as "build" is prose
            yield name


def _spellings(path: str) -> Iterator[str]:
    """How an error may name `path`: from any folder above it, and as a module, without suffix."""
    parts = path.split("/")
    stem = parts[-1].partition(".")[0] or parts[-1]
    for start in range(len(parts)):
        yield "/".join(parts[start:])
        yield "/".join([*parts[start:-1], stem])
