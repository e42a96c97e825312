"""Naming a task, finding the project, and what the caller gets back."""

import contextlib
import json
import os
import pathlib
import pty
import signal
import subprocess
import sys
import unicodedata

import pytest

import gptodo_proof
from gptodo_proof.cli.boundary import guarded

GATED = "---\nid: BACK-4.10\nstatus: To Do\nlabels: [needs-proof]\n---\n"


def test_the_verdict_as_json(desk):
    desk.prove("command: cat ok.txt", known_gaps=["x"])
    result = desk.close_check()
    verdict, (ran,), (finding,) = result.json, result.json["results"], result.json["findings"]
    assert (verdict["overall"], verdict["exit"], verdict["task_id"]) == ("fail", 1, "fix-discount")
    assert (desk.root / verdict["report"]).is_file()
    assert ran.keys() >= {"claim", "method", "command", "raw_output", "verdict", "confidence"}
    assert (ran["raw_output"].strip(), ran["verdict"], result.stderr) == ("fine", "pass", "")
    assert finding.keys() >= {"id", "code", "severity", "message", "remedy"}
    assert desk.close_check().json["findings"] == [finding]


def test_it_always_runs_again_and_keeps_the_attempts(desk):
    desk.write(".gitignore", "flag\n")
    flag = desk.write("flag", "")
    desk.prove("command: test -f flag")
    assert desk.close_check().exit == 0
    flag.unlink()
    assert desk.close_check().exit == 1
    receipt = json.loads(desk.read("state/receipts/fix-discount.json"))
    assert (receipt["overall"], [a["verdict"] for a in receipt["attempts"]]) == ("fail", ["pass"])


def test_a_task_that_did_not_opt_in_leaves_no_trace(desk, scratch_home):
    desk.task("chore", checks="")
    result = desk.close_check("chore")
    assert (result.exit, result.json["overall"]) == (0, "not_gated")
    assert not (desk.root / "state").exists()
    assert not (scratch_home / ".proof").exists()


@pytest.mark.parametrize(("others", "exit_code"), [([], 0), (["unsure"], 2), (["unsure", "no"], 1)])
def test_several_tasks_give_a_list_and_the_worst_exit_code(desk, others, exit_code):
    desk.task("chore", checks="")
    desk.task("unsure")
    desk.task("no")
    desk.prove()
    desk.prove("lint", task="unsure")
    result = desk.cli("close-check", "fix-discount", "chore", *others, "--json")
    assert (result.exit, len(result.json)) == (exit_code, 2 + len(others))


@pytest.mark.parametrize(
    ("name", "cwd"),
    [
        ("back-4.10", "."),
        ("BACK-4.10 - Café 価格", "."),
        ("back-4.10 - café 価格.md", "tasks"),
        ("backlog/tasks/FILE", "tasks"),
        ("../backlog/tasks/FILE", "tasks"),
        ("ROOT/backlog/tasks/FILE", "backlog"),
    ],
)
def test_a_task_goes_by_id_stem_or_path_from_any_folder(desk, name, cwd):
    file = unicodedata.normalize("NFD", "back-4.10 - Café 価格.md")
    desk.write(f"backlog/tasks/{file}", GATED)
    desk.prove(task="BACK-4.10")
    result = desk.close_check(name.replace("FILE", file).replace("ROOT", str(desk.root)), cwd=cwd)
    assert (result.exit, result.json["task_id"]) == (0, "BACK-4.10")


def test_an_ambiguous_name_lists_the_candidates(desk):
    desk.write("tasks/archive/fix-discount.md", "---\nstate: done\n---\n")
    result = desk.close_check()
    assert result.exit == 3
    assert "tasks/archive/fix-discount.md\n  tasks/fix-discount.md" in result.json["error"]
    assert desk.close_check("tasks/fix-discount.md").exit == 1


def test_a_task_outside_the_task_folders_says_how_to_list_it(desk):
    desk.write("apps/shop/tasks/a.md", GATED)
    assert 'list "apps/shop/tasks" in [tasks] dirs' in desk.close_check("a").json["error"]


def test_the_exit_code_holds_with_nowhere_to_print(desk):
    assert desk.run("sh", "-c", "gptodo-proof close-check fix-discount >&- 2>&-").exit == 1


def test_the_project_may_be_named_from_outside(desk):
    desk.prove()
    assert desk.cli("close-check", "fix-discount", "--root", desk.root, cwd="..").exit == 0
    assert desk.close_check(cwd="..", env={"TASKS_REPO_ROOT": str(desk.root)}).exit == 0
    assert desk.close_check(cwd="..", env={"GPTODO_TASKS_DIR": f"{desk.root}/tasks"}).exit == 0
    assert "not in a git repository" in desk.close_check(cwd="..").json["error"]


