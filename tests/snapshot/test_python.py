"""The checkout says "dirty" and the index says "staged", so each run shows whose code it got."""

import base64
import hashlib
import os
import sys
from pathlib import Path

import pytest

from editable import Venv, install_editable, make_installable
from project import Project
from snapshots import attempt, of_index, output, state_of

SHOP = 'WHO = "staged"\n\n\ndef main():\n    print(WHO)\n'
ASK = "-c 'import shop; shop.main()'"
BASE_PYTHON = Path(sys.executable).resolve()


@pytest.fixture
def package(project):
    project.write("src/shop/__init__.py", SHOP)
    project.write(".gitignore", "build/\n*.egg-info\n")
    make_installable(project)
    project.commit()
    project.replace("src/shop/__init__.py", "staged", "dirty")
    return project


@pytest.fixture
def setenv(monkeypatch):
    return lambda variables: [monkeypatch.setenv(*pair) for pair in variables.items()]


def assert_runs_snapshot(project, *commands):
    with of_index(project) as taken:
        assert [output(taken, command) for command in commands] == ["staged"] * len(commands)
        assert taken.doubts() == []


@pytest.mark.parametrize("where", [".venv", "src/env"])
def test_a_venv_in_the_repo_that_is_not_activated(package, where):
    venv = install_editable(package, where)
    assert package.run(venv.root / "bin/shop").stdout == "dirty\n"
    assert_runs_snapshot(
        package,
        f"{where}/bin/python {ASK}",
        f"{where}/bin/python -I {ASK}",
        f"{where}/bin/shop",
        f". {where}/bin/activate && PYTHONPATH= shop",
        f"{venv.python} {ASK}",
    )


@pytest.mark.parametrize("where", [".venv", ".direnv/python", "../outside"])
@pytest.mark.parametrize("variables", [("PATH",), ("PATH", "VIRTUAL_ENV")])
def test_a_venv_on_the_path(package, setenv, where, variables):
    activated = install_editable(package, where).activated
    setenv({name: activated[name] for name in variables})
    assert_runs_snapshot(package, f"python -I {ASK}", "PYTHONPATH= shop")


def test_a_repo_whose_name_has_a_space_and_is_reached_by_a_link(tmp_path):
    project = Project.create(tmp_path.resolve() / "my café")
    project.write("src/shop/__init__.py", SHOP)
    venv = install_editable(project)
    project.commit()
    project.replace("src/shop/__init__.py", "staged", "dirty")
    (tmp_path / "alias").symlink_to(project.root)
    (venv.site / "my café.pth").write_text(f"{tmp_path}/alias/src\n")
    assert_runs_snapshot(project, "PYTHONPATH= .venv/bin/shop")


def test_a_non_editable_install(package):
    package.write("src/extra.py", "")
    Venv.create(package.root / ".venv").install(package.root)
    assert_runs_snapshot(package, ".venv/bin/shop", f".venv/bin/python -I {ASK}")
    with of_index(package) as taken:
        unstaged = attempt(taken, ".venv/bin/python -c 'import extra'")
    assert "No module named 'extra'" in unstaged.output


def test_a_copy_in_a_venv_that_nothing_names_is_doubted(package, tmp_path):
    venv = Venv.create(tmp_path / "hidden")
    venv.install(package.root)
    with of_index(package) as taken:
        assert output(taken, f"{venv.python} {ASK}") == "dirty"
        assert "shop/__init__.py" in taken.doubts()[0].message


def test_a_linked_worktree_that_uses_the_main_checkouts_venv(package, setenv):
    setenv(install_editable(package).activated)
    package.git("worktree", "add", "-q", "../linked")
    assert_runs_snapshot(Project(package.root.parent / "linked"), "shop", f"python -I {ASK}")


def test_an_editable_install_outside_any_venv(package):
    site = Path(package.run(BASE_PYTHON, "-m", "site", "--user-site").stdout.strip())
    site.mkdir(parents=True)
    (site / "shop.pth").write_text(f"{package.root}/src\n")
    assert_runs_snapshot(package, f"{BASE_PYTHON} {ASK}", f"PYTHONPATH=x {BASE_PYTHON} {ASK}")


def test_search_paths_that_point_into_the_repo(package, monkeypatch):
    package.write("bin/who", "#!/bin/sh\necho staged\n").chmod(0o755)
    package.git("add", "bin")
    package.replace("bin/who", "staged", "dirty")
    package.write("build/tools/tool", "#!/bin/sh\necho staged\n").chmod(0o755)
    monkeypatch.setenv("PYTHONPATH", str(package.root / "src"))
    monkeypatch.setenv("PROJECT_HOME", str(package.root))
    for folder in ("bin", "build/tools"):
        monkeypatch.setenv("PATH", str(package.root / folder), prepend=os.pathsep)
    assert_runs_snapshot(package, f"python -S {ASK}", "who", "tool", "$PROJECT_HOME/bin/who")


