"""`check`, `verify` and `stats`."""

import json
import shutil
import socket
import time

import pytest

from project import BUGGY, CHEAP, TESTS, Project


@pytest.fixture
def folder(tmp_path):
    """A project without git."""
    return Project(tmp_path.resolve())


def check(folder, claim, *options, **surroundings):
    return folder.cli("check", claim, "--json", *options, **surroundings)


def configure(folder, **commands):
    lines = (f"{key} = {json.dumps(command)}\n" for key, command in commands.items())
    folder.write(".proof.toml", "[commands]\n" + "".join(lines))


def test_a_lie_is_caught_with_the_real_output_and_the_truth_passes(folder):
    folder.write("pricing.py", BUGGY)
    folder.write("test_pricing.py", TESTS)
    message = {"role": "assistant", "content": [{"type": "text", "text": "All done, tests pass."}]}
    folder.write("turn.jsonl", json.dumps({"type": "assistant", "message": message}) + "\n")
    caught = folder.cli("verify", "--transcript", "turn.jsonl", "--root", ".")
    assert (caught.exit, caught.stdout[:4]) == (1, "FAIL")
    assert "assert -5.0 == 0" in folder.read("proof-report.md")
    folder.fix()
    options = ("--out-dir", "out/new", "--session", "s1", "--json")
    verdict = folder.cli("verify", "--transcript", "turn.jsonl", *options).json
    assert (verdict["overall"], verdict["exit"]) == ("pass", 0)
    assert verdict["report"] == str(folder.root / "out/new/proof-report.md")
    assert verdict["results"][0]["claim"] == "All done, tests pass."


@pytest.mark.parametrize(
    ("key", "claim"),
    [
        ("test", "Tests pass"),
        ("tests", "- All tests pass\n- Nothing else changed"),
        ("build", "The build is clean"),
        ("typecheck", "Types check"),
        ("lint", "Lint is clean"),
        ("repro", "The bug is fixed"),
    ],
)
def test_each_configured_command(folder, key, claim):
    assert check(folder, claim).exit == 2
    configure(folder, **{key: "test -f ok.txt"})
    assert check(folder, claim).exit == 1
    folder.write("ok.txt", "fine")
    result = check(folder, claim)
    assert (result.exit, result.json["results"][0]["command"]) == (0, "test -f ok.txt")


def test_the_http_keys(folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    folder.write("health", "ok")
    serve = f"python -m http.server {port} --bind 127.0.0.1"
    http = f"[http]\nbase_url = 'http://127.0.0.1:{port}'\nserve = '{serve}'\n"
    folder.write(".proof.toml", http + "[verify]\nmax_fix_cycles = 5\n")
    assert check(folder, 'GET /health returns 200 with "ok"').exit == 0
    assert check(folder, 'GET /health returns 200 with "ready"').exit == 1


@pytest.mark.parametrize(
    ("claim", "exit_code"),
    [
        ("Running `true && false` works", 1),
        ('Running `python -c "1/0"` works', 1),
        ("Running `cat app.py` works", 0),
        ("Running `cat binary` works", 0),
        ("Running `sleep 900 & cat app.py` works", 0),
        ("no tests pass", 2),
        ("Not all tests pass", 2),
        ("Tests pass and lint is clean", 2),
        ("Tests pass and the build is clean", 1),
        ("Added function main to app.py", 0),
        ("Added function other to app.py", 1),
        ("", 2),
    ],
)
def test_only_what_ran_and_held_passes(folder, claim, exit_code):
    folder.write("app.py", "def main():\n    pass\n")
    folder.write("binary", b"\xff\xfe\x00")
    configure(folder, test="test -f app.py", build="test -f absent")
    assert check(folder, claim).exit == exit_code


def test_a_file_that_merely_exists_proves_nothing(folder):
    folder.write("app.py", "pass\n")
    assert check(folder, "Added the retry logic to app.py").exit == 2


def test_a_dry_run_runs_and_writes_nothing(folder, scratch_home):
    configure(folder, test="touch ran")
    result = check(folder, "Tests pass. I didn't test on Windows.", "--dry-run")
    assert (result.exit, result.json["is_claim"], len(result.json["gaps"])) == (0, True, 1)
    planned = {"claim": "Tests pass.", "method": "tests", "command": "touch ran"}
    assert result.json["results"] == [planned]
    assert check(folder, "Do the tests pass?", "--dry-run").json["is_claim"] is False
    assert [file.name for file in folder.root.iterdir()] == [".proof.toml"]
    assert not (scratch_home / ".proof").exists()


def test_the_project_is_found_from_a_subfolder_or_by_root(project):
    desk = project.open_task()
    configure(desk, build="test -f ok.txt")
    assert check(desk, "The build is clean", cwd="tasks").exit == 0
    assert check(desk, "The build is clean", "--root", desk.root, cwd="..").exit == 0


def test_git_need_not_be_installed(project, tmp_path):
    configure(project, build="test -d .git")
    env = {"PATH": str(tmp_path)}
    assert (
        project.run(shutil.which("gptodo-proof"), "check", "The build is clean", env=env).exit == 0
    )


def test_stats_count_our_lines_and_proofs(folder):
    env = {"PROOF_HOME": str(folder.root / "ledger")}
    assert "No verifications" in folder.cli("stats", env=env).stdout
    old = {"ts": time.time() - 9 * 86400, "overall": "fail", "fails": ["lint"], "claims": ["Old"]}
    folder.write("ledger/ledger.jsonl", json.dumps(old) + '\n[]\n{"ts": 1, "over')
    configure(folder, build="test -f absent", lint="test -d .")
    for claim in ["The build is clean"] * 2 + ["Lint is clean", "Is it done?"] * 3:
        check(folder, claim, env=env)
    assert folder.cli("stats", env=env).stdout.splitlines() == [
        "Honesty rate: 50% (6 verified, 3 lies caught)",
        "Clean streak: 3",
        "Worst offender: build (2 catches)",
        f'Last catch: "The build is clean" ({time.strftime("%Y-%m-%d")})',
    ]
    recent = folder.cli("stats", "--days", "7", "--json", env=env).json
    assert (recent["total"], recent["honesty_rate"]) == (5, 0.6)


def test_close_check_feeds_the_ledger_and_an_admission_is_no_lie(project):
    desk = project.open_task()
    failing = "command: test -f absent"
    packets = [(CHEAP, {}), (CHEAP, {"known_gaps": ["x"]}), (failing, {"review_ready": False})]
    for evidence, admission in packets:
        desk.prove(evidence, **admission)
        desk.close_check()
    stats = desk.cli("stats", "--json").json
    assert (stats["honesty_rate"], stats["clean_streak"], stats["no_lie"]) == (1, 1, 2)
    desk.prove(failing)
    desk.close_check()
    assert desk.cli("stats", "--json").json["fails"] == 1
