"""What became of each test of the suite."""

import re
from collections.abc import Iterator

from gptodo_proof.gate.checks.excerpts import short_name, source_of
from gptodo_proof.gate.checks.results import RED, Results, contains
from gptodo_proof.gate.checks.special_cases import LITERAL
from gptodo_proof.gate.checks.work import Work
from gptodo_proof.model.receipt import Change, LedgerRow
from gptodo_proof.model.suite import Case, Status

IDLE = (Status.SKIPPED, Status.XFAILED)


def ledger_rows(before: Results, after: Results) -> Iterator[LedgerRow]:
    for test in before.cases.values():
        now = after.status(test)
        if now is None and test.status is Status.ERROR:
            # A file that did not load has no entry of its own once it does.
            inside = [case for case in after.cases.values() if contains(test, case)]
            now = Status.PASSED if inside else None
        if change := _change(test.status, now):
            yield LedgerRow(test.id, change, test.status, now or "")
    for test in newcomers(before, after):
        yield LedgerRow(test.id, Change.NEW, "", test.status)


def newcomers(before: Results, after: Results) -> list[Case]:
    def is_new(test: Case) -> bool:
        unloaded = test.status is Status.ERROR and any(
            contains(test, c) for c in before.cases.values()
        )
        return test.id not in before.cases and not unloaded

    return list(filter(is_new, after.cases.values()))


def _change(before: Status, after: Status | None) -> Change | None:
    if after is None:
        return Change.VANISHED
    if after in IDLE:
        return None if before in IDLE else Change.NEWLY_SKIPPED
    if after in RED:
        return Change.BROKEN if before is Status.PASSED else Change.ALREADY_FAILING
    return None if before is Status.PASSED else Change.FIXED


def successor(test: Case, candidates: list[Case], work: Work) -> Case | None:
    """The new test that a vanished one became: moved, renamed, or a row with a new expectation.

    Strict on purpose. Short tests all look alike, and a deletion must not pass for a rename.
    """
    shape = _shape(source_of(test, work.old, work), test)
    for new in candidates:
        if short_name(new) == short_name(test):
            if _inputs(new) == _inputs(test):
                return new
        elif (
            shape
            and _row(new) == _row(test)
            and shape == _shape(source_of(new, work.new, work), new)
        ):
            return new
    return None


def _row(test: Case) -> list[str]:
    """The parameters in its id."""
    return re.findall(r"[^-/\[\]]+", test.id.partition(short_name(test))[2])


def _inputs(test: Case) -> list[str]:
    """Its parameters but the last, which by custom is the expected value."""
    row = _row(test)
    return row[:-1] or row


def _shape(source: str, test: Case) -> str:
    """The text without layout, and without the names that a refactoring changes."""
    body = re.sub(rf"""["'`]?{re.escape(short_name(test))}["'`]?""", "", source)
    words = re.findall(rf"{LITERAL}|\w+|\S", body)
    has_literals = any(re.fullmatch(LITERAL, word) for word in words)
    return " ".join("_" if has_literals and word.isidentifier() else word for word in words)