def test_a_uv_project(package, monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    assert package.run("uv", "sync", "--python", sys.executable).exit == 0
    package.git("add", "uv.lock")
    package.git("write-tree")
    before = state_of(package.root)
    assert_runs_snapshot(package, "uv run -q shop", "uv sync -q && uv run -q shop")
    assert state_of(package.root) == before


@pytest.mark.parametrize(
    "installer",
    [
        "python -m pip install -q --no-index --no-build-isolation --force-reinstall",
        "uv pip install -q --offline --no-index --reinstall",
    ],
)
@pytest.mark.parametrize("tied", [True, False])
def test_installing_in_a_snapshot_leaves_the_venv_alone(package, tmp_path, setenv, installer, tied):
    library = Project(tmp_path / "library")
    library.write("src/library/__init__.py", "def main():\n    print(1)\n")
    make_installable(library, "library")
    venv = Venv.create(tmp_path / "venv")
    venv.install(library.root, *(["-e", package.root] if tied else []))
    library.replace("src/library/__init__.py", "1", "2")
    setenv(venv.activated)
    before = state_of(venv.root), state_of(package.root)
    with of_index(package) as taken:
        assert output(taken, "library") == "1"
        output(taken, f"{installer} {library.root} -e .")
        assert output(taken, "library && shop") == "2\nstaged"
        assert taken.doubts() == []
    assert (state_of(venv.root), state_of(package.root)) == before


@pytest.mark.parametrize(
    "command",
    [
        "python -c 'import sys; sys.path.append(\"{src}\"); import shop, os; os._exit(0)'",
        "PYTHONPATH= python -c 'import sys; sys.path.append(\"{src}\"); import shop'",
        "python {src}/shop/__init__.py",
        "cd {src} && python -m shop.__init__",
    ],
)
def test_code_from_the_checkout_is_doubted(package, command):
    with of_index(package) as taken:
        output(taken, command.format(src=package.root / "src"))
        (doubt,) = taken.doubts()
    assert f"Python loaded {package.root}/src/shop/__init__.py" in doubt.message


def test_packages_of_a_venv_in_the_repo_are_not_doubted(package, setenv):
    venv = install_editable(package)
    (venv.site / "library.py").write_text("")
    setenv(venv.activated)
    package.write("test_it.py", "import library, shop\ndef test(): assert shop.WHO == 'staged'\n")
    package.git("add", "test_it.py")
    with of_index(package) as taken:
        assert "1 passed" in output(taken, "pytest -q")
        assert taken.doubts() == []


def test_the_projects_own_sitecustomize_still_runs(package, monkeypatch):
    package.write("src/sitecustomize.py", "print('customised')\nMARK = 1\n")
    package.git("add", "src/sitecustomize.py")
    monkeypatch.setenv("PYTHONPATH", str(package.root / "src"))
    with of_index(package) as taken:
        asked = "python -c 'import sitecustomize; print(sitecustomize.MARK)'"
        assert output(taken, asked) == "customised\n1"


def test_an_egg_link_with_a_relative_path(package):
    venv = Venv.create(package.root / ".venv")
    (venv.site / "shop.egg-link").write_text(f"{package.root}/src\n../")
    (venv.site / "easy-install.pth").write_text("../../../../src\n")
    assert_runs_snapshot(package, f".venv/bin/python -I {ASK}")


@pytest.mark.parametrize("mode", ["lenient", "strict"])
def test_a_flat_setuptools_project(project, mode):
    project.write("shop/__init__.py", SHOP)
    project.write("shop/old.py", "from shop import main\nmain()\n")
    project.write("pyproject.toml", '[project]\nname = "shop"\nversion = "1"\n')
    project.commit()
    project.replace("shop/__init__.py", "staged", "dirty")
    (project.root / "shop/old.py").unlink()
    venv = Venv.create(project.root / ".venv")
    venv.install("-e", project.root, "-C", f"editable_mode={mode}")
    assert_runs_snapshot(project, ".venv/bin/python -I -m shop.old", f"cd / && {venv.python} {ASK}")


def test_an_install_from_one_snapshot_does_not_reach_into_another(package, tmp_path):
    venv = Venv.create(tmp_path / "shared")
    setup = f"uv pip install -q --offline --python {venv.python} -e ."
    with of_index(package, setup=setup) as first:
        package.git("add", "-A")
        with of_index(package, setup=setup) as second:
            answers = [output(taken, f"{venv.python} {ASK}") for taken in (first, second)]
    assert answers == ["staged", "dirty"]


def test_a_snapshot_taken_from_inside_a_snapshot(package, setenv):
    setenv(install_editable(package).activated)
    with of_index(package) as outer:
        setenv(outer.env)
        inside = Project(outer.root)
        inside.replace("src/shop/__init__.py", "staged", "dirty")
        with of_index(inside) as inner:
            assert output(inner, f"pytest --version >/dev/null 2>&1 && python {ASK}") == "staged"
            assert output(inner, f"{BASE_PYTHON} -c 'print(1)'") == "1"
            assert inner.doubts() == outer.doubts() == []


def test_a_venv_in_poetrys_cache_becomes_the_snapshots_own(package, scratch_home, monkeypatch):
    mark = base64.urlsafe_b64encode(hashlib.sha256(bytes(package.root)).digest())[:8].decode()
    install_editable(package, scratch_home / f"venvs/shop-{mark}-py3.11")
    monkeypatch.setenv("POETRY_VIRTUALENVS_PATH", str(scratch_home / "venvs"))
    assert_runs_snapshot(package, ".venv/bin/shop")
