"""The commands of a Python project."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from gptodo_proof.runners.project_files import has, nearest, read_table, read_text
from gptodo_proof.system import process

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "Pipfile")
_VENVS = (".venv/bin/python", "venv/bin/python", "env/bin/python")
_TEST_FILE = re.compile(r"(?:test_.*|.*_test|tests?)\.py")
_NOT_THE_PROJECT = ("node_modules", "venv", "env", "build", "dist", "target", "vendor")
_MOST_FOLDERS, _MOST_SAMPLES = 500, 30


def declared_tests(folder: Path) -> str:
    """For a folder that says it is a Python project with tests."""
    declared = _configures(folder, "pytest", "pytest.ini", "pytest.toml", "conftest.py")
    return tests(folder) if declared or (has(folder, *_MANIFESTS) and _has_tests(folder)) else ""


def undeclared_tests(folder: Path) -> str:
    """The last resort: test files without a manifest, or a manifest without test files."""
    return tests(folder) if has(folder, "pyproject.toml", "setup.py") or _has_tests(folder) else ""


def tests(folder: Path) -> str:
    if own := _own_tool(folder, "pytest"):
        return f"{own} -q"
    venv = nearest(folder, *_VENVS)
    python = venv or ("python" if shutil.which("python") else "python3")
    samples = {file: read_text(file) for file in islice(_test_files(folder), _MOST_SAMPLES)}
    wants_pytest = _configures(folder, "pytest", "pytest.ini", "pytest.toml", "conftest.py") or any(
        re.search(r"(?m)^(?:(?:import|from) pytest|(?:async )?def test|class Test\w*:)", source)
        for source in samples.values()
    )
    if not wants_pytest and "django" in read_text(folder / "manage.py"):
        return f"{python} manage.py test"
    # pytest runs unittest's tests too, but the one on PATH does not see the venv's packages.
    if samples and not wants_pytest and (venv or not shutil.which("pytest")):
        top = next(iter(samples)).parent.relative_to(folder).parts[:1]
        is_package = not top or has(folder / top[0], "__init__.py")
        start = "" if is_package else f" -s {shlex.quote(top[0])}"
        pattern = "" if any(file.name.startswith("test") for file in samples) else " -p '*_test.py'"
        return f"{python} -m unittest discover{start}{pattern}"
    return f"{_pytest_on_path(folder)} -q"


def ruff(folder: Path) -> str:
    configured = _configures(folder, "ruff", "ruff.toml", ".ruff.toml")
    return f"{_tool(folder, 'ruff')} check --no-fix ." if configured else ""


def flake8(folder: Path) -> str:
    if not _configures(folder, "flake8", ".flake8"):
        return ""
    venv = nearest(folder, *_VENVS).partition("/")[0]
    return _tool(folder, "flake8") + (f" --extend-exclude {venv}" if venv.strip(".") else "")


def mypy(folder: Path) -> str:
    if not _configures(folder, "mypy", "mypy.ini", ".mypy.ini"):
        return ""
    settings = "\n".join(read_text(folder / ini) for ini in ("mypy.ini", ".mypy.ini", "setup.cfg"))
    section = re.search(r"(?ms)^\[mypy\](.*?)(?:^\[|\Z)", settings)
    keys = {*read_table(folder / "pyproject.toml", "tool", "mypy")}
    keys.update(re.findall(r"(?m)^\w+", section[1] if section else ""))
    if keys & {"files", "packages", "modules"}:
        return _tool(folder, "mypy")
    return f"{_tool(folder, 'mypy')} {'src' if has(folder, 'src/**/*.py') else '.'}"


def pyright(folder: Path) -> str:
    if not _configures(folder, "pyright", "pyrightconfig.json"):
        return ""
    return nearest(folder, "node_modules/.bin/pyright") or _tool(folder, "pyright")


def _configures(folder: Path, tool: str, *own_files: str) -> bool:
    # By pattern, so that the tool itself gets to report a malformed file.
    section = re.compile(rf"^\[+(?:tool[.:])?{tool}[.\]]", re.MULTILINE)
    shared_files = ("pyproject.toml", "setup.cfg", "tox.ini")
    return has(folder, *own_files) or any(
        section.search(read_text(folder / name)) for name in shared_files
    )


def _tool(folder: Path, tool: str) -> str:
    return _own_tool(folder, tool) or tool


def _own_tool(folder: Path, tool: str) -> str:
    """Runs `tool` from the project's venv or through uv, if either has it."""
    if python := nearest(folder, *_VENVS):
        venv = (folder / python).parent.parent
        if has(venv, f"bin/{tool}", f"lib/*/site-packages/{tool}"):
            return f"{python} -m {tool}"
    lock = nearest(folder, "uv.lock")
    if not (lock and shutil.which("uv") and f'\nname = "{tool}"\n' in read_text(folder / lock)):
        return ""
    manifest, wanted = folder / "pyproject.toml", re.compile(rf"'{tool}(?![\w-])")
    selectors = (
        f" {flag} {shlex.quote(name)}"
        for flag, sets in (
            ("--group", read_table(manifest, "dependency-groups")),
            ("--extra", read_table(manifest, "project", "optional-dependencies")),
        )
        for name, requirements in sets.items()
        if wanted.search(repr(requirements))
    )
    return f"uv run --frozen --offline{next(selectors, '')} python -m {tool}"


def _pytest_on_path(folder: Path) -> str:
    """Prefers `python -m`, which lets tests import the project's top-level modules."""
    script = shutil.which("pytest")
    for name in ("python", "python3"):
        if (python := shutil.which(name)) and (
            (script and Path(python).parent == Path(script).parent)
            or process.run([python, "-c", "import _pytest"], cwd=folder, timeout=10).exit_code == 0
        ):
            return f"{name} -m pytest"
    return "pytest"


def _has_tests(folder: Path) -> bool:
    return any(_test_files(folder))


def _test_files(folder: Path) -> Iterator[Path]:
    for place, folders, files in islice(os.walk(folder), _MOST_FOLDERS):
        kept = (name for name in folders if name[0] not in "._" and name not in _NOT_THE_PROJECT)
        folders[:] = sorted(kept, key=lambda name: (not name.startswith("test"), name))
        yield from (Path(place, name) for name in sorted(files) if _TEST_FILE.fullmatch(name))
