"""From outcomes to the parts of a receipt."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from gptodo_proof.formats.evidence import spell
from gptodo_proof.model.evidence import Outcome
from gptodo_proof.model.findings import Finding
from gptodo_proof.model.receipt import Receipt, Strength
from gptodo_proof.model.suite import RED, SuiteRun
from gptodo_proof.system.redaction import mask, relativise

_KEPT_FAILURES = 3


def outcome_findings(outcomes: Iterable[Outcome], then: str = "") -> Iterator[Finding]:
    """One finding for each outcome that did not pass. `then` is the command to type after a fix."""
    for outcome in outcomes:
        if outcome.code:
            message = f"{outcome.command or spell(outcome.evidence)}: {outcome.reason}"
            remedy = ", then ".join(step for step in (outcome.remedy, then) if step)
            yield Finding(outcome.code, message, remedy, outcome.evidence.subject)


def strength_of(outcomes: Sequence[Outcome], red: Sequence[str] = ()) -> Strength:
    passed = [outcome.evidence for outcome in outcomes if outcome.passed]
    if not passed:
        return Strength.NONE
    if all(evidence.path for evidence in passed):
        return Strength.INSPECTED
    return Strength.RED_GREEN if red else Strength.EXECUTED


def publishable(receipt: Receipt, root: Path) -> Receipt:
    """Without secrets or this machine's paths, and with only the first failures of a suite."""

    def cleaned(value: Any) -> Any:
        if type(value) is str:
            return relativise(mask(value), root) if value else value
        if isinstance(value, tuple):
            return tuple(map(cleaned, value))
        if isinstance(value, SuiteRun):
            failed = [case for case in value.cases if case.status in RED]
            return dataclasses.replace(value, cases=cleaned(tuple(failed[:_KEPT_FAILURES])))
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            fields = {name: cleaned(field) for name, field in vars(value).items()}
            if isinstance(value, Finding) and fields["subject"] != value.subject:
                fields["kept_id"] = value.id
            return type(value)(**fields)
        return round(value, 3) if isinstance(value, float) else value

    result: Receipt = cleaned(receipt)
    return dataclasses.replace(result, task_id=receipt.task_id, task_path=receipt.task_path)
