"""Gives a snapshot the built files of its own listing: shared libraries, and a build's output."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gptodo_proof.model.evidence import Evidence, Kind
from gptodo_proof.snapshot import Snapshot
from gptodo_proof.strategies.context import RunContext
from gptodo_proof.strategies.places.build_output import (
    Build,
    build_for,
    is_library,
    with_prerequisites,
)
from gptodo_proof.system import process
from gptodo_proof.system.checkout import unstaged_edits
from gptodo_proof.system.ignored_files import entries
from gptodo_proof.system.listing import Listing, differences
from gptodo_proof.system.project_files import read_text
from gptodo_proof.system.snapshot_repo import ignored_among

# What a shared library can be compiled from.
_SOURCE_SUFFIXES = (
    *(".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".m", ".mm", ".cu"),
    *(".pyx", ".pxd", ".pxi", ".i", ".in", ".tp", ".s", ".f", ".f90", ".pyf"),
    *(".rs", ".go", ".zig", ".nim", ".cmake", ".mk", ".gyp"),
)
_RECIPES = (
    *("setup.py", "build.py", "cargo.toml", "cargo.lock"),
    *("cmakelists.txt", "meson.build", "makefile", "gnumakefile"),
)
_SETUP_WITHOUT_SCRIPT = "-c 'from setuptools import setup; setup()'"


class FailedBuild(NamedTuple):
    needed: str  # the file that it was run for
    build: Build
    ended: process.ProcessResult


class Builder:
    """Builds files for the listing that the snapshot holds now. Each build runs once."""

    def __init__(self, snapshot: Snapshot, context: RunContext, work_tree: Listing) -> None:
        self.context = context
        self.rewritten: set[str] = set()  # tracked files that a build has changed
        self._snapshot = snapshot
        self._changed = differences(snapshot.listing, work_tree)
        self._ended: dict[Build, process.ProcessResult] = {}
        self._supplied: set[str] = set()

    @cached_property
    def libraries(self) -> dict[str, Path]:
        """The checkout's compiled libraries, by the path that each needs in the snapshot."""
        origin = self.context.origin
        ignored = ignored_among(origin, filter(is_library, self._snapshot.absent))
        libraries = {path: origin / path for path in ignored}
        for installed in self._snapshot.overlays.copies:
            libraries |= installed.binaries
        return libraries

    def supply(self, paths: Iterable[str]) -> FailedBuild | None:
        for path in sorted(set(paths) - self._supplied):
            if is_library(path):
                failed = self._supply_library(path)
            else:
                failed = None if self._has(path) else self.build(path)
            if failed:
                return failed
            self._supplied.add(path)
        return None

    def can_supply(self, path: str) -> bool:
        if is_library(path) and not self._changed_sources(path):
            return True
        return any(build not in self._ended for build in self._builds_for(path))

    def build(self, path: str) -> FailedBuild | None:
        for build in self._builds_for(path):
            if build not in self._ended:
                self._ended[build] = self._run(build)
            if self._ended[build].exit_code != 0:
                return FailedBuild(path, build, self._ended[build])
        return None

    def has_built_for(self, path: str) -> bool:
        return any(build in self._ended for build in self._builds_for(path))

    def not_rebuilt(self, paths: Iterable[str]) -> list[str]:
        """The libraries among `paths` whose sources differ here, but which were not rebuilt."""
        if self.context.policy.setup:  # that command is trusted to build everything
            return []
        return [path for path in sorted(paths) if is_library(path) and self._still_lacks(path)]

    def _still_lacks(self, library: str) -> bool:
        sources = self._changed_sources(library)
        folder = (self.context.root / library).parent
        built = {_module_of(entry.name) for entry in entries(folder) if is_library(entry.name)}
        if not sources or _module_of(PurePosixPath(library).name) in built:
            return False
        is_new = any(path not in self._snapshot.listing for path in sources)
        return not (is_new and self.has_built_for(library))

    def _supply_library(self, path: str) -> FailedBuild | None:
        place = self.context.root / path
        if not self._changed_sources(path):
            self._copy(self.libraries.get(path) or self.context.origin / path, place)
            return None
        if self.context.policy.setup:
            return None
        if path in self._snapshot.carried and not self.has_built_for(path):
            place.unlink(missing_ok=True)
        return self.build(path)

    def _copy(self, original: Path, place: Path) -> None:
        if original.is_file() and not os.path.lexists(place) and place.resolve() == place:
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(original, place)

    def _changed_sources(self, library: str) -> list[str]:
        submodules = [path for path in self._changed if self._has(f"{path}/.git")]
        return _sources_among(self._changed, library) + submodules

    def _builds_for(self, path: str) -> list[Build]:
        root = self.context.root
        venv = next(iter(self._snapshot.overlays.by_venv.values()), None)
        if is_library(path) and (extension := _extension_build(path, root, venv)):
            return [extension]
        declared = build_for(path, root, self.context.policy)
        return with_prerequisites(declared, root, self._snapshot.listing) if declared else []

    def _run(self, build: Build) -> process.ProcessResult:
        context = self.context
        timeout = context.timeout(Evidence(Kind.BUILD))
        with context.progress(build.command):
            folder = context.root / build.folder
            ended = process.run(build.command, cwd=folder, timeout=timeout, env=context.env)
        self.rewritten.update(unstaged_edits(context.root))
        return ended

    def _has(self, path: str) -> bool:
        return os.path.lexists(self.context.root / path)


