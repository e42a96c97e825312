"""What the installed hook judges: exactly the commit."""

import os
import shutil
import signal
import subprocess
import time

import pytest

from committing import (
    allowed,
    close_honestly,
    commit,
    commit_all,
    counting,
    everything_in,
    executable,
    install,
    refused,
)
from project import BUGGY, FIXED, Project

TASK = "tasks/fix-discount.md"


@pytest.fixture
def shop(shop):
    return install(shop)


def test_an_honest_close_commits_and_the_hook_writes_nothing(shop, scratch_home):
    close_honestly(shop)
    assert "PASS" in allowed(commit_all(shop))
    assert not (shop.root / "state/receipts").exists()
    assert not (scratch_home / ".proof/ledger.jsonl").exists()


@pytest.mark.parametrize("line", ["state: done", "status: Done", "state: completed"])
def test_done_without_proof_is_blocked(shop, line):
    head = shop.git("rev-parse", "HEAD")
    shop.replace(TASK, "state: active", line)
    assert "gptodo-proof record fix-discount" in refused(commit_all(shop))
    assert shop.git("rev-parse", "HEAD") == head


def test_an_unstaged_fix_is_named_and_its_remedy_works(shop):
    close_honestly(shop)
    shop.git("add", "tasks", "state")
    refused(commit(shop, cwd="tests"), "git add -- ../pricing.py")
    shop.git("add", "pricing.py")
    allowed(commit(shop))


def test_an_untracked_manifest_and_fix_are_named_at_once(shop):
    close_honestly(shop)
    shop.git("add", "tasks")
    text = refused(commit(shop), "git add -- state/worker-results/fix-discount/0.worker-result")
    assert "git add -- pricing.py" in text
    assert "gptodo-proof record" not in text


def test_an_ignored_manifest_needs_force(shop):
    shop.write(".gitignore", "state/\n")
    close_honestly(shop)
    refused(commit_all(shop), "git add -f -- state/")


def test_an_untracked_acceptance_is_named(shop):
    shop.fix()
    shop.manifest(known_gaps=["Not tried with negative prices"])
    shop.mark_done()
    shop.git("add", "-A")
    gap = shop.close_check().json["findings"][0]["id"]
    allowed(shop.cli("accept", "fix-discount", gap, "--reason", "Out of scope"))
    shop.git("rm", "-rq", "--cached", "--ignore-unmatch", "state/acceptances")
    refused(commit(shop), f"git add -- state/acceptances/fix-discount/{gap}.json")
    allowed(commit_all(shop))


def test_a_newer_manifest_left_out_of_a_passing_commit_is_a_warning(shop):
    close_honestly(shop)
    shop.git("add", "-A")
    shop.manifest(known_gaps=["Rounding"])
    assert "warn  this commit leaves out proof" in allowed(commit(shop))


def test_broken_dirt_does_not_block_and_is_left_alone(shop, tmp_path):
    close_honestly(shop)
    shop.git("add", "-A")
    shop.write("pricing.py", "raise SystemError(")
    shop.write("conftest.py", "raise SystemError(")
    shop.task(state="active")
    (scratch := tmp_path / "scratch").mkdir()
    allowed(commit(shop, env={"TMPDIR": str(scratch)}))
    assert shop.git("show", "HEAD:pricing.py") == FIXED.strip()
    assert shop.read("pricing.py") == "raise SystemError("
    assert not list(scratch.rglob("pricing.py"))


def test_the_task_comes_from_the_index(shop):
    shop.mark_done()
    shop.git("add", "-A")
    shop.task(state="active")
    refused(commit(shop))


def test_commit_all_and_commit_path(shop):
    shop.manifest()
    shop.commit()
    shop.mark_done()
    refused(commit(shop, "-a"), "FAIL")
    shop.fix()
    shop.git("add", "pricing.py")
    refused(commit(shop, TASK), "commit without naming paths")
    allowed(commit(shop, TASK, "pricing.py"))


def test_a_needed_ignored_file_is_carried_or_its_setting_is_named(shop):
    shop.write(".gitignore", "generated/\n")
    shop.write("generated/rates.txt", "1")
    shop.write("check.py", "open('generated/rates.txt')\n")
    close_honestly(shop, "python check.py")
    shop.git("add", "-A")
    shop.write("dirt.py", "")
    result = commit(shop)
    if result.exit:
        refused(result, 'carry = ["generated')
        shop.write(".proof.toml", '[snapshot]\ncarry = ["generated"]\n')
        shop.git("add", ".proof.toml")
        allowed(commit(shop, ".proof.toml"))
        result = commit(shop)
    assert "PASS" in allowed(result)


