"""A real `node_modules` of links: packages stay the user's, workspaces become the snapshot's."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from gptodo_proof.snapshot.relocation import Relocation, is_free, link
from gptodo_proof.system.listing import Listing
from gptodo_proof.system.project_files import read_table

# Other dot entries are caches, stores and records of what is installed. Linked, they would let a
# tool write into the original or reuse its results.
_KEPT_HIDDEN = (".bin", ".prisma")
# Without these, Yarn runs no script.
_YARN_FILES = (
    *("node_modules/.yarn-state.yml", "node_modules/.package-map.json"),
    *(".yarn/install-state.gz", ".pnp.cjs", ".pnp.data.json", ".pnp.loader.mjs"),
)
# pnpm would find the links out of date, and refuse to run or install everything again.
_PNPM_VARIABLES = {
    "npm_config_verify_deps_before_run": "false",
    "pnpm_config_verify_deps_before_run": "false",
}


class NodeModules(NamedTuple):
    env: dict[str, str]
    has_workspaces: bool  # a package leads to the project's own code


def mirror_node_modules(relocation: Relocation, absent: list[str], listing: Listing) -> NodeModules:
    folders = _folders_to_mirror(relocation, absent)
    mirror = _Mirror(relocation, listing)
    for original, copy in folders.items():
        if original.is_dir() and is_free(copy):
            mirror.add(original, copy)
    for path in listing:
        if path.rpartition("/")[2] == "yarn.lock":
            _copy_yarn_files(Path(path).parent, relocation)
    uses_pnpm = any((original / ".pnpm").is_dir() for original in folders)
    return NodeModules(_PNPM_VARIABLES if uses_pnpm else {}, mirror.has_workspaces)


def _folders_to_mirror(relocation: Relocation, absent: list[str]) -> dict[Path, Path]:
    folders = {
        relocation.origin / path: relocation.root / path
        for path in absent
        if path.rpartition("/")[2] == "node_modules"
    }
    # Node also searches upwards, as from a worktree that lies inside the main checkout.
    above = (folder / "node_modules" for folder in relocation.origin.parents)
    nearest = next(filter(os.path.isdir, above), None)
    if nearest:
        folders[nearest] = relocation.root.parent / "node_modules"
    return folders


class _Mirror:
    def __init__(self, relocation: Relocation, listing: Listing) -> None:
        self.has_workspaces = False
        self._relocation = relocation
        self._listing = listing

    def add(self, original: Path, copy: Path) -> None:
        copy.mkdir()
        self._link_local_dependencies(original, copy)
        self._link_packages(original, copy)

    def _link_local_dependencies(self, original: Path, copy: Path) -> None:
        """Some installers copy a folder of the project, and the copy is of the user's version."""
        for name, version in _dependencies(copy.parent).items():
            if name.startswith("/") or ".." in name:
                continue
            source = None
            if version.startswith("file:"):
                source = (copy.parent / version.removeprefix("file:")).resolve()
            elif version.startswith("workspace:") and not self._relocation.moved(original / name):
                source = self._workspace_named(name)
            if source and source.is_dir() and source.is_relative_to(self._relocation.root):
                link(copy / name, source)
                self.has_workspaces = True

    def _workspace_named(self, name: str) -> Path | None:
        for path in self._listing:
            if path.rpartition("/")[2] == "package.json":
                folder = (self._relocation.root / path).parent
                if read_table(folder / "package.json").get("name") == name:
                    return folder
        return None

    def _link_packages(self, original: Path, copy: Path) -> None:
        copy.mkdir(exist_ok=True)
        for entry in os.scandir(original):
            ours = copy / entry.name
            if entry.name.startswith(".") and entry.name not in _KEPT_HIDDEN:
                continue
            if entry.name == ".bin" and entry.is_dir():
                self._copy_programs(Path(entry), ours)
            elif entry.name.startswith("@") and entry.is_dir():
                self._link_packages(Path(entry), ours)
            elif not os.path.lexists(ours):
                ours.symlink_to(self._target(Path(entry)))

    def _target(self, package: Path) -> Path:
        """A link into the checkout is a workspace, which must become the snapshot's."""
        if not package.is_symlink():
            return package
        workspace = self._relocation.moved(package)
        self.has_workspaces |= workspace is not None
        return workspace or Path(os.path.realpath(package))

    def _copy_programs(self, original: Path, copy: Path) -> None:
        copy.mkdir()
        for program in original.iterdir():
            ours = copy / program.name
            if program.is_symlink():
                ours.symlink_to(self._program_target(program))
            elif program.is_file():
                ours.write_bytes(_with_absolute_store(program))
                shutil.copymode(program, ours)

    def _program_target(self, program: Path) -> Path:
        """A link to `../PACKAGE/...` stays relative, so that it follows the mirrored package."""
        target = program.readlink()
        if target.parts[:1] == ("..",) and not target.parts[1].startswith("."):
            return target
        return self._target(program)


def _dependencies(folder: Path) -> dict[str, str]:
    file = folder / "package.json"
    wanted = read_table(file, "dependencies") | read_table(file, "devDependencies")
    return {name: str(version) for name, version in wanted.items()}


def _with_absolute_store(script: Path) -> bytes:
    """pnpm writes shell scripts, which may reach its store by a path from their own folder."""

    def absolute(found: re.Match[bytes]) -> bytes:
        store = script.parent.resolve() / os.fsdecode(found[1])
        return os.fsencode(os.path.normpath(store))

    return re.sub(
        rb'\$basedir/((?:\.\./)+(?:[^"\n]*?/)?\.pnpm)(?=/)', absolute, script.read_bytes()
    )


def _copy_yarn_files(project: Path, relocation: Relocation) -> None:
    for name in _YARN_FILES:
        original = relocation.origin / project / name
        copy = relocation.root / project / name
        if not original.is_file() or not is_free(copy):
            continue
        copy.parent.mkdir(exist_ok=True)
        if name in (".pnp.cjs", ".pnp.data.json"):
            copy.write_bytes(os.fsencode(_with_moved_locations(original, copy, relocation)))
        else:
            shutil.copy(original, copy)


def _with_moved_locations(original: Path, copy: Path, relocation: Relocation) -> str:
    """Yarn's Plug'n'Play finds each package by a relative path in this file."""

    def from_copy(place: Path, start: Path) -> str:
        return os.path.relpath(relocation.moved(place) or os.path.normpath(place), start)

    def moved(found: re.Match[str]) -> str:
        # A package with peers lies at .yarn/__virtual__/NAME/STEPS-UP/PATH.
        virtual = re.fullmatch(r"(\./\.yarn/__virtual__/[^/]+)/(\d+)/(.*)", found[0])
        if virtual:
            place = original.parent / ".yarn" / ("../" * int(virtual[2])) / virtual[3]
            parts = from_copy(place, copy.parent / ".yarn").split("/")
            steps = parts.count("..")
            return "/".join([virtual[1], str(steps), *parts[steps:], ""])
        path = from_copy(original.parent / found[0], copy.parent)
        return f"{path}/" if path.split("/")[0] in (".", "..") else f"./{path}/"

    return re.sub(r'(?<="packageLocation": ")[^"]+', moved, os.fsdecode(original.read_bytes()))
