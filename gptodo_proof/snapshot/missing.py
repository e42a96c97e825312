"""Which ignored files a failure in a snapshot was asking for."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from gptodo_proof.snapshot.ignored import descend, left_behind, only_ignored
from gptodo_proof.system.git import Repo

_MOST_PATHS = 50_000  # a build folder can hold millions
_COMPLAINT = (
    r"(?i)no such file|not ?found|no module named|no matching files|enoent|missing|not exist"
    r"|(?:cannot|can't|could ?not|couldn't|unable to|failed to) "
    r"(?:find|import|load|open|read|resolve|stat|access)|exists|is_?file|is_?dir"
)


def missing_ignored_files(repo: Repo, snapshot_root: Path, output: str) -> list[str]:
    """Ignored paths that the snapshot lacks and `output` complains of. Folders end in a slash."""
    names = set(_names_asked_for(output.replace(f"{snapshot_root}/", "")))
    if not names:
        return []
    absent = itertools.islice(
        descend(repo.root, left_behind(repo.root, snapshot_root)), _MOST_PATHS
    )
    named = [path for path in absent if not names.isdisjoint(_spellings(path))]
    found = only_ignored(repo.root, named)
    # A folder may be ignored only through its content, as with `generated/*.py`.
    folders = [path for path in named if path not in found and (repo.root / path).is_dir()]
    found += only_ignored(repo.root, itertools.islice(descend(repo.root, folders), _MOST_PATHS))
    chosen = set(found)
    topmost = (path for path in chosen if chosen.isdisjoint(map(str, Path(path).parents)))
    return sorted(f"{path}/" if _is_folder(repo.root / path) else path for path in topmost)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _names_asked_for(output: str) -> Iterator[str]:
    for line in filter(re.compile(_COMPLAINT).search, output.splitlines()):
        quoted = [match[1] for match in re.findall(r"""(['"`])([^'"`]+)\1""", line)]
        # A bare word such as "build" is prose; a file's name has a dot or a slash.
        bare = [word.rstrip(".") for word in re.findall(r"[\w@+./-]+", line)]
        for name in (*quoted, *(word for word in bare if "." in word or "/" in word)):
            yield re.sub(r"^(?:\.\.?/)+", "", name).rstrip("/")
        for module in re.findall(r"No module named '?([\w.]+)", line):
            yield module.replace(".", "/")


def _spellings(path: str) -> Iterator[str]:
    """How an error may name `path`: from any folder above it, and as a module, without suffix."""
    parts = path.split("/")
    stem = parts[-1].partition(".")[0] or parts[-1]
    for start in range(len(parts)):
        yield "/".join(parts[start:])
        yield "/".join([*parts[start:-1], stem])
