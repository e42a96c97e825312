"""What Python's runners and tools share: the project's interpreter, settings and test files."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath

from gptodo_proof.model.suite import Case
from gptodo_proof.runners.base import QUOTED_NAME, AbsenceSigns, Clue, Runner
from gptodo_proof.runners.probing import Probe, Variable
from gptodo_proof.system.project_files import has, nearest, read_table, read_text

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "Pipfile")
_SHARED_CONFIG_FILES = ("pyproject.toml", "setup.cfg", "tox.ini")
_VENVS = (".venv/bin/python", "venv/bin/python", "env/bin/python")
_TEST_FILE = r"test_[\w-]+\.py|[\w-]+_test\.py"
_NOT_THE_PROJECT = ("node_modules", "venv", "env", "build", "dist", "target", "vendor")
_MOST_FOLDERS = 500
_MOST_SAMPLES = 30


class PythonRunner(Runner):
    suffixes = (".py",)
    has_probe = True
    test_paths = ("tests.py",)
    test_file_pattern = _TEST_FILE
    absence_signs = AbsenceSigns(
        never_ran=("unrecognized arguments", "invalid choice"),
        not_importable=(
            rf"(?:cannot import name|No module named|module '[\w.]+' has no attribute"
            rf"|does not have the attribute|hasattr\(.{{0,300}}?,) {QUOTED_NAME}",
        ),
        not_there=(
            rf"(?:has no attribute|unexpected keyword argument|NameError: name) {QUOTED_NAME}",
            r"(\w{1,100})\(\) takes .{1,40} but \d+ (?:were|was) given",
        ),
    )

    def is_in_test_file(self, case: Case) -> bool:
        """False for a doctest or a linter's plug-in, which report under a source file's name."""
        name = case.id.partition("::")[2].partition("[")[0]
        is_doctest = "." in name or name in PurePosixPath(case.file).with_suffix("").parts
        return bool(re.match(r"(?i)test|check_|should_|it_|\w+::", name)) and not is_doctest


def probe_path(probe: Probe) -> Variable:
    """Makes our probes importable. That of pytest builds on that of unittest."""
    probe.install("unittest_probe.py", "gptodo_proof_unittest.py")
    return Variable("PYTHONPATH", str(probe.folder), os.pathsep, insist=True)


def is_project_with_tests(folder: Path, clue: Clue) -> bool:
    if clue is Clue.MANIFEST:
        return has(folder, *_MANIFESTS) and any(_test_files(folder))
    if clue is Clue.GUESS:  # a manifest without test files, or test files without a manifest
        return has(folder, "pyproject.toml", "setup.py") or any(_test_files(folder))
    return False


def sample_test_files(folder: Path) -> list[Path]:
    return list(islice(_test_files(folder), _MOST_SAMPLES))


def _test_files(folder: Path) -> Iterator[Path]:
    for parent, folders, files in islice(os.walk(folder), _MOST_FOLDERS):
        kept = [name for name in folders if name[0] not in "._" and name not in _NOT_THE_PROJECT]
        folders[:] = sorted(kept, key=lambda name: (not name.startswith("test"), name))
        for name in sorted(files):
            if re.fullmatch(rf"{_TEST_FILE}|tests?\.py", name):
                yield Path(parent, name)


def only_defines_tests(file: Path) -> bool:
    """Whether running the file as a script would define its tests and call none."""
    import ast  # slow to load, and few commands run a test file by itself

    from gptodo_proof.text.python_source import parsed

    definitions = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

    def only_defines(statement: ast.stmt) -> bool:
        if isinstance(statement, ast.Expr | ast.Assign):
            return isinstance(statement.value, ast.Constant)
        return isinstance(statement, definitions)

    module = parsed(read_text(file))
    return bool(module and module.body and all(map(only_defines, module.body)))


def venv_python(folder: Path) -> str:
    return nearest(folder, *_VENVS)


def configures(folder: Path, tool: str, *own_files: str) -> bool:
    # By pattern, so that the tool itself gets to report a malformed file.
    section = rf"(?m)^\[+(?:tool[.:])?{tool}[.\]]"
    if has(folder, *own_files):
        return True
    return any(re.search(section, read_text(folder / name)) for name in _SHARED_CONFIG_FILES)


def own_tool(folder: Path, tool: str) -> str:
    """The command that runs `tool` from the project's venv or through uv, if either has it."""
    python = venv_python(folder)
    venv = (folder / python).parent.parent
    if python and has(venv, f"bin/{tool}", f"lib/*/site-packages/{tool}"):
        return f"{python} -m {tool}"
    lock = nearest(folder, "uv.lock")
    if lock and shutil.which("uv") and f'\nname = "{tool}"\n' in read_text(folder / lock):
        return f"uv run --frozen --offline{_uv_selector(folder, tool)} python -m {tool}"
    return ""


def _uv_selector(folder: Path, tool: str) -> str:
    """The flag for the dependency group or the extra that holds `tool`."""
    manifest = folder / "pyproject.toml"
    tables = {
        "--group": read_table(manifest, "dependency-groups"),
        "--extra": read_table(manifest, "project", "optional-dependencies"),
    }
    for flag, table in tables.items():
        for name, requirements in table.items():
            if re.search(rf"'{tool}(?![\w-])", repr(requirements)):
                return f" {flag} {shlex.quote(name)}"
    return ""
