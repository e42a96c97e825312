"""The literal `gptodo close-check`, beside the real gptodo and without it."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from project import CLAIM, CLAMP

REAL = Path(sys.executable).with_name("gptodo")
needs_gptodo = pytest.mark.skipif(not REAL.exists(), reason="gptodo is not installed")
DONE = ("--set", "state", "done")


@pytest.fixture
def launcher(project, scratch_home, monkeypatch):
    folder = scratch_home / "my bin"
    assert project.cli("shim", "install", "--dir", folder).exit == 0
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    return folder / "gptodo"


@needs_gptodo
def test_a_task_of_the_real_gptodo_from_opt_in_to_close(project, launcher):
    project.add_shop()
    (project.root / "tasks/fix-discount.md").unlink()
    assert project.run("gptodo", "add", "Fix discount", "--state", "new").exit == 0
    assert project.cli("require", "fix-discount").exit == 0
    assert project.run("gptodo", "edit", "fix-discount", "--set", "state", "active").exit == 0
    project.commit()
    refused = project.run("gptodo", "close-check", "fix-discount")
    assert (refused.exit, "next: gptodo-proof record fix-discount" in refused.stdout) == (1, True)

    project.fix()
    assert project.cli("record", "fix-discount", "--claim", CLAIM, "--run", CLAMP).exit == 0
    assert project.run("gptodo", "close-check", "fix-discount", "--json").json["overall"] == "pass"
    assert project.cli("close", "fix-discount", "--all").exit == 0
    assert project.run("gptodo", "check").exit == 0
    assert "done" in project.run("gptodo", "show", "fix-discount").stdout


@needs_gptodo
def test_an_edit_to_done_goes_through_only_with_proof(desk, launcher):
    desk.replace("tasks/fix-discount.md", "state:", "created: 2026-05-16\nrecur: 7d\nstate:")
    before = desk.read("tasks/fix-discount.md")
    refused = desk.run("gptodo", "edit", "fix-discount", *DONE)
    assert (refused.exit, desk.read("tasks/fix-discount.md")) == (1, before)
    desk.prove()
    assert desk.run("gptodo", "edit", "fix-discount", *DONE).exit == 0
    assert "state: active" not in desk.read("tasks/fix-discount.md")


@pytest.mark.parametrize(
    ("arguments", "cwd"),
    [
        ("edit --set=state done tasks/fix-discount.md", "."),
        ("-v edit chore fix-discount --add tag x --set state done", "tasks"),
        ("--tasks-dir repo/tasks edit fix-discount --set state done", ".."),
        ("--tasks-dir=repo/tasks close-check fix-discount", ".."),
        ("edit fix-discount --set state done", "projects/nested"),
        ("close-check fix-discount", "projects/nested"),
        ("edit inner --set state done", "agent"),
    ],
)
def test_the_task_that_gptodo_would_edit_is_the_one_judged(desk, launcher, arguments, cwd):
    desk.task("chore", checks="")
    desk.write("agent/gptme.toml", "")
    desk.write("agent/tasks/inner.md", desk.read("tasks/fix-discount.md"))
    desk.git("init", "-q", "projects/nested")
    result = desk.run("gptodo", *arguments.split(), cwd=cwd)
    assert (result.exit, "no manifest holds" in result.stdout) == (1, True)


@pytest.mark.parametrize(
    "arguments",
    [
        ["list", "two words", "*"],
        ["add", "edit"],
        ["edit", "fix-discount", "--set", "state", "cancelled"],
        ["edit", "fix-discount", "--set-subtask", "state", "done"],
        ["edit", "chore", *DONE],
        ["edit", "absent", *DONE],
    ],
    ids=" ".join,
)
def test_the_rest_is_passed_on_with_its_input_and_exit_code(desk, launcher, arguments):
    desk.task("chore", checks="")
    desk.task("archive/chore", checks="")
    other = desk.write("../other/gptodo", '#!/bin/sh\nprintf "%s|" "$@"; cat; exit 7\n')
    other.chmod(0o755)
    path = os.pathsep.join([str(launcher.parent), str(other.parent), os.environ["PATH"]])
    result = desk.run(launcher, *arguments, env={"PATH": path}, stdin="body")
    assert (result.exit, result.text) == (7, "|".join([*arguments, "body"]))


def test_without_gptodo_close_check_still_works(desk, launcher):
    folders = [folder for folder in os.get_exec_path() if not Path(folder, "gptodo").exists()]
    env = {"PATH": os.pathsep.join([str(launcher.parent), *folders])}
    desk.prove()
    desk.write("yaml.py", "raise SystemExit('shadowed')")
    assert desk.run(launcher, "close-check", "fix-discount", env=env).exit == 0
    assert desk.run(launcher, "close-check", "absent", env=env).exit == 3
    listed = desk.run(launcher, "list", env=env)
    assert (listed.exit, "the real gptodo is not on PATH" in listed.stderr) == (127, True)


@pytest.mark.parametrize("kind", ["file", "dangling link"])
def test_a_foreign_gptodo_is_never_touched(desk, kind):
    file = desk.root / "gptodo"
    file.write_text("#!/bin/sh\n") if kind == "file" else file.symlink_to("absent")
    before = file.lstat()
    assert desk.cli("shim", "install", "--dir", desk.root).exit == 3
    assert "No launcher" in desk.cli("shim", "remove", "--dir", desk.root).stdout
    assert file.lstat().st_ctime_ns == before.st_ctime_ns


def test_install_picks_a_folder_on_path_and_remove_undoes_it(desk, scratch_home, monkeypatch):
    monkeypatch.setenv("PATH", str(scratch_home / ".local/bin"), prepend=os.pathsep)
    for _ in range(2):
        assert desk.cli("shim", "install").stdout == f"Wrote {shutil.which('gptodo')}\n"
    assert (scratch_home / ".local/bin/gptodo").exists()
    assert desk.cli("shim", "remove").exit == 0
    assert not (scratch_home / ".local/bin/gptodo").exists()


def test_otherwise_it_prints_the_line_to_add(desk, scratch_home):
    line = desk.cli("shim", "install").stdout.splitlines()[-1]
    found = Path(desk.run("sh", "-c", f"{line}; command -v gptodo").stdout.strip())
    assert found == scratch_home / ".proof/bin/gptodo"
    desk.cli("shim", "remove")
    assert not found.exists()
