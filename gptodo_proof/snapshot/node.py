"""A real `node_modules` of links: packages stay the user's, workspaces become the snapshot's."""

import json
import os
import shutil
from pathlib import Path

from gptodo_proof.snapshot.relocation import Relocation, is_free, link

# Other dot entries are caches, stores and records of what is installed. Linked, they would let a
# tool write into the original or reuse its results.
_KEPT_HIDDEN = (".bin", ".prisma")


def mirror_node_modules(relocation: Relocation, absent: list[str]) -> None:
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
    for original, copy in folders.items():
        if original.is_dir() and is_free(copy):
            copy.mkdir()
            _link_local_dependencies(copy, relocation.root)
            _mirror(original, copy, relocation)


def _link_local_dependencies(modules: Path, root: Path) -> None:
    """Some installers copy a `file:` dependency, and the copy is of the user's version."""
    try:
        package = json.loads((modules.parent / "package.json").read_bytes())
        wanted = {**package.get("dependencies", {}), **package.get("devDependencies", {})}
    except (OSError, ValueError, TypeError, AttributeError):
        return
    for name, version in wanted.items():
        if str(version).startswith("file:") and not name.startswith("/") and ".." not in name:
            source = (modules.parent / version.removeprefix("file:")).resolve()
            if source.is_dir() and source.is_relative_to(root):
                link(modules / name, source)


def _mirror(original: Path, copy: Path, relocation: Relocation) -> None:
    copy.mkdir(exist_ok=True)
    for entry in os.scandir(original):
        theirs = Path(entry)
        ours = copy / entry.name
        if entry.name.startswith(".") and entry.name not in _KEPT_HIDDEN:
            continue
        if entry.name == ".bin" and entry.is_dir():
            _mirror_programs(theirs, ours, relocation)
        elif entry.name.startswith("@") and entry.is_dir():
            _mirror(theirs, ours, relocation)
        elif not os.path.lexists(ours):
            ours.symlink_to(_package_target(theirs, relocation))


def _package_target(package: Path, relocation: Relocation) -> Path:
    """A link into the checkout is a workspace, which must become the snapshot's."""
    if not package.is_symlink():
        return package
    return relocation.moved(package) or Path(os.path.realpath(package))


def _mirror_programs(original: Path, copy: Path, relocation: Relocation) -> None:
    copy.mkdir()
    for program in original.iterdir():
        ours = copy / program.name
        if program.is_symlink():
            ours.symlink_to(_program_target(program, relocation))
        elif program.is_file():
            # pnpm writes shell scripts, which find their package relative to themselves.
            store = os.fsencode(original.parent.resolve() / ".pnpm")
            ours.write_bytes(program.read_bytes().replace(b"$basedir/../.pnpm", store))
            shutil.copymode(program, ours)


def _program_target(program: Path, relocation: Relocation) -> Path:
    """A link to `../PACKAGE/...` stays relative, so that it follows the mirrored package."""
    target = program.readlink()
    if target.parts[:1] == ("..",) and not target.parts[1].startswith("."):
        return target
    return _package_target(program, relocation)
