import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

TOOLS = Path(__file__).parent.parent / ".tools"
KEPT_VARIABLES = ("PATH", "LANG", "LC_", "TMPDIR", "PIP_", "UV_", "SSL_", "PYTEST_XDIST_")
GIT_CONFIG = """\
[user]
name = Test Runner
email = runner@example.invalid
[init]
defaultBranch = main
"""


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    """No test sees the real home, or the variables of a CI job, a hook or an agent."""
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(GIT_CONFIG)
    toolchains = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    for name in list(os.environ):
        if not name.startswith(KEPT_VARIABLES) and name != "PYTEST_CURRENT_TEST":
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("RUSTUP_HOME", toolchains)
    monkeypatch.setenv("PATH", str(TOOLS / "conda" / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return home


@pytest.fixture
def project(tmp_path):
    """An empty git repository."""
    return Project.create(tmp_path.resolve() / "repo")


@pytest.fixture
def shop(project):
    """A committed project with a real bug, its red test, and the gated task `fix-discount`."""
    project.add_shop()
    project.commit("Add the shop")
    return project


@pytest.fixture
def desk(project):
    """A committed project with no code: the gated `fix-discount`, and evidence that is cheap."""
    return project.open_task()
