"""Overlays of the user's virtual environments.

An overlay has its own scripts and an almost empty site-packages, with the original's next on
`sys.path`. Installers take that for someone else's folder and leave it alone, whereas they write
through a linked package.
"""

import base64
import hashlib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from gptodo_proof.model.findings import Problem
from gptodo_proof.snapshot import probe
from gptodo_proof.snapshot.ignored import is_venv
from gptodo_proof.snapshot.installs import shadow_copies
from gptodo_proof.snapshot.relocation import Relocation, is_free, link
from gptodo_proof.system.listing import Listing

_VENV_VARIABLES = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT")
# Path files are read in order of name, and the project's may import from the original.
_FIRST, _LAST = "!original.pth", "~probe.pth"
_LONGEST_SHEBANG = 127
_LARGEST_SCRIPT = 1 << 20
# A Python shebang, or the shell preamble that installers write when the path would not fit one.
_LAUNCHER = (
    r"#!/bin/sh\n'''exec' .*?/(?P<wrapped>(?:python|pypy)[\w.]*)['\"]? .*\n' '''.*\n"
    r"|#!/.*/(?P<plain>(?:python|pypy)[\w.]*)(?P<flags> -.*)?\n"
)


def find_venvs(origin: Path, absent: list[str]) -> dict[Path, list[str]]:
    """The venvs that evidence may use, each with the paths that it has in the checkout."""
    venvs: dict[Path, list[str]] = {}
    for path in absent:
        if is_venv(origin / path):
            venvs.setdefault((origin / path).resolve(), []).append(path)
    if ".venv" not in absent and (cached := _poetry_venv(origin)):
        venvs[cached.resolve()] = [".venv"]  # where Poetry looks before it makes a new one
    named = [Path(os.environ[name]) for name in _VENV_VARIABLES if os.environ.get(name)]
    for folder in (*named, *(Path(entry).parent for entry in os.get_exec_path())):
        if folder.is_absolute() and is_venv(folder):
            venvs.setdefault(folder.resolve(), [])
    return venvs


def _poetry_venv(project: Path) -> Path | None:
    """Poetry keeps a project's venv in its cache, under a hash of the project's path."""
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    caches = Path(os.environ.get("XDG_CACHE_HOME") or usual)
    cache = Path(os.environ.get("POETRY_CACHE_DIR") or caches / "pypoetry")
    folder = os.environ.get("POETRY_VIRTUALENVS_PATH") or cache / "virtualenvs"
    mark = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(project)).digest())[:8].decode()
    found = filter(is_venv, Path(folder).expanduser().glob(f"*-{mark}-py*"))
    return max(found, key=lambda venv: venv.stat().st_mtime, default=None)


def overlay_venvs(
    venvs: dict[Path, list[str]], relocation: Relocation, listing: Listing, home: Path, probes: Path
) -> tuple[dict[Path, Path], list[Problem]]:
    """Each venv's overlay, and doubts that stand unless the project is built in the snapshot."""
    overlays, doubts = {}, []
    for number, (venv, paths) in enumerate(venvs.items()):
        places = [place for path in paths if is_free(place := relocation.root / path)]
        overlay, *aliases = places or [home / str(number) / venv.name]
        overlays[venv] = overlay
        _copy_frame(venv, overlay, relocation)
        for site in venv.glob("lib/*/site-packages"):
            ours = overlay / site.relative_to(venv)
            stand_ins = overlay / "stand-ins" / site.parent.name
            doubts += shadow_copies(site, stand_ins, relocation, listing)
            ours.mkdir(parents=True)
            _copy_path_files(site, ours, relocation)
            deeper = _read(ours / _FIRST) if (ours / _FIRST).exists() else ""  # already an overlay
            _write(ours / _FIRST, f"{stand_ins}\n{site}\n{deeper}")
            _write(ours / _LAST, probe.path_file(probes))
        for alias in aliases:
            link(alias, overlay)
    return overlays, doubts


def _copy_frame(venv: Path, overlay: Path, relocation: Relocation) -> None:
    """Everything but the packages."""
    (overlay / "bin").mkdir(parents=True)
    (overlay / ".gitignore").write_text("*\n")
    (overlay / "lib64").symlink_to("lib")
    for entry in venv.iterdir():
        # Copied with a new time, so that make does not take a stamp file for out of date.
        if entry.is_file() and is_free(overlay / entry.name):
            shutil.copy(entry, overlay / entry.name)
    for script in venv.glob("bin/*"):
        _copy_script(script, overlay / "bin" / script.name, relocation)
    for data in ("etc", "include", "share"):
        for folder, _, names in os.walk(venv / data):
            ours = overlay / Path(folder).relative_to(venv)
            ours.mkdir(exist_ok=True)
            for name in names:
                (ours / name).symlink_to(Path(folder, name))


def _copy_script(script: Path, copy: Path, relocation: Relocation) -> None:
    if script.is_symlink():
        target = script.readlink()
        is_sibling = len(target.parts) == 1
        copy.symlink_to(
            target if is_sibling else relocation.moved(script) or script.parent / target
        )
    elif script.is_file():
        text = _read(script) if script.stat().st_size < _LARGEST_SCRIPT else "\0"
        if "\0" in text:
            copy.symlink_to(script)
            return
        header = ""
        if launcher := re.match(_LAUNCHER, text):
            python = copy.parent / (launcher["wrapped"] or launcher["plain"])
            if (script.parent / python.name).exists():
                header, text = _launcher(python, launcher["flags"] or ""), text[launcher.end() :]
        text = text.replace(str(script.parent.parent), str(copy.parent.parent))
        _write(copy, header + (relocation.in_source(text) if header else text))
        shutil.copymode(script, copy)


def _launcher(python: Path, flags: str) -> str:
    shebang = f"#!{python}{flags}\n"
    if len(os.fsencode(shebang)) <= _LONGEST_SHEBANG and not re.search(r"\s", str(python)):
        return shebang
    return f"#!/bin/sh\n'''exec' {shlex.quote(str(python))}{flags} \"$0\" \"$@\"\n' '''\n"


def _copy_path_files(site: Path, ours: Path, relocation: Relocation) -> None:
    """The files behind every kind of editable install, aimed at the snapshot."""
    for file in (*site.glob("*.pth"), *site.glob("*.egg-link")):
        if not file.is_file():
            continue
        text = _read(file)
        _write(ours / file.name, "".join(_moved_lines(text, site, relocation)))
        for module in re.findall(r"\bimport[ \t]+(\w+)", text):
            finder = site / f"{module}.py"
            if finder.is_file() and (moved := relocation.in_source(_read(finder))) != _read(finder):
                _write(ours / finder.name, moved)


def _moved_lines(text: str, site: Path, relocation: Relocation) -> Iterator[str]:
    for line in text.splitlines():
        if line.startswith(("import ", "import\t")):
            # This is how setuptools' namespace packages ask for the folder that holds them.
            code = line.replace("sys._getframe(1).f_locals['sitedir']", repr(str(site)))
            yield f"{relocation.in_source(code)}\n"
        elif line.strip() and not line.startswith("#"):
            folder = site / line.rstrip()
            yield f"{relocation.moved(folder) or folder}\n"


def _read(file: Path) -> str:
    return os.fsdecode(file.read_bytes())


def _write(file: Path, text: str) -> None:
    file.write_bytes(os.fsencode(text))
