"""Writes that are whole or absent, and that stay where they belong."""

import os
from pathlib import Path

from gptodo_proof.model.errors import GateError

TEMPORARY_SUFFIX = ".gptodo-proof-tmp"


def inside(root: Path, relative: str) -> Path:
    """`root / relative` with links resolved, unless that leads out of `root`."""
    target = Path(os.path.realpath(root / relative))  # Path.resolve raises on a loop of links
    if not target.is_relative_to(root.resolve()):
        raise GateError(f"{relative} leads outside the repository; nothing was written there")
    return target


def own_file(root: Path, relative: str) -> Path:
    """As `inside`, for a file of ours: a link in its place gets replaced, and not its target."""
    inside(root, relative)
    folder, name = os.path.split(relative)
    return inside(root, folder) / name


def write_atomic(path: Path, content: bytes | str, *, executable: bool = False) -> None:
    """Replace `path` in one step. An existing file keeps its permissions."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    temporary = path.with_name(f".{os.urandom(6).hex()}{TEMPORARY_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            mode = (path if path.exists() else temporary).stat().st_mode
            temporary.chmod(mode | 0o111 if executable else mode)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise GateError(f"cannot write {path}: {error.strerror}") from error


def shipped(relative: str) -> Path:
    """A file under `schemas/` or `hooks/`: in the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    packaged = package / relative
    beside = package.parent / relative
    return beside if beside.exists() and not packaged.exists() else packaged
