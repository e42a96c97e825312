"""`init` beside other hooks and hook managers."""

import shutil
import sys
from pathlib import Path

import pytest
import yaml

from committing import (
    allowed,
    close_honestly,
    commit_all,
    everything_in,
    executable,
    install,
    refused,
)
from project import Project

CONFIG = ".pre-commit-config.yaml"
THEIRS = "- repo: local\n  hooks: [{id: a, name: theirs, entry: 'true', language: system}]\n"
SHELL_HOOK = """\
#!/bin/sh
. "$(dirname "$0")/helper"
echo "ran $word $(basename "$0")"
exec test ! -e veto
"""
PYTHON_HOOK = """\
#!/usr/bin/env python3
import os
print("ran helped pre-commit")
exit(7 * os.path.exists("veto"))
"""


def assert_gated(project, **options):
    project.mark_done()
    text = refused(commit_all(project, **options))
    project.task()
    return text


def assert_portable(project):
    project.git("add", "-A")
    assert project.run("git", "grep", "--cached", "-F", sys.prefix).exit == 1


@pytest.mark.parametrize("folder", [".git/hooks", ".githooks"])
@pytest.mark.parametrize("script", [SHELL_HOOK, PYTHON_HOOK], ids=["shell", "python"])
def test_an_existing_hook_keeps_running_with_its_exit_code(shop, folder, script):
    shop.git("config", "core.hooksPath", folder)
    shop.write(f"{folder}/helper", "word=helped\n")
    executable(shop, f"{folder}/pre-commit", script)
    before = everything_in(shop.root)
    allowed(install(shop).cli("uninstall"))
    assert everything_in(shop.root) == before

    assert_gated(install(shop))
    assert_portable(shop)
    assert "ran helped pre-commit" in allowed(commit_all(shop, "--allow-empty"))
    shop.write("veto", "")
    assert shop.run(f"{folder}/pre-commit").exit == (7 if script == PYTHON_HOOK else 1)


def test_a_linked_hook_is_not_written_through(shop):
    script = executable(shop, "scripts/check", "#!/bin/sh\necho ran mine\n")
    (shop.root / ".git/hooks/pre-commit").symlink_to("../../scripts/check")
    before = everything_in(shop.root)
    install(shop)
    assert "ran mine" in allowed(shop.run(".git/hooks/pre-commit"))
    assert script.read_text() == "#!/bin/sh\necho ran mine\n"
    allowed(shop.cli("uninstall"))
    assert everything_in(shop.root) == before


def test_a_disabled_hook_stays_disabled(shop):
    shop.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n")
    allowed(commit_all(install(shop), "--allow-empty"))


def test_init_in_a_linked_worktree_gates_them_all(shop, tmp_path):
    shop.git("worktree", "add", "-q", tmp_path / "linked")
    assert_gated(install(Project(tmp_path / "linked")))
    assert_gated(shop)


@pytest.mark.parametrize("existing", ["", "echo ran mine\n"])
def test_husky(shop, existing):
    # As husky 9 lays it out: generated, ignored scripts that run the user's with `sh -e`.
    shop.write(".husky/_/.gitignore", "*")
    executable(shop, ".husky/_/pre-commit", '#!/bin/sh\nsh -e "${0%/*}/../pre-commit"\n')
    shop.git("config", "core.hooksPath", ".husky/_")
    if existing:
        shop.write(".husky/pre-commit", existing)
    generated = everything_in(shop.root / ".husky/_")
    assert_gated(install(shop))
    assert_portable(shop)
    assert existing[5:] in allowed(commit_all(shop))
    assert everything_in(shop.root / ".husky/_") == generated