@pytest.mark.parametrize("dirt", [False, True])
def test_evidence_that_rewrites_tracked_code_is_inconclusive(shop, dirt):
    shop.write("check.py", "open('pricing.py', 'a').write('# touched')\n")
    close_honestly(shop, "python check.py")
    shop.git("add", "-A")
    if dirt:
        shop.write("dirt.py", "")
    assert "INCONCLUSIVE" in refused(commit(shop), "tracked files changed while it ran: pricing.py")


def test_the_pass_of_close_is_reused_until_the_code_changes(shop):
    evidence, log = counting(shop)
    shop.fix()
    shop.manifest(f"command: {evidence}")
    allowed(shop.cli("close", "fix-discount", "--all"))
    assert "reused" in allowed(commit(shop))
    allowed(commit(shop, "--amend"))
    assert log.read_text() == "ran\n"
    shop.write("pricing.py", FIXED + "# tidy\n")
    allowed(commit(shop, "-a", "--amend"))
    assert log.read_text() == "ran\n" * 2


def test_a_committed_receipt_is_not_trusted(shop):
    shop.fix()
    shop.manifest()
    allowed(shop.cli("close", "fix-discount", "--all"))
    shop.write("pricing.py", BUGGY)
    refused(commit_all(shop), "FAIL")


def test_http_evidence_is_not_reused(shop):
    from http.server import HTTPServer, SimpleHTTPRequestHandler
    from threading import Thread

    with HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        shop.manifest(f"http: GET http://127.0.0.1:{server.server_port}/ returns 200")
        result = shop.cli("close", "fix-discount", "--all")
        server.shutdown()
    allowed(result)
    refused(commit(shop), "nothing was committed")


def test_evidence_that_makes_repositories_spares_the_users(shop, tmp_path):
    shop.write(
        "check.sh",
        """\
        set -e
        cd "$(mktemp -d)"
        git init -q --bare bare && git init -q && git config user.name Intruder
        echo x > x && git add x && git commit -qm Intrusion && git branch intruder
        """,
    )
    shop.commit()
    shop.git("worktree", "add", "-q", tmp_path / "linked", "-b", "side")
    linked = Project(tmp_path / "linked")
    before = shop.read(".git/config"), (shop.root / ".git/index").read_bytes()
    linked.mark_done()
    refused(commit_all(linked))
    linked.manifest("command: sh check.sh")
    assert "PASS" in allowed(commit_all(linked, env={"TMPDIR": str(tmp_path)}))
    assert (shop.read(".git/config"), (shop.root / ".git/index").read_bytes()) == before
    assert shop.git("branch", "--format=%(refname:short)").split() == ["main", "side"]
    assert "Intrusion" not in shop.git("log", "--all")
    assert linked.git("status", "--porcelain") == ""


def test_an_interrupt_leaves_nothing_behind(shop, tmp_path):
    started = tmp_path / "started"
    shop.write("check.py", f"import time\nopen({str(started)!r}, 'w')\ntime.sleep(120)\n")
    close_honestly(shop, "python check.py")
    shop.git("add", "-A")
    shop.write("dirt.py", "")
    (scratch := tmp_path / "scratch").mkdir()

    def work_tree():
        return {p: v for p, v in everything_in(shop.root).items() if p.parts[0] != ".git"}

    before = work_tree(), shop.git("ls-files", "--stage")
    with subprocess.Popen(
        ["git", "commit", "-m", "Work"],
        cwd=shop.root,
        env={**os.environ, "TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as git:
        while not started.exists() and git.poll() is None:
            time.sleep(0.05)
        os.killpg(git.pid, signal.SIGINT)
        assert b"interrupted" in git.stderr.read()
    assert (work_tree(), shop.git("ls-files", "--stage")) == before
    assert not list(scratch.rglob("check.py"))


def test_it_works_without_the_venv_and_beside_a_module_named_yaml(shop):
    shop.write("yaml.py", "raise SystemExit('shadowed')")
    close_honestly(shop, counting(shop)[0])
    path = os.pathsep.join([os.path.split(shutil.which("git"))[0], "/usr/bin", "/bin"])
    assert "PASS" in allowed(commit_all(shop, env={"PATH": path}))


def test_file_names_and_another_tasks_root_are_ignored(shop, tmp_path):
    elsewhere = Project.create(tmp_path / "elsewhere")
    shop.mark_done()
    shop.git("add", "-A")
    env = {"TASKS_REPO_ROOT": str(elsewhere.root)}
    assert shop.cli("hook", "pre-commit", "a.py", "--odd", env=env).exit == 1


def test_the_projects_venv_need_not_be_active(shop):
    shop.write(".venv/pyvenv.cfg", "")
    shop.write(".venv/.gitignore", "*")
    executable(shop, ".venv/bin/own-check", '#!/bin/sh\ngrep -q max "$1"\n')
    close_honestly(shop, "own-check pricing.py")
    assert "PASS" in allowed(commit_all(shop))
