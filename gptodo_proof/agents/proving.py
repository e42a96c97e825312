"""A task's packet, judged within the hook's permit."""

import dataclasses

from gptodo_proof.agents.allowed import HookLab, Withheld, not_run
from gptodo_proof.checks.remedies import command_for, outcome_findings
from gptodo_proof.gate.check import check
from gptodo_proof.gate.outcomes import publishable
from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.evidence import Evidence
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.task import Task
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.strategies.executor import Executor
from gptodo_proof.system.trees import GitTree, Tree
from gptodo_proof.trackers.folders import policy_of


def prove(task: Task, executor: HookLab, deadline: float) -> Receipt:
    try:
        return check(task, executor)
    except Withheld as withheld:
        receipt = _as_far_as_allowed(task, executor, withheld.evidence)
    # close-check goes by the policy on disk, so its PASS may be filed under that one.
    passed = receipt.verdict is not Verdict.FAIL and _local_pass(task, executor.tree, deadline)
    return passed or receipt


def passed_as_committed(
    task: Task, commit: str, executor: Executor, deadline: float
) -> Receipt | None:
    """The PASS that the closing commit got, which later work does not undo."""
    tree = GitTree.of_commit(executor.repo, commit)
    with HookLab(tree, executor.policy, None, deadline) as earlier:
        return _if_passing(task, earlier)


def _local_pass(task: Task, tree: Tree, deadline: float) -> Receipt | None:
    try:
        with HookLab(tree, policy_of(tree), None, deadline) as executor:
            return _if_passing(task, executor)
    except FormatError:
        return None


def _if_passing(task: Task, executor: HookLab) -> Receipt | None:
    try:
        receipt = check(task, executor)
    except Withheld:
        return None
    return receipt if receipt.verdict is Verdict.PASS else None


def _as_far_as_allowed(task: Task, executor: HookLab, first: Evidence) -> Receipt:
    """Every reason that can be given without the withheld evidence. Never a PASS."""
    with executor.skipping():
        receipt = check(task, executor, closing=False)
    outcomes = receipt.outcomes
    if first not in (outcome.evidence for outcome in outcomes):
        skipped = (not_run(first),)
        findings = outcome_findings(skipped, then=command_for("close-check", task))
        receipt = dataclasses.replace(
            receipt, outcomes=outcomes + skipped, findings=(*receipt.findings, *findings)
        )
    return publishable(receipt, executor.repo.root)
