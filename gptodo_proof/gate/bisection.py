"""Which commit broke a proof, found in snapshots so that the checkout is never touched."""

from dataclasses import dataclass
from itertools import takewhile

from gptodo_proof.checks.base import task_history
from gptodo_proof.model.evidence import Evidence
from gptodo_proof.model.task import Task
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.strategies.executor import Executor
from gptodo_proof.system.history import bisection_order, is_ancestor, subject_of
from gptodo_proof.system.trees import GitTree


@dataclass(frozen=True)
class Culprit:
    commit: str | None  # None if no one commit is to blame
    explanation: str


def bisect(task: Task, evidence: Evidence, executor: Executor) -> Culprit:
    """`evidence` fails on the lab's tree. Search from the commit that closed `task`."""
    repo, bad = executor.code.repo, executor.code.tree.tip
    history = task_history(task, executor.code.tree, executor.code.policy)
    closed = list(
        takewhile(lambda v: v.task and v.task.is_done(executor.code.policy.done_states), history)
    )
    if not closed or bad is None:
        return Culprit(None, "the task's closing is not committed, so there is nothing to bisect")

    def verdict_at(commit: str) -> Verdict:
        return executor.run(evidence, GitTree.of_commit(repo, commit).listing()).verdict

    good = [closed[-1].commit]
    unknown: list[str] = []
    if verdict_at(bad) is Verdict.PASS:
        return Culprit(None, "it holds at HEAD; an uncommitted change or an ignored file broke it")
    if verdict_at(good[0]) is not Verdict.PASS:
        return Culprit(None, f"it does not hold even in {good[0][:10]}, which closed the task")
    while True:
        suspects = bisection_order(repo, bad, good)
        trial = next((commit for commit in suspects if commit not in unknown), None)
        if trial is None:
            break
        # A branch that forked before the closing never had the proof, so it cannot have lost it.
        verdict = verdict_at(trial) if is_ancestor(repo, good[0], trial) else Verdict.PASS
        if verdict is Verdict.FAIL:
            bad = trial
        else:
            (good if verdict is Verdict.PASS else unknown).append(trial)
    subject = subject_of(repo, bad)
    others = f", or by one of {len(suspects)} before it that could not be tested" * bool(suspects)
    return Culprit(bad, f"broken by {bad} ({subject}){others}")
