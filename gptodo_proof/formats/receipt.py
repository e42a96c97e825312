"""A receipt as JSON: the stored file, and what `--json` prints."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from gptodo_proof.formats.evidence import evidence_to_json, parse_evidence
from gptodo_proof.model.evidence import Outcome
from gptodo_proof.model.findings import Code, Finding, Severity
from gptodo_proof.model.packet import Acceptance
from gptodo_proof.model.receipt import Attempt, Change, LedgerRow, Receipt, Strength
from gptodo_proof.model.suite import Case, Status, SuiteRun
from gptodo_proof.model.verdict import Verdict

SCHEMA_VERSION = 1
_TEXTS = ("at", "claim", "task_path", "title", "success_criterion", "manifest", "base")
_LISTS = ("checks", "notes", "gaps", "red")
_FINDING_FIELDS = ("id", "code", "message", "remedy", "subject", "severity", "accepted")
_PLAIN_OUTCOME_FIELDS = (
    "command",
    "confidence",
    "reason",
    "remedy",
    "exit_code",
    "seconds",
    "note",
    "local",
    "reused",
)


def receipt_to_json(receipt: Receipt) -> dict[str, Any]:
    return {
        "schema_version": SCHEMA_VERSION,
        "task_id": receipt.task_id or None,
        "overall": receipt.verdict,
        "exit": receipt.verdict.exit_code,
        "report": receipt.report or None,
        "strength": receipt.strength,
        **{name: getattr(receipt, name) for name in _TEXTS},
        **{name: list(getattr(receipt, name)) for name in _LISTS},
        "findings": [{n: getattr(f, n) for n in _FINDING_FIELDS} for f in receipt.findings],
        "acceptances": [dataclasses.asdict(acceptance) for acceptance in receipt.acceptances],
        "results": [{"claim": receipt.claim, **outcome_to_json(ran)} for ran in receipt.outcomes],
        "ledger": [dataclasses.asdict(row) for row in receipt.ledger],
        "attempts": [
            {**dataclasses.asdict(attempt), "reasons": list(attempt.reasons)}
            for attempt in receipt.attempts
        ],
        "digests": dict(receipt.digests),
    }


def parse_receipt(document: Mapping[str, Any]) -> Receipt:
    """Raises KeyError, TypeError or ValueError if the document is not a receipt."""
    fields: dict[str, Any] = {name: str(document[name]) for name in _TEXTS}
    fields |= {name: tuple(map(str, document[name])) for name in _LISTS}
    return Receipt(
        task_id=document["task_id"] or "",
        gated=document["overall"] != Verdict.NOT_GATED,
        report=document["report"] or "",
        strength=Strength(document["strength"]),
        findings=tuple(map(_finding, document["findings"])),
        acceptances=tuple(Acceptance(**acceptance) for acceptance in document["acceptances"]),
        outcomes=tuple(map(parse_outcome, document["results"])),
        ledger=tuple(
            LedgerRow(row["test"], Change(row["change"]), row["before"], row["after"])
            for row in document["ledger"]
        ),
        attempts=tuple(
            Attempt(row["at"], Verdict(row["verdict"]), row["claim"], tuple(row["reasons"]))
            for row in document["attempts"]
        ),
        digests=dict(document["digests"]),
        **fields,
    )


def outcome_to_json(outcome: Outcome) -> dict[str, Any]:
    return {
        "method": outcome.evidence.kind,
        "evidence": evidence_to_json(outcome.evidence),
        "verdict": outcome.verdict,
        "code": outcome.code,
        **{name: getattr(outcome, name) for name in _PLAIN_OUTCOME_FIELDS},
        "tests": outcome.tests and _suite_to_json(outcome.tests),
        "raw_output": outcome.output,
    }


def parse_outcome(document: Mapping[str, Any]) -> Outcome:
    return Outcome(
        parse_evidence(document["evidence"]),
        code=Code(document["code"]) if document["code"] else None,
        output=document["raw_output"],
        tests=document["tests"] and _suite(document["tests"]),
        **{name: document[name] for name in _PLAIN_OUTCOME_FIELDS},
    )


def _suite_to_json(suite: SuiteRun) -> dict[str, Any]:
    cases = {"cases": [[c.id, c.status, c.detail, c.file] for c in suite.cases]}
    summary = {"runner": suite.runner, "counts": dict(suite.counts), "complete": suite.complete}
    return summary | cases if suite.cases else summary


def _suite(document: Mapping[str, Any]) -> SuiteRun:
    counts = {Status(status): int(number) for status, number in document["counts"].items()}
    cases = (Case(name, Status(status), *rest) for name, status, *rest in document.get("cases", ()))
    return SuiteRun(document["runner"], counts, tuple(cases), document["complete"])


def _finding(row: Mapping[str, Any]) -> Finding:
    code, severity = Code(row["code"]), Severity(row["severity"])
    found = Finding(code, row["message"], row["remedy"], row["subject"], severity, row["accepted"])
    return found if found.id == row["id"] else dataclasses.replace(found, kept_id=row["id"])