def _module_of(library: str) -> str:
    """pkg/fast for pkg/fast.cpython-311-x86_64-linux-gnu.so."""
    file = PurePosixPath(library)
    return str(file.with_name(file.name.partition(".")[0] or file.name))


def _sources_among(paths: Iterable[str], library: str) -> list[str]:
    """Those that `library` could be compiled from. Cython and mypyc also compile Python."""
    own_module = f"{_module_of(library)}.py"
    suffixes = (*_SOURCE_SUFFIXES, ".py") if "__mypyc" in library else _SOURCE_SUFFIXES
    return [
        path
        for path in paths
        if path == own_module
        or path.lower().endswith(suffixes)
        or path.lower().rpartition("/")[2] in _RECIPES
        or _is_cffi_script(path)
    ]


def _is_cffi_script(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.endswith("_build.py") or (name.startswith("build_") and name.endswith(".py"))


def _extension_build(library: str, root: Path, venv: Path | None) -> Build | None:
    """Compiles in place and offline. An installer only ever writes to the overlay `venv`."""
    for folder in PurePosixPath(library).parents:
        ways = _ways_to_build(root / folder, venv)
        if ways:
            return Build(" || ".join(ways), str(folder))
    return None


def _ways_to_build(project: Path, venv: Path | None) -> list[str]:
    """Commands to try in turn. None unless the project says that it compiles something."""
    script = read_text(project / "setup.py")
    settings = read_text(project / "pyproject.toml")
    python = _python_of(venv)
    if re.search(r"ext_modules|_extensions|cffi_modules|Extension", script):
        ways = [f"{python} setup.py -q build_ext --inplace"]
    elif "ext-modules" in settings:
        ways = [f"{python} {_SETUP_WITHOUT_SCRIPT} -q build_ext --inplace"]
    elif re.search(r"maturin|mesonpy|scikit_build|mypyc", settings):
        ways = []
    else:
        return []
    if venv is None:
        return ways
    # uv keeps the build's own requirements in its cache, where the venv seldom has them.
    if shutil.which("uv") and "\nuv = " in read_text(venv / "pyvenv.cfg"):
        return [*ways, f"uv pip install -q --offline --no-deps --python {python} -e ."]
    return ways or [f"{python} -m pip install -q --no-index --no-build-isolation --no-deps -e ."]


def _python_of(venv: Path | None) -> str:
    if venv:
        return shlex.quote(str(venv / "bin/python"))
    return "python" if shutil.which("python") else "python3"