def test_a_clone_that_never_ran_init_is_gated_by_the_tracked_hook(shop, tmp_path):
    shop.git("config", "core.hooksPath", ".githooks")
    install(shop).commit()
    shop.git("clone", "-q", "-c", "core.hooksPath=.githooks", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    clone.write("app.py", "")
    allowed(commit_all(clone, env={"PATH": f"{Path(shutil.which('git')).parent}:/usr/bin:/bin"}))
    assert_gated(clone)
    allowed(clone.cli("uninstall"))
    assert not (clone.root / ".githooks/pre-commit").exists()


class TestGlobalFolder:
    @pytest.fixture
    def hook(self, shop, scratch_home):
        shop.git("config", "--global", "core.hooksPath", "~/hooks")
        return executable(shop, scratch_home / "hooks/pre-commit", "#!/bin/sh\n")

    @pytest.mark.parametrize("way", [0, 1])
    def test_it_is_never_edited_and_both_remedies_work(self, shop, hook, way):
        before = everything_in(hook.parent)
        result = shop.cli("init", "--json")
        assert result.exit == 3
        assert everything_in(hook.parent) == before
        _, command, _, line = result.json["problems"][0].splitlines()
        if way:
            hook.write_text(f"#!/bin/sh\n{line}\n")
        else:
            allowed(shop.run("sh", "-c", command.removeprefix("fix: ")))
        assert_gated(install(shop))

    def test_one_that_runs_the_framework_gets_an_entry(self, shop, hook):
        hook.write_text(f"#!/bin/sh\n[ ! -f {CONFIG} ] || exec pre-commit run\n")
        assert_gated(install(shop))
        assert not (shop.root / ".git/hooks/pre-commit").exists()


@pytest.mark.parametrize("manager", ["pre-commit", "prek"])
class TestFramework:
    @pytest.fixture(autouse=True)
    def configured(self, shop, manager):
        if not shutil.which(manager):
            pytest.skip(f"needs {manager}")
        shop.write(CONFIG, f"repos:\n{THEIRS}")
        shop.commit()

    def test_it_gets_an_entry_instead_of_a_hook(self, shop, manager):
        allowed(shop.run(manager, "install"))
        hooks = everything_in(shop.root / ".git/hooks")
        assert "theirs" in assert_gated(install(shop))
        assert everything_in(shop.root / ".git/hooks") == hooks
        assert_portable(shop)
        close_honestly(shop)
        shop.git("add", CONFIG, "tasks", "state")
        shop.git("reset", "-q", "pricing.py")
        refused(shop.run("git", "commit", "-m", "Work"), "git add -- pricing.py")
        assert "PASS" in allowed(commit_all(shop))
        shop.git("rm", "-rq", "state")
        refused(commit_all(shop, "--amend"))

    def test_installed_after_init_it_runs_the_gate_once(self, shop, manager):
        assert_gated(install(shop))
        allowed(shop.run(manager, "install"))
        assert assert_gated(shop).count("FAIL  fix-discount") == 1
        allowed(shop.cli("uninstall"))
        shop.mark_done()
        allowed(commit_all(shop))

    def test_the_shipped_hook_definition(self, shop, manager):
        manifest = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
        allowed(shop.run(manager, "validate-manifest", manifest))
        (hook,) = yaml.safe_load(manifest.read_text())
        local = {"repo": "local", "hooks": [hook | {"language": "system"}]}
        shop.write(CONFIG, yaml.safe_dump({"repos": [local]}))
        allowed(shop.run(manager, "install"))
        assert_gated(shop)
        assert CONFIG not in allowed(shop.cli("init"))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "repos:\n",
        "repos: []  # none yet\n",
        "{repos: [{repo: meta, hooks: []}], fail_fast: true}",
        "repos:\n-   repo: meta\n    hooks: []",
        "repos:\r\n  - repo: meta\r\n    hooks: []\r\n\r\n# CI\r\nci:\r\n  skip: []\r\n",
        "---\nrepos:\n  - {repo: meta, hooks: []}\n...\n",
    ],
)
def test_the_entry_fits_any_layout_of_the_file(project, text):
    project.write(CONFIG, text.encode())
    before = yaml.safe_load(text) or {}
    after = yaml.safe_load(install(project).read(CONFIG))
    assert after["repos"].pop()["hooks"][0]["id"] == "gptodo-proof"
    assert after == before | {"repos": before.get("repos") or []}
    project.write(CONFIG, b"# Edited\n" + (project.root / CONFIG).read_bytes())
    allowed(project.cli("uninstall"))
    assert (yaml.safe_load(project.read(CONFIG)) or {}) == before
