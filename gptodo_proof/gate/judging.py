"""The verdicts on a change's closures: at the commit, and again in CI."""

import dataclasses
from collections.abc import Sequence

from gptodo_proof.gate.check import check
from gptodo_proof.gate.commits import Change
from gptodo_proof.gate.unstaged import with_unstaged_named
from gptodo_proof.model.findings import Finding
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.strategies.context import Progress
from gptodo_proof.strategies.executor import Executor


def judge_commit(change: Change, progress: Progress) -> list[Receipt]:
    with Executor(
        change.tree, change.policies.policy_to_judge_by(), reuse=True, progress=progress
    ) as executor:
        receipts = [
            with_unstaged_named(check(task, executor), task, executor) for task in change.closures
        ]
    return [_advised(receipt, change.policies.advice(receipt)) for receipt in receipts]


def judge_range(change: Change, progress: Progress) -> list[Receipt]:
    if not change.closures:
        return []
    with Executor(
        change.tree, change.policies.policy_to_judge_by(), cache=False, progress=progress
    ) as executor:
        receipts = [check(task, executor, elsewhere=True) for task in change.closures]
    return [_advised(receipt, change.policies.advice(receipt)) for receipt in receipts]


def _advised(receipt: Receipt, advice: Sequence[Finding]) -> Receipt:
    return dataclasses.replace(receipt, findings=(*receipt.findings, *advice))
