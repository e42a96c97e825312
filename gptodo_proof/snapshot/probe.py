"""Small scripts that Python and Node load at start-up, and the leaks that they report."""

import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from gptodo_proof.model.findings import Code, Problem
from gptodo_proof.model.policy import POLICY_FILE
from gptodo_proof.snapshot.relocation import THIRD_PARTY, Relocation
from gptodo_proof.text.wording import some_of

_SOURCES = Path(__file__).parent / "probes"
_USER_SITES = ("python", *(f"python3.{minor}" for minor in range(8, 20)))
_START = "import _gptodo_proof_probe\n\n_gptodo_proof_probe.start_as(__name__, __file__)\n"


def install(folder: Path, relocation: Relocation, env: Mapping[str, str]) -> dict[str, str]:
    """Write the probes, and return the variables that load them."""
    inherited = {**os.environ, **env}
    settings = {
        "root": str(relocation.root),
        "checkouts": sorted(map(str, relocation.checkouts), key=len, reverse=True),
        "foreign": list(map(str, relocation.foreign)),
        "third_party": list(THIRD_PARTY),
        "siblings": str(folder.parent).rpartition("-")[0] + "-",
        "report": str(folder / "leaks"),
        "user_base": inherited.get("PYTHONUSERBASE", ""),
    }
    python, user_site = folder / "python", folder / "user-site"
    python.mkdir(parents=True)
    source = (_SOURCES / "python.py").read_text().replace("= {}", f"= {settings!a}", 1)
    # Under a file's name, coverage tools would count the probe among the project's code.
    nameless = f"exec(compile({source!a}, '<gptodo-proof probe>', 'exec'))\n"
    (python / "_gptodo_proof_probe.py").write_text(nameless)
    (python / "sitecustomize.py").write_text(_START)

    # A command that sets its own PYTHONPATH still reads the user site, unless it runs in a venv.
    user_site.mkdir()
    (user_site / "probe.pth").write_text(path_file(folder, "add_user_site"))
    (user_site / "usercustomize.py").write_text(_START)
    for version in _USER_SITES:
        (folder / "lib" / version).mkdir(parents=True)
        (folder / "lib" / version / "site-packages").symlink_to(user_site)

    shutil.copyfile(_SOURCES / "node.cjs", folder / "node.cjs")
    (folder / "settings.json").write_text(json.dumps(settings))
    preload = json.dumps(str(folder / "node.cjs"), ensure_ascii=False)
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(python), inherited.get("PYTHONPATH")])),
        "PYTHONUSERBASE": str(folder),
        "NODE_OPTIONS": f"{inherited.get('NODE_OPTIONS', '')} --require {preload}".strip(),
    }


def path_file(folder: Path, function: str = "start") -> str:
    """A `.pth` file that calls the Python probe."""
    return f"{folder / 'python'}\nimport _gptodo_proof_probe; _gptodo_proof_probe.{function}()\n"


def leaks(folder: Path) -> list[Problem]:
    report = folder / "leaks"
    rows = report.read_text(errors="replace").split("\0")[:-1] if report.exists() else []
    loaded: dict[str, set[str]] = {}
    for row in rows:
        runtime, _, file = row.partition(" ")
        loaded.setdefault(runtime, set()).add(file)
    remedy = (
        "refer to the project by relative paths, or install it with"
        f" [snapshot] setup in {POLICY_FILE}"
    )
    return [
        Problem(
            Code.SNAPSHOT_UNRELIABLE,
            f"{runtime} loaded {some_of(sorted(files), 1)} from your checkout, not the snapshot",
            remedy,
        )
        for runtime, files in sorted(loaded.items())
    ]
