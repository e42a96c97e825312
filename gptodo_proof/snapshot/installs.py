"""Installs of the project itself that hold copies of its files, or links to single files."""

import csv
import json
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gptodo_proof.model.findings import Code, Problem
from gptodo_proof.model.policy import POLICY_FILE
from gptodo_proof.snapshot.pyproject import canonical, project_name
from gptodo_proof.snapshot.relocation import Relocation, is_free, link
from gptodo_proof.system.listing import Listing

_ABSENT = 'raise ModuleNotFoundError(f"No module named {__name__!r}", name=__name__)\n'


def relink_strict_installs(relocation: Relocation, absent: list[str]) -> None:
    """Rebuild the trees of links that setuptools' strict editable mode keeps under `build/`."""
    for path in absent:
        place = relocation.origin / path
        if place.name == "build":
            trees = list(place.glob("__editable__.*"))
        else:
            trees = [place] if place.name.startswith("__editable__.") else []
        for tree in trees:
            _relink(tree, relocation)


def _relink(original: Path, relocation: Relocation) -> None:
    copy = relocation.root / original.relative_to(relocation.origin)
    # A whole package is linked, since the snapshot may have modules that the checkout has not.
    marker = original / "__init__.py"
    if marker.is_symlink() and (source := relocation.moved(marker)):
        link(copy, source.parent)
    elif original.is_symlink():
        link(copy, relocation.moved(original) or original.resolve())
    elif original.is_dir():
        for child in original.iterdir():
            _relink(child, relocation)


def shadow_copies(
    site: Path, stand_ins: Path, relocation: Relocation, listing: Listing
) -> list[Problem]:
    """Put the snapshot's packages in `stand_ins`, to be found before their copies in `site`."""
    doubts = []
    for metadata, project in _installed_copies(site, relocation):
        files = _recorded_files(metadata)
        for module in _modules(files):
            if source := _source_of(module, project, relocation.root, listing):
                link(stand_ins / module, source)
            elif is_free(blocker := (stand_ins / module).with_suffix(".py")):
                blocker.parent.mkdir(parents=True, exist_ok=True)
                blocker.write_text(_ABSENT)
        if any(file.suffix in (".so", ".pyd") for file in files):
            name = metadata.name.partition("-")[0]
            reason = f"{name} is installed with compiled code that was not built from the snapshot"
            remedy = f'add to {POLICY_FILE}: [snapshot] setup = "pip install ."'
            doubts.append(Problem(Code.SNAPSHOT_UNRELIABLE, reason, remedy))
    for entry in os.scandir(site):
        if entry.is_symlink() and (source := relocation.moved(entry.path)):  # flit --symlink
            link(stand_ins / entry.name, source)
    return doubts


def _installed_copies(site: Path, relocation: Relocation) -> Iterator[tuple[Path, Path]]:
    """Each non-editable install's metadata folder, with its project's folder in the snapshot."""
    own_name = project_name(relocation.root)
    for metadata in site.glob("*.dist-info"):
        try:
            origin = json.loads((metadata / "direct_url.json").read_bytes())
            url, folder = urlsplit(origin["url"]), origin.get("dir_info")
            editable = folder and folder.get("editable")
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            url, folder, editable = urlsplit(""), None, False
        if editable:
            continue
        if folder is not None and (project := relocation.moved(unquote(url.path))):
            yield metadata, project
        elif canonical(metadata.name.partition("-")[0]) == own_name:
            yield metadata, relocation.root


def _recorded_files(metadata: Path) -> list[Path]:
    try:
        rows = (metadata / "RECORD").read_text(errors="replace").splitlines()
    except OSError:
        return []
    return [Path(row[0]) for row in csv.reader(rows) if row and not row[0].startswith(("/", ".."))]


def _modules(files: list[Path]) -> set[Path]:
    """The outermost packages and lone modules. A namespace may be shared, so it is looked into."""
    packages = {file.parent for file in files if file.name == "__init__.py"}
    return {
        next((folder for folder in reversed(file.parents) if folder in packages), file)
        for file in files
        if file.suffix == ".py"
    }


def _source_of(module: Path, project: Path, root: Path, listing: Listing) -> Path | None:
    is_package = module.suffix != ".py"
    ending = f"/{module}/__init__.py" if is_package else f"/{module}"
    matches = [root / path for path in listing if f"/{path}".endswith(ending)]
    found = min(
        (match for match in matches if match.is_relative_to(project)),
        key=lambda match: (not match.is_relative_to(project / "src"), len(match.parts)),
        default=None,
    )
    return found.parent if found and is_package else found
