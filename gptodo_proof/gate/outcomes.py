"""From outcomes to the parts of a receipt."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from gptodo_proof.model.evidence import Outcome
from gptodo_proof.model.receipt import Receipt, Strength
from gptodo_proof.model.suite import RED
from gptodo_proof.system.masking import masked

_KEPT_FAILURES = 3


def strength_of(outcomes: Sequence[Outcome], red: Sequence[str] = ()) -> Strength:
    passed = [outcome.evidence for outcome in outcomes if outcome.passed]
    if not passed:
        return Strength.NONE
    if all(evidence.path for evidence in passed):
        return Strength.INSPECTED
    return Strength.RED_GREEN if red else Strength.EXECUTED


def publishable(receipt: Receipt, root: Path) -> Receipt:
    """Without secrets or this machine's paths, and with only the first failures of a suite."""
    outcomes = tuple(map(_shortened, receipt.outcomes))
    result = masked(dataclasses.replace(receipt, outcomes=outcomes), root)
    return dataclasses.replace(result, task_id=receipt.task_id, task_path=receipt.task_path)


def _shortened(outcome: Outcome) -> Outcome:
    tests = outcome.tests
    if tests:
        failed = [case for case in tests.cases if case.status in RED]
        tests = dataclasses.replace(tests, cases=tuple(failed[:_KEPT_FAILURES]))
    return dataclasses.replace(outcome, tests=tests, seconds=round(outcome.seconds, 3))
