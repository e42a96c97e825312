"""What close-check makes of the checkout: demands, the fingerprint, the policy, ignore rules."""

import pytest


def fingerprint(desk):
    return desk.close_check().json["digests"]["code"]


def test_tasks_and_proof_are_not_code(desk):
    desk.write(".gitignore", "*.log\n")
    desk.write(".proof.toml", "[fingerprint]\nexclude = ['journal/']\n")
    before = fingerprint(desk)
    desk.record()
    assert desk.cli("close", "fix-discount", "--all").exit == 0
    desk.commit("Close")
    (desk.root / "tasks/archive").mkdir()
    desk.git("mv", "tasks/fix-discount.md", "tasks/archive")
    for path in ("proof-report.md", "a.log", "journal/today.md", "__pycache__/a.pyc", "tasks/b.md"):
        desk.write(path, "x")
    assert fingerprint(desk) == before


@pytest.mark.parametrize("path", ["ok.txt", "untracked.py", "tasks/helper.py", "state/data.json"])
def test_everything_else_is(desk, path):
    before = fingerprint(desk)
    desk.write(path, "changed")
    assert fingerprint(desk) != before


def test_a_tracked_file_that_changes_under_the_evidence_is_inconclusive(desk):
    desk.prove("command: date >> ok.txt && test -f ok.txt")
    result = desk.close_check()
    assert (result.exit, result.codes) == (2, {"code-changed"})
    assert "changed while it ran: ok.txt" in result.json["findings"][0]["message"]


def test_an_untracked_leftover_is_no_change(desk):
    desk.prove("command: touch .coverage out.tmp && test -f ok.txt")
    assert desk.close_check().exit == 0


@pytest.mark.parametrize(
    ("evidence", "code"),
    [
        ("command: no-such-tool-here", "tool-missing"),
        ({"type": "command", "command": "sleep 60 && test -f ok.txt", "timeout": 0.1}, "timeout"),
        ("lint", "no-command"),
    ],
)
def test_what_cannot_run_never_closes(desk, evidence, code):
    desk.prove("command: test -f ok.txt", evidence)
    result = desk.cli("close", "fix-discount", "--json")
    assert (result.exit, result.json["overall"], result.codes) == (2, "inconclusive", {code})
    assert "state: active" in desk.read("tasks/fix-discount.md")


@pytest.mark.parametrize("checks", ["[lint]", "['command: test -f absent.txt']"])
def test_the_owners_check_runs_whatever_the_worker_cites(desk, checks):
    desk.write(".proof.toml", "[commands]\nlint = 'test -f absent.txt'\n")
    desk.task(checks=checks)
    assert desk.close_check().codes == {"missing-packet", "command-failed"}


def test_an_unknown_check_refuses_and_suggests(desk):
    desk.task(checks="[worker_proof_paket]")
    desk.prove()
    result = desk.close_check()
    assert result.codes == {"unknown-check"}
    assert "did you mean worker_proof_packet?" in result.stdout


def test_taking_the_opt_in_out_does_not_lift_the_gate(desk):
    desk.task(state="done", checks="")
    assert desk.close_check().codes == {"missing-packet"}


def test_an_unreadable_task_refuses_and_stops_no_other(desk):
    desk.write("tasks/broken.md", "---\nstate: active\ncloseout_checks: [worker_proof_packet]\n")
    desk.prove()
    desk.prove(task="broken")
    broken, sound = desk.cli("close-check", "broken", "fix-discount", "--json").json
    assert (broken["overall"], sound["overall"]) == ("fail", "pass")
    assert broken["findings"][0]["message"].startswith("tasks/broken.md:1: ")


def test_the_working_policy_is_used_with_a_warning_until_it_is_committed(desk):
    desk.write(".proof.toml", "[commands]\nlint = 'test -f ok.txt'\n")
    desk.prove("lint")
    result = desk.close_check()
    assert (result.exit, result.warnings) == (0, {"policy-differs"})
    desk.commit()
    desk.write(".proof.toml", "# Only a comment.\n" + desk.read(".proof.toml"))
    assert desk.close_check().warnings == set()


def test_record_and_close_tell_of_an_ignored_manifest_with_a_fix_that_works(desk):
    desk.write(".gitignore", "state/**/*.json\n")
    for result in (desk.record("--json"), desk.cli("close", "fix-discount", "--json")):
        assert (result.exit, result.warnings) == (0, {"proof-ignored"})
    assert result.json["findings"][0]["remedy"].startswith("gptodo-proof init")
    assert desk.cli("init").exit == 0
    assert desk.record("--json").warnings == set()


def test_a_repository_without_commits(project):
    desk = project
    desk.write("ok.txt", "fine\n")
    desk.task()
    assert (desk.record().exit, desk.cli("close", "fix-discount", "--all").exit) == (0, 0)
    assert {"ok.txt", "tasks/fix-discount.md"} < desk.staged()
