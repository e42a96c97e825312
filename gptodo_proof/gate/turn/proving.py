"""A task's packet, judged within the hook's permit."""

import dataclasses

from gptodo_proof.gate import rules
from gptodo_proof.gate.check import check
from gptodo_proof.gate.lab import Lab
from gptodo_proof.gate.outcomes import outcome_findings, publishable
from gptodo_proof.gate.turn.permit import HookLab, Withheld, not_run
from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.evidence import Evidence
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.task import Task
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.store.policies import policy_of
from gptodo_proof.system.trees import GitTree, Tree


def prove(task: Task, lab: HookLab, deadline: float) -> Receipt:
    try:
        return check(task, lab)
    except Withheld as withheld:
        receipt = _as_far_as_allowed(task, lab, withheld.evidence)
    # close-check goes by the policy on disk, so its PASS may be filed under that one.
    passed = receipt.verdict is not Verdict.FAIL and _local_pass(task, lab.tree, deadline)
    return passed or receipt


def passed_as_committed(task: Task, commit: str, lab: Lab, deadline: float) -> Receipt | None:
    """The PASS that the closing commit got, which later work does not undo."""
    tree = GitTree.of_commit(lab.repo, commit)
    with HookLab(tree, lab.policy, None, deadline) as earlier:
        return _if_passing(task, earlier)


def _local_pass(task: Task, tree: Tree, deadline: float) -> Receipt | None:
    try:
        with HookLab(tree, policy_of(tree), None, deadline) as lab:
            return _if_passing(task, lab)
    except FormatError:
        return None


def _if_passing(task: Task, lab: HookLab) -> Receipt | None:
    try:
        receipt = check(task, lab)
    except Withheld:
        return None
    return receipt if receipt.verdict is Verdict.PASS else None


def _as_far_as_allowed(task: Task, lab: HookLab, first: Evidence) -> Receipt:
    """Every reason that can be given without the withheld evidence. Never a PASS."""
    with lab.skipping():
        receipt = check(task, lab, closing=False)
    outcomes = receipt.outcomes
    if first not in (outcome.evidence for outcome in outcomes):
        skipped = (not_run(first),)
        findings = outcome_findings(skipped, then=rules.command_for("close-check", task))
        receipt = dataclasses.replace(
            receipt, outcomes=outcomes + skipped, findings=(*receipt.findings, *findings)
        )
    return publishable(receipt, lab.repo.root)
