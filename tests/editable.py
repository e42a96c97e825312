"""Real virtual environments with the project installed in them, made without a network."""

import os
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

PYPROJECT = """\
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "{name}"
version = "{version}"
"""
# A build backend that needs nothing installed. It packs `src/`, or points a path file at it.
BACKEND = """\
import pathlib
import tomllib
import zipfile


def _wheel(folder, files):
    project = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]
    name, version = project["name"], project["version"]
    info = f"{name}-{version}.dist-info"
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\\nName: {name}\\nVersion: {version}\\n"
    files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n"
    files[f"{info}/entry_points.txt"] = f"[console_scripts]\\n{name} = {name}:main\\n"
    files[f"{info}/RECORD"] = "".join(f"{path},,\\n" for path in [*files, f"{info}/RECORD"])
    wheel = f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(pathlib.Path(folder, wheel), "w") as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return wheel


def build_wheel(folder, config_settings=None, metadata_directory=None):
    sources = [path for path in pathlib.Path("src").rglob("*.*") if path.suffix != ".pyc"]
    return _wheel(folder, {str(path.relative_to("src")): path.read_bytes() for path in sources})


def build_editable(folder, config_settings=None, metadata_directory=None):
    return _wheel(folder, {f"{pathlib.Path.cwd().name}.pth": f"{pathlib.Path('src').resolve()}\\n"})
"""


@dataclass
class Venv:
    root: Path

    @classmethod
    def create(cls, root):
        """An environment that also sees the suite's own packages: pytest, pip, setuptools."""
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", root], check=True)
        venv = cls(root)
        (root / ".gitignore").write_text("*\n")
        (venv.site / "suite.pth").write_text(f"{sysconfig.get_path('purelib')}\n")
        pytest = root / "bin" / "pytest"
        pytest.write_text(f"#!{venv.python}\nimport pytest\nexit(pytest.console_main())\n")
        pytest.chmod(0o755)
        return venv

    @property
    def python(self):
        return self.root / "bin" / "python"

    @property
    def site(self):
        return next(self.root.glob("lib/*/site-packages"))

    @property
    def activated(self):
        """The variables that `activate` sets."""
        path = f"{self.root / 'bin'}{os.pathsep}{os.environ['PATH']}"
        return {"VIRTUAL_ENV": str(self.root), "PATH": path}

    def install(self, *arguments):
        options = ("--quiet", "--offline", "--no-index", "--no-cache", "--no-build-isolation")
        command = ["uv", "pip", "install", *options, "--python", self.python, *arguments]
        subprocess.run(command, check=True, cwd=self.root)


def make_installable(project, name="shop", version="1.0", folder="."):
    """Make a package of what is under `src/`, with a script `name` that calls `name.main`."""
    project.write(f"{folder}/pyproject.toml", PYPROJECT.format(name=name, version=version))
    project.write(f"{folder}/backend.py", BACKEND)


def install_editable(project, where=".venv"):
    """Install the project's `src/` into a new venv at `where`, relative to its root or absolute."""
    make_installable(project)
    venv = Venv.create(project.root / where)
    venv.install("--editable", project.root)
    return venv
