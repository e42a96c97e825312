"""No test of the project's suite was broken, or silenced while failing."""

from collections import defaultdict
from collections.abc import Iterator

from gptodo_proof.checks import edits
from gptodo_proof.checks.closeout import CloseoutInput, CloseoutResult
from gptodo_proof.checks.diff import Diff
from gptodo_proof.checks.excerpts import source_of
from gptodo_proof.checks.remedies import accept_line, command_for
from gptodo_proof.checks.results import IDLE, TO_ITEMISE, TestResults, flaky, judged_as_a_whole
from gptodo_proof.checks.special_cases import special_cases
from gptodo_proof.checks.suite_ledger import ledger_rows, newcomers
from gptodo_proof.checks.suite_runs import SuiteRuns, run_suite
from gptodo_proof.model.findings import Code, Finding, warning
from gptodo_proof.model.receipt import Change, LedgerRow
from gptodo_proof.model.suite import RED, Case, Status
from gptodo_proof.model.task import Task
from gptodo_proof.text.wording import some_of

_MOST_TESTS_SHOWN = 10
_MOST_WARNINGS = 20


def no_regressions(closeout: CloseoutInput) -> CloseoutResult:
    task, base = closeout.task, closeout.base.commit or ""
    runs = run_suite(closeout.executor, closeout.base.commit)
    if not isinstance(runs, SuiteRuns):
        return CloseoutResult(runs, base=base)
    if not runs.itemised:
        return CloseoutResult(tuple(_as_whole_commands(runs, task)), base=base)
    ledger = tuple(ledger_rows(runs.before, runs.after))
    findings = (
        *_broken_tests(runs, task),
        *_bent_or_silenced_tests(runs, task),
        *_special_cased(closeout, ledger, runs.diff),
    )
    return CloseoutResult(findings, base=base, ledger=ledger)


def _broken_tests(runs: SuiteRuns, task: Task) -> Iterator[Finding]:
    suspects = [test for test in runs.before.passing if runs.after.status(test) in RED]

    # A test without a past is a regression only if the old code would have passed it.
    new = [test for test in newcomers(runs.before, runs.after) if test.status in RED]
    suspects += (test for test in new if runs.new_tests.status(test) is Status.PASSED)
    if never_passed := [test.id for test in new if test not in suspects]:
        message = f"new, and failing on the old code too: {some_of(never_passed)}"
        yield warning(Code.TEST_BROKEN, message, "see that it is not this task's own", "new")

    flipped = [test.id for test in suspects if runs.after_again.status(test) is Status.PASSED]
    if flipped:
        yield flaky(some_of(flipped))
    if broken := [test for test in suspects if test.id not in flipped]:
        yield _broken(f"the work broke {_count(broken)}:{_failures(broken, runs.after)}", task)


def _bent_or_silenced_tests(runs: SuiteRuns, task: Task) -> Iterator[Finding]:
    """The tests whose old version no longer passes, although the suite does not say so."""
    diff = runs.diff
    silenced_by_file: dict[str, list[Case]] = defaultdict(list)
    bent_by_edit: dict[str, Finding] = {}
    fresh = [test for test in newcomers(runs.before, runs.after) if test.status not in IDLE]
    for test in filter(runs.old_version_fails, runs.before.cases.values()):
        now = runs.after.of(test) or edits.successor(test, fresh, diff)
        if now is None or now.status in IDLE or edits.is_hollowed(test, now, runs):
            silenced_by_file[test.file].append(test)
        elif now.status is Status.PASSED and (lines := edits.edit_of(test, now, diff)):
            bent_by_edit.setdefault(lines, _changed_expectation(test.id, lines))

    for tests in silenced_by_file.values():
        failures = _failures(tests, runs.old_tests)
        message = f"{_count(tests)} that would not pass now no longer ran as before:{failures}"
        yield _silenced(message, " ".join(sorted(test.id for test in tests)), task)
    yield from list(bent_by_edit.values())[:_MOST_WARNINGS]


def _special_cased(
    closeout: CloseoutInput, ledger: tuple[LedgerRow, ...], diff: Diff
) -> list[Finding]:
    fresh = {row.test for row in ledger if row.change in (Change.FIXED, Change.NEW)}
    cited = (case for ran in closeout.outcomes if ran.tests for case in ran.tests.cases)
    texts = {case.id: source_of(case, diff.new, diff) for case in cited if case.id in fresh}
    return list(special_cases(texts, diff))


def _as_whole_commands(runs: SuiteRuns, task: Task) -> Iterator[Finding]:
    before, after = runs.before.outcome, runs.after.outcome
    if runs.had_tests and not before.passed and not after.passed:
        message = f"{after.command} fails before and after, and its tests cannot be told apart"
        yield Finding(Code.WHOLE_COMMAND, message, TO_ITEMISE, after.command)
        return
    yield judged_as_a_whole(after.command)
    if runs.had_tests and not after.passed:
        yield _broken(f"{after.command} passed before the work; now: {after.reason}", task)
    elif runs.had_tests and not runs.old_tests.outcome.passed:
        lines = edits.every_edit(runs.diff)
        if edits.looks_like_removal(runs.diff):
            message = f"the old tests fail on the new code, and some no longer run\n{lines}"
            yield _silenced(message, lines, task)
        else:
            yield _changed_expectation(after.command, lines)


def _broken(message: str, task: Task) -> Finding:
    remedy = f"repair what broke, then {command_for('close-check', task)}"
    return Finding(Code.TEST_BROKEN, message, remedy)


def _silenced(message: str, subject: str, task: Task) -> Finding:
    remedy = (
        "bring the tests back and make them pass; if the removal is meant,\n"
        f"a reviewer can run {accept_line(task, Code.TEST_SILENCED, subject)}"
    )
    return Finding(Code.TEST_SILENCED, message, remedy, subject)


def _changed_expectation(test: str, lines: str) -> Finding:
    message = f"changed expectation: the old version of {test} fails now\n{lines}"
    return warning(Code.CHANGED_EXPECTATION, message, "see that the new one is right", test)


def _count(tests: list[Case]) -> str:
    return f"{len(tests)} test{'s' * (len(tests) > 1)}"


def _failures(tests: list[Case], results: TestResults) -> str:
    """A line for each test, with what it said in `results`."""
    lines = []
    for test in tests[:_MOST_TESTS_SHOWN]:
        case = results.of(test)
        said = case.detail.partition("\n")[0][:200] if case else "it did not finish"
        lines.append(f"\n{test.id}: {said}" if said else f"\n{test.id}")
    return "".join(lines)
