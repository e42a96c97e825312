"""What became of each test of the suite."""

from collections.abc import Iterator

from gptodo_proof.checks.results import IDLE, TestResults, contains
from gptodo_proof.model.receipt import Change, LedgerRow
from gptodo_proof.model.suite import RED, Case, Status


def ledger_rows(before: TestResults, after: TestResults) -> Iterator[LedgerRow]:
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


def newcomers(before: TestResults, after: TestResults) -> list[Case]:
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
