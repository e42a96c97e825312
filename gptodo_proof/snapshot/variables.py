"""The environment variables that would lead evidence back to the user's checkout."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from gptodo_proof.snapshot.ignored import only_ignored
from gptodo_proof.snapshot.relocation import Relocation

_IMPORT_PATHS = ("PYTHONPATH", "NODE_PATH", "MYPYPATH", "PERL5LIB", "RUBYLIB")
_CARGO_FOLDERS = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")


def relocated_variables(relocation: Relocation, overlays: Mapping[Path, Path]) -> dict[str, str]:
    """What to add to the inherited environment. `overlays` has the stand-in for each venv."""
    env = {}
    for name, value in os.environ.items():
        if name == "PATH":
            env[name] = os.pathsep.join(_program_folders(relocation, overlays))
        elif name in _IMPORT_PATHS:
            entries = value.split(os.pathsep)
            env[name] = os.pathsep.join(str(_moved(e, relocation, overlays) or e) for e in entries)
        elif name != "HOME" and not name.startswith("GIT_"):
            moved = _moved(value, relocation, overlays)
            if moved and os.path.lexists(moved):
                env[name] = str(moved)
    if overlays:
        env["UV_NO_SYNC"] = "1"  # an overlay looks empty to uv, which would install it all again
    # Cargo goes by file times, so in a shared folder it takes one tree's build for another's.
    shared = [name for name in _CARGO_FOLDERS if name in os.environ]
    if shared or _cargo_shares_builds():
        env |= dict.fromkeys(["CARGO_TARGET_DIR", *shared], str(relocation.root / "target"))
    return env


def _moved(value: str, relocation: Relocation, overlays: Mapping[Path, Path]) -> Path | None:
    if not value.startswith(os.sep):
        return None
    real = Path(os.path.realpath(value))
    if real in overlays:
        return overlays[real]
    if real.name == "bin" and real.parent in overlays:
        return overlays[real.parent] / "bin"
    if "node_modules" in real.parts and real.is_relative_to(relocation.origin):
        return relocation.root / real.relative_to(relocation.origin)
    return relocation.moved(real)


def _program_folders(relocation: Relocation, overlays: Mapping[Path, Path]) -> Iterator[str]:
    for entry in os.get_exec_path():
        moved = _moved(entry, relocation, overlays)
        if moved is None:
            yield entry
            continue
        yield str(moved)
        # An ignored folder of programs is a toolchain that was installed into the checkout.
        if not moved.exists():
            relative = str(moved.relative_to(relocation.root))
            if only_ignored(relocation.origin, [relative]):
                yield entry


def _cargo_shares_builds() -> bool:
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    try:
        return b"target-dir" in (home / "config.toml").read_bytes()
    except OSError:
        return False
