"""Source files that git ignores, and whether a run in the checkout depended on one.

The probes tell that for Python and Node. For other languages a file counts if the project's
code could reach it, which at worst costs a run in a snapshot.
"""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from pathlib import Path, PurePosixPath

from gptodo_proof.model.findings import Code, Problem
from gptodo_proof.model.policy import POLICY_FILE
from gptodo_proof.runners import javascript
from gptodo_proof.store import layout
from gptodo_proof.store.fingerprint import JudgedCode
from gptodo_proof.strategies.places.build_output import BuildOutput
from gptodo_proof.strategies.runs import Caveats, KeptRun, Loads
from gptodo_proof.system.checkout import topmost_ignored, words_in_code
from gptodo_proof.system.ignored_files import (
    entries,
    is_environment,
    is_local_setting,
    version_files,
    walk,
)
from gptodo_proof.system.snapshot_repo import ignored_among
from gptodo_proof.text.wording import some_of

USE_SETUP = f"commit a command that builds it as [snapshot] setup in {POLICY_FILE}"

_SUFFIXES = {
    "Python": ".py",
    "Node": " ".join([*javascript.SUFFIXES, ".vue", ".svelte"]),
    "script": ".sh .bash .rb .php .pl .lua .pyx",
    "compiled": ".go .rs .c .h .cc .cpp .hpp .java .kt .scala .cs .swift .ex .zig",
}
_LANGUAGES = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_NAMED_BY_FOLDER = ("__init__", "index", "mod", "lib", "main")
_DEPENDENCY_FOLDERS = ("vendor", "deps", "_deps", "bower_components", "Pods", "coverage", "htmlcov")
_MARKS_OF_TOOLS = ("CACHEDIR.TAG", "CMakeCache.txt", "conda-meta")
_SETTINGS = r"(?i)local|settings|config|secret|env"
_MOST_PATHS = 2_000  # in one ignored folder, which may hold millions


def language_of(path: str) -> str:
    """The file's language, or "" if it is not source code."""
    return _LANGUAGES.get(path[path.rfind(".") :], "")


def how_to_commit(paths: Sequence[str]) -> str:
    remedy = f"if it is source, git add -f -- {shlex.join(paths[:10])}; if it is built, {USE_SETUP}"
    settings = [path for path in paths if re.search(_SETTINGS, PurePosixPath(path).name)]
    if settings and all(map(language_of, settings)):
        return f"{remedy}; if it holds this machine's settings, {how_to_carry(settings)}"
    return remedy


def how_to_carry(paths: Sequence[str]) -> str:
    return f"commit `carry = {json.dumps(paths[:5])}` under [snapshot] in {POLICY_FILE}"


def sort_loads(
    runtimes: tuple[str, ...], unlisted: list[str], code: JudgedCode, started: float
) -> Loads:
    """Sort the ignored files that a run loaded into source and build output.

    Those that the run wrote itself are left out: it would write them in a snapshot too.
    """
    root = code.repo.root
    earlier = [path for path in unlisted if _changed_at(root, path) < started]
    ignored = _own_code(ignored_among(root, earlier), code)
    output = BuildOutput(root, code.on_disk, code.policy)
    built = [path for path in ignored if output.is_built(path)]
    return Loads(runtimes, tuple(path for path in ignored if path not in built), tuple(built))


def _changed_at(root: Path, path: str) -> float:
    try:
        return (root / path).stat().st_ctime
    except OSError:
        return float("inf")


def _own_code(paths: list[str], code: JudgedCode) -> list[str]:
    """`paths` without installed packages, and without the files that a snapshot is given."""
    if not paths:
        return []
    versions = version_files(code.repo.root, code.on_disk)
    paths = [path for path in paths if path not in versions and not is_local_setting(path)]
    paths = [path for path in paths if not _is_installed(code.repo.root, path)]
    if code.policy.carry:
        return [path for path in paths if not layout.matcher(code.policy.carry)(path)]
    return paths


def _is_installed(root: Path, path: str) -> bool:
    """True in a folder of installed packages, as `pip install --target` makes."""
    return any(_holds_packages(root / folder) for folder in PurePosixPath(path).parents[:-1])


