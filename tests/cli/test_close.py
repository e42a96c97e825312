"""`require` and `close`: the two commands that edit a task."""

import pytest

RECEIPTS = {"state/receipts/fix-discount.json", "state/receipts/fix-discount.md"}


def test_a_refusal_changes_and_stages_nothing(desk):
    desk.prove(review_ready=False)
    assert desk.cli("close", "fix-discount", "--all").exit == 1
    assert (desk.staged(), desk.git("diff")) == (set(), "")


def test_a_pass_stages_the_task_with_all_its_proof(desk):
    recorded = desk.record("--gap", "Slow", "--json").json
    gap = recorded["findings"][0]["id"]
    acceptance = desk.cli("accept", "fix-discount", gap, "--reason", "Fine", "--json").json["path"]
    desk.task("other")
    assert desk.cli("close", "fix-discount", cwd="tasks").exit == 0
    assert desk.staged() == {"tasks/fix-discount.md", recorded["manifest"], acceptance, *RECEIPTS}
    assert "state: done" in desk.git("show", ":tasks/fix-discount.md")


@pytest.mark.parametrize("stage_all", [False, True])
def test_judged_code_is_staged_by_the_printed_line_or_by_all(desk, stage_all):
    desk.write("old.py", "x")
    desk.commit()
    (desk.root / "old.py").unlink()
    desk.write("ok.txt", "better\n")
    desk.write("src/it's new.py", "x")
    desk.write("__pycache__/a.pyc", "x")
    desk.record()
    result = desk.cli("close", "fix-discount", *["--all"] * stage_all, cwd="src")
    assert ("git add" in result.stdout, "ok.txt" in desk.staged()) == (not stage_all, stage_all)
    for line in result.stdout.splitlines():
        if line.startswith("  git add"):
            assert desk.run("sh", "-c", line, cwd="src").exit == 0
    assert (desk.git("diff"), desk.git("ls-files", "--others")) == ("", "__pycache__/a.pyc")


def test_a_task_that_did_not_opt_in_just_closes(desk):
    desk.task("chore", checks="")
    assert desk.cli("close", "chore", "--json").json["overall"] == "not_gated"
    assert desk.staged() == {"tasks/chore.md"}


def test_the_projects_own_word_for_done(desk):
    desk.write(".proof.toml", "[tasks]\ndone = ['shipped']\n")
    desk.prove()
    desk.cli("close", "fix-discount")
    assert "state: shipped\n" in desk.read("tasks/fix-discount.md")


def test_require_adds_only_what_is_missing(desk):
    desk.task("chore", checks="")
    assert desk.cli("require", "chore", "--json").json["checks"] == ["worker_proof_packet"]
    assert desk.cli("require", "chore", "--json").json["changed"] is False
    desk.cli("require", "chore", "lint", "command: make e2e")
    expected = 'closeout_checks: [worker_proof_packet, lint, "command: make e2e"]\n---\n# chore\n'
    assert desk.read("tasks/chore.md") == "---\nstate: active\n" + expected


BACKLOG = """\
---
id: BACK-4.10
title: CLI: show prices
status: {}
assignee: @ada
labels:
  - cli{}
---

status: as discussed
"""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_a_backlog_task_with_invalid_yaml_is_gated_and_closed_byte_for_byte(
    desk, encoding, newline
):
    def saved(*values):
        return BACKLOG.format(*values).replace("\n", newline).encode(encoding)

    file = desk.write("backlog/completed/back-4.10 - Prix affichés.md", saved("To Do", ""))
    desk.commit()
    assert desk.cli("require", "back-4.10").exit == 0
    assert desk.cli("close", "back-4.10").exit == 1
    desk.record(task="back-4.10")
    assert desk.cli("close", "back-4.10").exit == 0
    assert file.read_bytes() == saved("Done", "\n  - needs-proof")


def test_a_task_stays_open_when_git_cannot_stage_it(desk):
    desk.prove()
    desk.write(".git/index.lock", "")
    assert desk.cli("close", "fix-discount").exit == 3
    assert "state: active" in desk.read("tasks/fix-discount.md")


def test_closing_twice_says_so(desk):
    desk.prove()
    assert "Marked" in desk.cli("close", "fix-discount").stdout
    assert "was done already" in desk.cli("close", "fix-discount").stdout
