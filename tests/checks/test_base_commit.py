"""Where work on a task began."""

import pytest

from gptodo_proof import close_check
from project import BUGGY, Project

REPRO = "repro: python -c 'import pricing; assert pricing.price(10, 150) == 0'"


@pytest.fixture
def bug(project):
    project.write("pricing.py", BUGGY)
    project.commit("Open the shop")
    return project


def step(project, name):
    project.write(f"notes/{name}.txt", name)
    return project.commit(name)


def set_state(project, state):
    project.task(state=state, checks="[red_green]")
    return project.commit(f"Mark it {state}")


def judged(project, start=None):
    project.manifest(REPRO, envelope={"git_refs": {"start_commit": start}})
    return close_check("fix-discount", project.root)


@pytest.mark.parametrize("fix_is", ["uncommitted", "staged", "several commits back"])
def test_is_the_parent_of_the_commit_that_made_the_task_active(bug, fix_is):
    set_state(bug, "backlog")
    before = step(bug, "other")
    set_state(bug, "active")
    set_state(bug, "waiting")
    set_state(bug, "active")
    bug.fix()
    if fix_is == "staged":
        bug.git("add", "pricing.py")
    if fix_is == "several commits back":
        step(bug, "fix")
        step(bug, "later")
    receipt = judged(bug)
    assert (receipt.verdict, receipt.base, receipt.strength) == ("pass", before, "red then green")


def test_a_task_that_was_never_active_counts_from_when_it_was_added(bug):
    before = step(bug, "other")
    set_state(bug, "backlog")
    set_state(bug, "todo")
    assert judged(bug).base == before


def test_an_uncommitted_task_counts_from_head(bug):
    head = step(bug, "other")
    bug.task(checks="[red_green]")
    assert judged(bug).base == head


def test_a_task_in_the_root_commit_counts_from_that_commit(project):
    project.write("pricing.py", BUGGY)
    root = set_state(project, "active")
    project.fix()
    step(project, "fix")
    receipt = judged(project)
    assert (receipt.verdict, receipt.base) == ("pass", root)


def test_a_moved_task_keeps_its_base(bug):
    before = bug.git("rev-parse", "HEAD")
    set_state(bug, "active")
    bug.fix()
    (bug.root / "tasks/shop").mkdir()
    bug.git("mv", "tasks/fix-discount.md", "tasks/shop/")
    bug.commit("Fix it, and file the task")
    assert judged(bug).base == before


def test_a_reopened_task_needs_a_new_fix(bug):
    set_state(bug, "active")
    bug.fix()
    closed = set_state(bug, "done")
    set_state(bug, "active")
    receipt = judged(bug)
    assert (receipt.base, [finding.code for finding in receipt.findings]) == (closed, ["never-red"])


def test_off_the_default_branch_a_later_merge_base_wins(bug):
    set_state(bug, "active")
    fork = step(bug, "other")
    bug.git("switch", "-qc", "work")
    bug.fix()
    step(bug, "fix")
    assert judged(bug).base == fork


def test_an_earlier_merge_base_does_not(bug):
    bug.git("switch", "-qc", "work")
    before = step(bug, "other")
    set_state(bug, "active")
    assert judged(bug).base == before


def test_a_worker_can_move_it_later_but_never_earlier(bug):
    too_early = bug.git("rev-parse", "HEAD")
    bug.fix()
    base = bug.commit("Someone else fixes it")
    set_state(bug, "active")
    later = step(bug, "other")
    receipt = judged(bug, start=too_early)
    assert (receipt.verdict, receipt.base) == ("fail", base)
    assert judged(bug, start=later).base == later
    assert judged(bug, start="no-such-commit").base == base


def test_no_regressions_ignores_the_workers_choice(shop):
    base = shop.git("rev-parse", "HEAD")
    shop.task(checks="[no_regressions]")
    shop.write("pricing.py", "def price(amount, discount):\n    return 0\n")
    after_breaking = shop.commit("Break half prices")
    shop.manifest(envelope={"git_refs": {"start_commit": after_breaking}})
    result = shop.close_check()
    assert (result.codes, result.json["base"]) == ({"test-broken"}, base)


def test_record_stores_it(bug):
    before = bug.git("rev-parse", "HEAD")
    set_state(bug, "active")
    path = bug.cli("record", "fix-discount", "--claim", "c", "--evidence", REPRO, "--json")
    assert f'"start_commit": "{before}"' in bug.read(path.json["manifest"])


def test_a_shallow_clone_says_how_to_deepen_it(bug, tmp_path):
    set_state(bug, "active")
    bug.fix()
    bug.commit("Fix it")
    bug.git("clone", "-q", "--depth=1", bug.root.as_uri(), tmp_path / "shallow")
    receipt = judged(Project(tmp_path / "shallow"))
    assert receipt.verdict == "inconclusive"
    assert "--unshallow" in receipt.findings[0].remedy