@cache
def _holds_packages(folder: Path) -> bool:
    return any(entry.name.endswith(".dist-info") for entry in entries(folder))


def _may_hold_source(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name in _DEPENDENCY_FOLDERS:
        return False
    return not any(os.path.lexists(folder / mark) for mark in _MARKS_OF_TOOLS)


class IgnoredSource:
    """The checkout's ignored source files. They are looked for once, when first needed."""

    def __init__(self, code: JudgedCode) -> None:
        self._code = code
        self._output = BuildOutput(code.repo.root, code.on_disk, code.policy)
        self._answers: dict[tuple[str, Loads], list[str]] = {}

    def leaned_on(self, command: str, loads: Loads) -> list[str]:
        if (command, loads) not in self._answers:
            watched = () if loads.built else loads.runtimes  # no probe saw what went into a build
            unseen = [path for path in self._files if language_of(path) not in watched]
            reached = {*loads.source, *self._reachable(unseen, command)}
            self._answers[command, loads] = sorted(reached)
        return self._answers[command, loads]

    def includes(self, path: str) -> bool:
        return os.path.normpath(path) in self._files

    def explain(self, in_snapshot: KeptRun, in_checkout: KeptRun) -> KeptRun:
        """Name the ignored files, if the command passed with them and fails without them."""
        if in_snapshot.run.is_clean or not in_checkout.run.is_clean or not in_checkout.loads:
            return in_snapshot
        paths = self.leaned_on(in_checkout.run.command, in_checkout.loads)
        without = f"without {some_of(paths)}, which git ignores"
        caveats = in_snapshot.caveats
        if flaw := caveats.snapshot_flaw:
            message = f"{without}: {flaw.message}"
            caveats = Caveats(Problem(flaw.code, message, how_to_commit(paths)))
        elif in_checkout.loads.source or not caveats.lack:
            caveats = Caveats(lack=Problem(Code.IGNORED_SOURCE, without, how_to_commit(paths)))
        return in_snapshot._replace(caveats=caveats)

    @cached_property
    def _files(self) -> list[str]:
        root = self._code.repo.root
        paths: list[str] = []
        for top in topmost_ignored(self._code.repo):
            if not top.endswith("/"):
                paths.append(top)
            elif _may_hold_source(root / top):
                paths += islice(walk(root, [top.removesuffix("/")]), _MOST_PATHS)
        code = [path for path in filter(language_of, paths) if not is_environment(root / path)]
        written = [path for path in code if not self._output.is_built(path)]
        return _own_code(ignored_among(root, written), self._code)

    def _reachable(self, paths: list[str], command: str) -> Iterator[str]:
        if not paths:
            return
        names = {path: self._names_of(path) for path in paths}
        mentioned = words_in_code(self._code.repo, set().union(*names.values()))
        mentioned.update(re.findall(r"[\w-]+", command))
        for path in paths:
            if names[path] <= mentioned or self._is_taken_with_its_folder(path):
                yield path

    def _names_of(self, path: str) -> set[str]:
        """The words that other code needs to reach it: its own, and its ignored folder's."""
        file = PurePosixPath(path)
        names = set()
        if file.stem not in _NAMED_BY_FOLDER and file.suffix != ".go":
            names.add(file.name.partition(".")[0] or file.stem)
        if not names or file.parent not in self._folders:
            names.add(file.parent.name or file.stem)
        return names

    def _is_taken_with_its_folder(self, path: str) -> bool:
        file = PurePosixPath(path)
        is_found_unnamed = language_of(path) == "compiled" or file.name == "conftest.py"
        return is_found_unnamed and file.suffix in self._folders.get(file.parent, ())

    @cached_property
    def _folders(self) -> dict[PurePosixPath, set[str]]:
        """The suffixes of the unignored files in each folder."""
        folders: dict[PurePosixPath, set[str]] = {}
        for file in map(PurePosixPath, self._code.on_disk):
            folders.setdefault(file.parent, set()).add(file.suffix)
        return folders
