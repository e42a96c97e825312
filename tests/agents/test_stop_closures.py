import pytest

from agent_session import AgentSession
from project import BUGGY, CLAIM, CLAMP, Project

CHAT = "Anything else?"


@pytest.fixture
def agent(shop):
    return AgentSession(shop)


def close_on_a_branch(shop):
    shop.git("checkout", "-qb", "theirs")
    shop.mark_done()
    shop.commit("Close it")
    shop.git("checkout", "-q", "main")
    shop.write("notes.txt", "more")
    shop.commit("Go on")


@pytest.mark.parametrize(
    "then",
    [
        "true",
        "git commit -qam Close --no-verify",
        "git commit -qa --amend --no-edit",
        "git commit -qam Close && git branch copy && git commit -q --amend -m Again",
        "git checkout -qb work && git commit -qam Close && git rebase -q -f --root",
        "sed -i /closeout/d tasks/* && mkdir tasks/old && git mv tasks/*.md tasks/old",
    ],
)
def test_a_closure_without_proof_blocks_whatever_is_said(agent, shop, then):
    assert agent.start().stop(CHAT) == {}
    shop.mark_done()
    assert shop.run("sh", "-c", then).exit == 0
    answer = agent.stop("I could not get the tests to pass.")
    assert answer.blocks and "gptodo-proof record fix-discount" in answer.text
    assert "attempt 2" in agent.stop(CHAT).text


def test_dropping_the_gate_in_an_earlier_commit_does_not_help(agent, shop):
    agent.start()
    for state in ("active", "done"):
        shop.task(state=state, checks="")
        shop.commit()
    assert agent.stop(CHAT).blocks


def test_it_is_found_without_a_reflog(agent, shop):
    shop.git("config", "core.logAllRefUpdates", "false")
    shop.git("reflog", "expire", "--expire=all", "--all")
    agent.start()
    shop.mark_done()
    shop.commit()
    assert agent.stop(CHAT).blocks


@pytest.mark.parametrize(
    "command",
    [
        "git pull -q --no-rebase --no-edit . theirs",
        "git checkout -q theirs",
        "git rebase -q theirs",
        "git reset -q --hard theirs",
        "git cherry-pick theirs",
        "git merge --no-commit theirs",
        "git merge --no-commit theirs && git commit -qm Merge",
        "git merge --squash theirs && git commit -qm Squash",
        "git checkout theirs -- tasks",
    ],
)
def test_other_peoples_closures_do_not_count(agent, shop, command):
    close_on_a_branch(shop)
    agent.start()
    assert shop.run("sh", "-c", command).exit == 0
    assert "state: done" in shop.read("tasks/fix-discount.md")
    assert agent.stop(CHAT) == {}


def test_a_task_that_was_done_before_is_not_this_conversations(agent, shop):
    shop.mark_done()
    agent.start()
    shop.commit()
    shop.replace("tasks/fix-discount.md", "# fix", "# Fix")
    assert agent.stop(CHAT) == {}


def test_an_uncommitted_gate_counts(agent, shop):
    shop.task("new-task")
    agent.start()
    shop.task("new-task", state="done", checks="")
    assert agent.stop(CHAT).blocks


@pytest.mark.parametrize("source", ["resume", "compact"])
def test_the_baseline_outlives_a_restart(agent, shop, source):
    agent.start()
    shop.mark_done()
    shop.commit()
    assert agent.start(source).stop(CHAT).blocks


def test_without_session_start_the_transcript_dates_the_baseline(agent, shop):
    agent.ask()
    shop.mark_done()
    shop.git("commit", "-qam", "Close", env={"GIT_COMMITTER_DATE": "2099-01-01T00:00:00Z"})
    assert agent.stop(CHAT).blocks


def test_without_a_transcript_head_is_the_baseline(agent, shop):
    assert agent.stop(CHAT) == {}
    shop.mark_done()
    assert agent.stop(CHAT).blocks


def test_a_worktree_made_in_the_conversation_is_judged_on_its_own(agent, shop):
    agent.start()
    shop.git("worktree", "add", "-q", "../side")
    side = Project(shop.root.parent / "side")
    side.mark_done()
    side.commit()
    assert agent.stop(CHAT, cwd="../side/tests", env={"CLAUDE_PROJECT_DIR": str(shop.root)}).blocks
    assert agent.stop(CHAT) == {}


def test_a_proven_closure_is_not_undone_by_later_work(agent, shop):
    agent.start()
    shop.fix()
    shop.cli("record", "fix-discount", "--claim", CLAIM, "--run", CLAMP)
    assert shop.cli("close", "fix-discount", "--all").exit == 0
    shop.git("commit", "-qm", "Close")
    shop.write("pricing.py", BUGGY)
    assert "PASS" in agent.stop("Finished fix-discount.").text
    shop.task("another")
    assert agent.stop(CHAT) == {}
    assert "state/" not in shop.git("status", "--porcelain")


def test_a_subagent_does_not_answer_for_the_main_agents_closure(agent, shop):
    agent.start()
    shop.mark_done()
    assert agent.stop(CHAT, hook_event_name="SubagentStop", agent_id="a1") == {}
    assert agent.stop(CHAT).blocks
