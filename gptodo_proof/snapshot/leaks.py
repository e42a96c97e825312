"""Probes that Python and Node load at start-up, to report code that came from the checkout."""

import json
import os
import shutil
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from gptodo_proof.model.findings import Code, Problem
from gptodo_proof.model.policy import POLICY_FILE
from gptodo_proof.snapshot.relocation import THIRD_PARTY, Relocation
from gptodo_proof.text.wording import some_of

_SOURCES = Path(__file__).parent / "probes"
_REPORT = "leaks"  # rows of "RUNTIME FILE", each ended by a NUL
_USER_SITES = ("python", *(f"python3.{minor}" for minor in range(8, 20)))
_START = "import _gptodo_proof_probe\n\n_gptodo_proof_probe.start_as(__name__, __file__)\n"


def install_probes(folder: Path, relocation: Relocation, env: Mapping[str, str]) -> dict[str, str]:
    """Write the probes, and return the variables that load them."""
    inherited = {**os.environ, **env}
    settings = {
        "root": str(relocation.root),
        "checkouts": sorted(map(str, relocation.checkouts), key=len, reverse=True),
        "venvs": list(map(str, relocation.venvs)),
        "third_party": list(THIRD_PARTY),
        "siblings": str(folder.parent).rpartition("-")[0] + "-",  # this process's other snapshots
        "report": str(folder / _REPORT),
        "user_base": inherited.get("PYTHONUSERBASE", ""),
    }
    python_path = _write_python_probe(folder, settings)
    _write_user_site(folder)
    preload = json.dumps(str(_write_node_probe(folder, settings)), ensure_ascii=False)
    return {
        "PYTHONPATH": os.pathsep.join(
            filter(None, [str(python_path), inherited.get("PYTHONPATH")])
        ),
        "PYTHONUSERBASE": str(folder),
        "NODE_OPTIONS": f"{inherited.get('NODE_OPTIONS', '')} --require {preload}".strip(),
    }


def _write_python_probe(folder: Path, settings: Mapping[str, object]) -> Path:
    modules = folder / "python"
    modules.mkdir(parents=True)
    source = (_SOURCES / "python.py").read_text().replace("= {}", f"= {settings!a}", 1)
    # Under a file's name, coverage tools would count the probe among the project's code.
    nameless = f"exec(compile({source!a}, '<gptodo-proof probe>', 'exec'))\n"
    (modules / "_gptodo_proof_probe.py").write_text(nameless)
    (modules / "sitecustomize.py").write_text(_START)
    return modules


def _write_user_site(folder: Path) -> None:
    """A command that sets its own PYTHONPATH still reads the user site, unless it is in a venv."""
    user_site = folder / "user-site"
    user_site.mkdir()
    (user_site / "probe.pth").write_text(probe_path_file(folder, "add_user_site"))
    (user_site / "usercustomize.py").write_text(_START)
    for version in _USER_SITES:
        (folder / "lib" / version).mkdir(parents=True)
        (folder / "lib" / version / "site-packages").symlink_to(user_site)


def _write_node_probe(folder: Path, settings: Mapping[str, object]) -> Path:
    (folder / "settings.json").write_text(json.dumps(settings))
    return shutil.copyfile(_SOURCES / "node.cjs", folder / "node.cjs")


def probe_path_file(folder: Path, function: str = "start") -> str:
    """A `.pth` file that calls the Python probe."""
    return f"{folder / 'python'}\nimport _gptodo_proof_probe; _gptodo_proof_probe.{function}()\n"


def reported_leaks(folder: Path) -> list[Problem]:
    report = folder / _REPORT
    if not report.exists():
        return []
    loaded = defaultdict(set)
    for row in report.read_text(errors="replace").split("\0")[:-1]:
        runtime, _, file = row.partition(" ")
        loaded[runtime].add(file)
    return [_leak(runtime, files) for runtime, files in sorted(loaded.items())]


def _leak(runtime: str, files: set[str]) -> Problem:
    names = some_of(sorted(files), shown=1)
    return Problem(
        Code.SNAPSHOT_UNRELIABLE,
        f"{runtime} loaded {names} from your checkout, not the snapshot",
        "refer to the project by relative paths, or install it with"
        f" [snapshot] setup in {POLICY_FILE}",
    )