@pytest.mark.parametrize("by", ["variable", "policy"])
def test_the_task_folders_can_be_replaced(desk, by):
    desk.write("work/items/a.md", GATED)
    desk.write(".proof.toml", "[tasks]\ndirs = ['work/']\n" if by == "policy" else "")
    env = {"GPTODO_TASKS_DIR": "work"} if by == "variable" else {}
    assert (desk.close_check("a", env=env).exit, desk.close_check(env=env).exit) == (1, 3)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("close-check fix-discont", "did you mean fix-discount?"),
        ("close-check", "Missing argument"),
        ("close-check fix-discount --nope", "No such option"),
        ("close fix-discount --root absent", "is not a folder"),
        ("record fix-discount", "needs a claim and evidence"),
        ("require fix-discount red-gren", "did you mean red_green?"),
        ("accept fix-discount gap-1", "--reason"),
        ("validate absent.json", "absent.json: No such file"),
        ("verify --transcript absent.jsonl", "absent.jsonl"),
        ("stats --days soon", "--days"),
    ],
)
def test_bad_usage_is_exit_3_in_words_or_as_json(desk, arguments, said):
    in_words, as_json = desk.cli(*arguments.split()), desk.cli(*arguments.split(), "--json")
    assert (in_words.exit, in_words.stdout, said in in_words.stderr) == (3, "", True)
    assert (as_json.exit, as_json.json["exit"], said in as_json.json["error"]) == (3, 3, True)


def test_a_malformed_policy_is_exit_3(desk):
    desk.write(".proof.toml", "[gate]\ncheks = []\n")
    result = desk.close_check()
    assert (result.exit, result.json["error"][:26]) == (3, ".proof.toml:2: gate.cheks:")


def test_a_crash_is_exit_4_with_the_traceback_in_a_file(capsys):
    assert guarded(lambda: 1 // 0, as_json=True) == 4
    error = json.loads(capsys.readouterr().out)["error"]
    log = pathlib.Path(error.rpartition(": ")[2].removesuffix(")"))
    assert "Traceback" in log.read_text()
    assert "Traceback" not in error
    log.unlink()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_is_exit_130_and_writes_no_receipt(desk, tmp_path, number):
    started = tmp_path / "started"
    os.mkfifo(started)
    desk.prove(f"command: date > {started} && sleep 60 && test -f ok.txt")
    argv = ["gptodo-proof", "close-check", "fix-discount", "--json"]
    with subprocess.Popen(
        argv,
        cwd=desk.root,
        stdout=subprocess.PIPE,
        # A test run in the background ignores SIGINT, and so would its children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as gate:
        started.read_text()
        gate.send_signal(number)
        assert (json.load(gate.stdout)["exit"], gate.wait()) == (130, 130)
    assert not (desk.root / "state/receipts").exists()


def test_a_terminal_shows_progress(desk):
    desk.prove("command: test -f ok.txt && sleep 0.3")
    screen, terminal = pty.openpty()
    argv, env = ["gptodo-proof", "close-check", "fix-discount"], os.environ | {"TERM": "xterm"}
    shown = b""
    with subprocess.Popen(argv, cwd=desk.root, env=env, stdout=terminal, stderr=terminal):
        os.close(terminal)
        with contextlib.suppress(OSError):  # how a closed terminal ends on Linux
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    progress, verdict, _ = shown.partition(b"PASS\x1b[0m")
    assert verdict
    assert b"test -f ok.txt" in progress


def test_the_python_api(desk):
    refused = gptodo_proof.close_check("fix-discount", desk.root)
    assert (refused.verdict, refused.findings[0].code) == ("fail", "missing-packet")
    desk.prove()
    assert gptodo_proof.close_check("fix-discount", desk.root).verdict is gptodo_proof.Verdict.PASS
    with pytest.raises(gptodo_proof.GateError, match="no task is named"):
        gptodo_proof.close_check("absent", desk.root)
    assert all(hasattr(gptodo_proof, name) for name in gptodo_proof.__all__)


def test_importing_the_package_loads_nothing_else(project):
    code = "import sys; old = set(sys.modules); import gptodo_proof; print(*set(sys.modules) - old)"
    assert project.run(sys.executable, "-c", code).stdout.split() == ["gptodo_proof"]
