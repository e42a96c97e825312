"""However a project is installed, the hook runs the commit's code and not the checkout's."""

import shutil

import pytest

from committing import allowed, commit, install, refused
from editable import Venv, install_editable, make_installable
from project import Project
from snapshots import add_submodule

CHECK = "import shop\nassert shop.WORD == 'fixed'\n"


def assert_judges_the_index(project, path, command, env=None):
    """`path` says "buggy", and `command` passes once it says "fixed"."""
    project.task()
    project.manifest(f"command: {command}")
    install(project).commit()
    project.mark_done()
    project.git("add", "-A")
    project.replace(path, "buggy", "fixed")
    allowed(project.run("sh", "-c", command, env=env))
    assert "FAIL  fix-discount" in refused(commit(project, env=env), "git add -- ")
    project.git("add", "-A")
    project.replace(path, "fixed", "buggy again")
    assert "PASS" in allowed(commit(project, env=env))


@pytest.mark.parametrize("where", [".venv", "../outside"])
def test_an_editable_src_layout(project, where):
    project.write("src/shop/__init__.py", "WORD = 'buggy'\n")
    project.write("checks/word.py", CHECK)
    env = install_editable(project, where).activated
    assert_judges_the_index(project, "src/shop/__init__.py", "python checks/word.py", env)


def test_an_editable_flat_layout(project):
    project.write("shop.py", "WORD = 'buggy'\n")
    project.write("checks/word.py", CHECK)
    (Venv.create(project.root / ".venv").site / "shop.pth").write_text(f"{project.root}\n")
    assert_judges_the_index(project, "shop.py", ".venv/bin/python checks/word.py")


def test_a_uv_project(project):
    project.write("src/shop/__init__.py", "WORD = 'buggy'\n")
    project.write("checks/word.py", CHECK)
    make_installable(project)
    allowed(project.run("uv", "sync", "--offline"))
    command = "uv run --offline python checks/word.py"
    assert_judges_the_index(project, "src/shop/__init__.py", command)


def test_a_node_workspace(project):
    if not shutil.which("npm"):
        pytest.skip("needs npm")
    project.write(".gitignore", "node_modules\n")
    project.write("package.json", '{"workspaces": ["core"]}')
    project.write("core/package.json", '{"name": "@shop/core", "version": "1.0.0"}')
    project.write("core/index.js", "module.exports = 'buggy'")
    project.write("word.js", "require('assert').equal(require('@shop/core'), 'fixed')")
    allowed(project.run("npm", "install", "--offline", "--no-audit", "--no-update-notifier"))
    assert_judges_the_index(project, "core/index.js", "node word.js")


def test_a_submodule(project, tmp_path):
    library = Project.create(tmp_path / "library")
    library.write("word.txt", "buggy")
    library.commit()
    add_submodule(project, library, "lib")
    project.task(state="done")
    project.manifest("command: grep fixed lib/word.txt")
    install(project).git("add", "-A")
    inner = Project(project.root / "lib")
    inner.write("word.txt", "fixed")
    inner.commit()
    refused(commit(project), "git add -- lib")
    project.git("add", "lib")
    inner.write("word.txt", "buggy again")
    assert "PASS" in allowed(commit(project))
