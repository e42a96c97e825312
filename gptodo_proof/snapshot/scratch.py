"""A temporary folder that does not outlast its use, however the process ends."""

import contextlib
import os
import platform
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from gptodo_proof.model.errors import GateError


@contextlib.contextmanager
def scratch_folder(*, outside: Path) -> Iterator[Path]:
    parent = _temporary_folder(outside)
    prefix = f"gptodo-proof-snapshot-{_process_space()}-"
    folder = parent / f"{prefix}{os.getpid()}-{os.urandom(4).hex()}"
    try:
        try:
            folder.mkdir(mode=0o700)
        except OSError as error:
            raise GateError(f"cannot make a snapshot in {parent}: {error.strerror}") from error
        _sweep(folder, prefix)
        yield folder
    finally:
        try:
            _remove(folder)
        except KeyboardInterrupt:
            _remove(folder)
            raise


def _temporary_folder(outside: Path) -> Path:
    # Inside the checkout, tools that search upwards would find the user's files.
    for name in (tempfile.gettempdir(), "/tmp", "/var/tmp"):
        folder = Path(name).resolve()
        if folder.is_dir() and not folder.is_relative_to(outside):
            return folder
    raise GateError("a snapshot needs a temporary folder outside the repository; set TMPDIR")


def _process_space() -> str:
    """Where our process ids mean something. Containers and hosts can share a temporary folder."""
    space = platform.node()
    with contextlib.suppress(OSError):
        space += str(Path("/proc/self/ns/pid").readlink())
    return f"{zlib.crc32(os.fsencode(space)):08x}"


def _sweep(ours: Path, prefix: str) -> None:
    """Remove what this user's killed runs left."""
    for folder in ours.parent.glob(f"{prefix}*"):
        owner = folder.name.removeprefix(prefix).partition("-")[0]
        if owner.isdecimal() and int(owner) != os.getpid():
            import psutil  # slow to load, and there is seldom anything to sweep

            with contextlib.suppress(OSError):
                same_user = folder.lstat().st_uid == ours.stat().st_uid
                if same_user and not folder.is_symlink() and not psutil.pid_exists(int(owner)):
                    _remove(folder)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        return
    # Evidence left read-only folders, as Go's module cache does.
    for parent, children, _ in os.walk(folder):
        for child in (Path(parent, name) for name in children):
            if not child.is_symlink():
                with contextlib.suppress(OSError):
                    child.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
