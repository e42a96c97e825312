"""What the snapshot's pyproject.toml files say about its Python projects."""

import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gptodo_proof.system.listing import Listing

_NAMES = ("project.name", "tool.poetry.name")
_VERSION_FILES = (
    "tool.setuptools_scm.version_file",
    "tool.setuptools_scm.write_to",
    "tool.hatch.build.hooks.vcs.version-file",
    "tool.hatch.build.hooks.version.path",
    "tool.pdm.version.write_to",
    "tool.versioningit.write.file",
)


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def project_name(root: Path) -> str | None:
    return next(map(canonical, _settings(root / "pyproject.toml", _NAMES)), None)


def version_files(root: Path, listing: Listing) -> set[str]:
    """The files in which a build writes the version."""
    named = (
        os.path.normpath(Path(path).parent / file)
        for path in listing
        if path.rpartition("/")[2] == "pyproject.toml"
        for file in _settings(root / path, _VERSION_FILES)
    )
    return {path for path in named if not path.startswith(("/", ".."))}


def _settings(file: Path, keys: tuple[str, ...]) -> Iterator[str]:
    try:
        document = tomllib.loads(file.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return  # the project's own tools will report it
    for key in keys:
        value: Any = document
        for part in key.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        if isinstance(value, str):
            yield value
