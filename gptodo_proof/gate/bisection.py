"""Which commit broke a proof, found in snapshots so that the checkout is never touched."""

from collections.abc import Callable
from typing import NamedTuple

from gptodo_proof.checks.base_commit import task_history
from gptodo_proof.model.evidence import Evidence
from gptodo_proof.model.task import Task
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.store.fingerprint import JudgedCode
from gptodo_proof.strategies.executor import Executor
from gptodo_proof.system.git import Repo
from gptodo_proof.system.history import bisection_order, is_ancestor, subject_of
from gptodo_proof.system.trees import GitTree


class Culprit(NamedTuple):
    commit: str | None  # None if no one commit is to blame
    explanation: str


def bisect(task: Task, evidence: Evidence, executor: Executor) -> Culprit:
    """`evidence` fails on the judged code. Search from the commit that closed `task`."""
    repo = executor.code.repo
    head = executor.code.tree.tip
    closing = _closing_commit(task, executor.code)
    if closing is None or head is None:
        return Culprit(None, "the task's closing is not committed, so there is nothing to bisect")

    def verdict_at(commit: str) -> Verdict:
        # A branch that forked before the closing never had the proof, so it cannot have lost it.
        if not is_ancestor(repo, closing, commit):
            return Verdict.PASS
        return executor.run(evidence, GitTree.of_commit(repo, commit).listing()).verdict

    if verdict_at(head) is Verdict.PASS:
        return Culprit(None, "it holds at HEAD; an uncommitted change or an ignored file broke it")
    if verdict_at(closing) is not Verdict.PASS:
        return Culprit(None, f"it does not hold even in {closing[:10]}, which closed the task")

    bad, untested = _search(repo, closing, head, verdict_at)
    explanation = f"broken by {bad} ({subject_of(repo, bad)})"
    if untested:
        explanation += f", or by one of {untested} before it that could not be tested"
    return Culprit(bad, explanation)


def _closing_commit(task: Task, code: JudgedCode) -> str | None:
    """The oldest commit since which the task has stayed done."""
    closing = None
    for version in task_history(task, code.tree, code.policy):
        if version.task is None or not version.task.is_done(code.policy.done_states):
            break
        closing = version.commit
    return closing


def _search(
    repo: Repo, first_good: str, bad: str, verdict_at: Callable[[str], Verdict]
) -> tuple[str, int]:
    """The oldest commit that is known to fail, and how many before it may be to blame instead."""
    good = [first_good]
    inconclusive: set[str] = set()
    while True:
        suspects = bisection_order(repo, bad, good)
        untried = [commit for commit in suspects if commit not in inconclusive]
        if not untried:
            return bad, len(suspects)
        verdict = verdict_at(untried[0])
        if verdict is Verdict.FAIL:
            bad = untried[0]
        elif verdict is Verdict.PASS:
            good.append(untried[0])
        else:
            inconclusive.add(untried[0])
