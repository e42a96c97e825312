"""Runs at the start of each Python, and reports the modules that it loads from the checkout.

In a snapshot (`SETTINGS["root"]`) it first aims imports at that.
The interpreter is the project's, so this keeps to Python 3.8 and to modules that load at once.
"""

# ruff: noqa: PTH100, PTH110, PTH112, PTH113, PTH114, PTH117, PTH118, PTH120, PTH123, PTH206, PTH208
from __future__ import annotations

import atexit
import os
import site
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SETTINGS: dict[str, Any] = {}  # filled in when the probe is installed
_real_folders: dict[str, str] = {}
_reported: set[str] = set()
_copies: dict[str, set[str]] = {}
_started = False


def start() -> None:
    """Safe to repeat: each call sees the path files that were read since the last."""
    global _started
    if SETTINGS["root"]:
        _aim_at_snapshot()
    if not _started:
        _started = True
        _watch_imports()


def start_as(name: str, file: str) -> None:
    """Start from `sitecustomize` or `usercustomize`, then run the module that ours hides."""
    start()
    from importlib.machinery import PathFinder

    folders = [os.path.realpath(entry) for entry in sys.path]
    later = folders[folders.index(os.path.realpath(os.path.dirname(file))) + 1 :]
    ours = os.path.dirname(SETTINGS["report"])
    spec = PathFinder.find_spec(name, [f for f in later if not _is_under(f, ours)])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])


def add_user_site() -> None:
    """Put back the user site that ours displaced."""
    if SETTINGS.get("user_base") is None:  # again, or the user site of an enclosing snapshot
        return
    ours = os.environ.get("PYTHONUSERBASE", "")
    os.environ["PYTHONUSERBASE"], SETTINGS["user_base"] = SETTINGS["user_base"], None
    before = site.USER_BASE, site.USER_SITE
    site.USER_BASE = site.USER_SITE = None
    try:
        theirs = site.getusersitepackages()
    finally:
        os.environ["PYTHONUSERBASE"] = ours
        site.USER_BASE, site.USER_SITE = before
    if os.path.isdir(theirs):
        site.addsitedir(theirs)


def _is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + os.sep)


def _real_folder(folder: str) -> str:
    if folder not in _real_folders:
        _real_folders[folder] = os.path.realpath(folder)
    return _real_folders[folder]


def _moved(path: str) -> str | None:
    """The snapshot's counterpart of a real path, if that is the project's own code."""
    checkout = next((c for c in SETTINGS["checkouts"] if _is_under(path, c)), _sibling(path))
    if checkout is None:
        return None
    rest = path[len(checkout) :]
    if any(part in SETTINGS["third_party"] for part in rest.split(os.sep)):
        return None
    for environment in (*SETTINGS["venvs"], sys.prefix, sys.base_prefix):
        real = _real_folder(environment)
        if _is_under(path, real) and not _is_under(checkout, real):
            return None
    return str(SETTINGS["root"] + rest)


def _sibling(path: str) -> str | None:
    """The other snapshot of this run that holds `path`. Its setup may have installed it."""
    root: str = SETTINGS["root"]
    if not root:
        return None
    other = os.sep.join(path.split(os.sep)[: root.count(os.sep) + 1])
    is_twin = other.split(os.sep)[-2:] == root.split(os.sep)[-2:]
    return other if other != root and is_twin and other.startswith(SETTINGS["siblings"]) else None


def _aimed(path: str) -> str:
    return (os.path.isabs(path) and _moved(os.path.realpath(path))) or path


def _aim_at_snapshot() -> None:
    """Redirect the editable installs of an interpreter that has no overlay."""
    sys.path[:] = map(_aimed, sys.path)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            tables = [getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})]
        elif name == "editables.redirector":
            tables = [getattr(module.RedirectingFinder, "_redirections", {})]
        else:
            continue
        for table in tables:
            for key, place in table.items():
                table[key] = _aimed(place) if isinstance(place, str) else list(map(_aimed, place))


def _watch_imports() -> None:
    # Every loader's modules pass through this function, and it returns before their code runs. So
    # no traceback changes, and a server that is killed later has already been reported.
    machinery: Any = sys.modules["_frozen_importlib"]
    initialise = getattr(machinery, "_init_module_attrs", None)

    def watched(spec: Any, module: Any, **options: Any) -> Any:
        origin = getattr(spec, "origin", None)
        _check(origin)
        if SETTINGS["root"] and not getattr(sys, "pycache_prefix", None):
            _choose_bytecode(str(origin))
        return initialise(spec, module, **options)  # type: ignore[misc]

    if initialise:
        machinery._init_module_attrs = watched
    for script in getattr(sys, "argv", [])[:1]:
        if os.path.isfile(script):
            _check(os.path.realpath(script))
    atexit.register(lambda: _check(getattr(sys.modules.get("__main__"), "__file__", None)))


def _choose_bytecode(origin: str) -> None:
    """The next run need not compile the snapshot's modules again. Elsewhere nothing is written."""
    sys.dont_write_bytecode = not _is_under(origin, SETTINGS["root"]) or "site-packages" in origin


def _check(file: object) -> None:
    if not isinstance(file, str) or os.sep not in file or file in _reported:
        return
    try:
        folder, name = os.path.split(os.path.abspath(file))
        real = os.path.join(_real_folder(folder), name)
        if os.path.islink(real):
            real = os.path.realpath(real)
        if _moved(real) or (SETTINGS["root"] and _is_installed_copy(real)):
            _reported.add(file)
            with open(SETTINGS["report"], "ab") as report:
                report.write(b"Python " + os.fsencode(real) + b"\0")
    except Exception:  # noqa: BLE001 (a test may have replaced any of these functions)
        return


def _is_installed_copy(file: str) -> bool:
    """Whether a non-editable install copied `file` from the user's checkout."""
    for name in ("site-packages", "dist-packages"):
        before, found, relative = file.rpartition(os.sep + name + os.sep)
        if found:
            folder = before + found
            if folder not in _copies:
                _copies[folder] = _copied_files(folder)
            return relative in _copies[folder]
    return False


def _copied_files(folder: str) -> set[str]:
    files: set[str] = set()
    for name in os.listdir(folder):
        origin = os.path.join(folder, name, "direct_url.json")
        if not name.endswith(".dist-info") or not os.path.exists(origin):
            continue
        with open(origin, encoding="utf-8") as stream:
            text = "".join(stream.read().split())
        if '"dir_info"' in text and '"editable":true' not in text:
            first, *escaped = text.partition('"file://')[2].partition('"')[0].split("%")
            path = first.encode() + b"".join(bytes.fromhex(e[:2]) + e[2:].encode() for e in escaped)
            if path and _moved(os.path.realpath(os.fsdecode(path))):
                with open(os.path.join(folder, name, "RECORD"), encoding="utf-8") as record:
                    files.update(row.partition(",")[0] for row in record)
    return files
