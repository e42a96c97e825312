"""No test of the project's suite was broken, or silenced while failing."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from gptodo_proof.gate.bench import some_of
from gptodo_proof.gate.checks.excerpts import changed_lines, source_of
from gptodo_proof.gate.checks.overlay import changed_settings, named_files, with_tests_of
from gptodo_proof.gate.checks.results import RED, Results
from gptodo_proof.gate.checks.special_cases import special_cases
from gptodo_proof.gate.checks.suite_ledger import IDLE, ledger_rows, newcomers, successor
from gptodo_proof.gate.checks.work import Work
from gptodo_proof.gate.inquiry import Answer, Inquiry
from gptodo_proof.gate.outcomes import outcome_findings
from gptodo_proof.gate.rules import accept_line, command_for
from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.evidence import Evidence, Kind
from gptodo_proof.model.findings import Code, Finding, warning
from gptodo_proof.model.receipt import Change
from gptodo_proof.model.suite import Case, Status
from gptodo_proof.model.task import Task
from gptodo_proof.store.policies import policy_of

SUITE = Evidence(Kind.TESTS)
_NOT_A_SUITE = (Code.CANNOT_FAIL, Code.FORGED_OUTCOME, Code.NOT_ALLOWED)
_NO_TESTS_YET = (Code.NO_COMMAND, Code.NO_TEST_PASSED)
_OUTCOME_HOOK = re.compile(r"def pytest_(?:runtest|pyfunc|collection_modifyitems|report)")
_MOST_WARNINGS = 20


def no_regressions(inquiry: Inquiry) -> Answer:
    lab, base = inquiry.lab, inquiry.base
    after = Results(lab.run(SUITE))
    if after.outcome.code in _NOT_A_SUITE:
        return Answer(tuple(outcome_findings([after.outcome])), base=base or "")
    if doubt := after.doubt("the project's suite"):
        return Answer((doubt,), base=base or "")

    work = Work(lab, base)
    old_suite = _suite_at_base(work)
    before = Results(lab.run(old_suite, work.old.listing))
    had_tests = before.outcome.code not in _NO_TESTS_YET or bool(before.cases)
    if had_tests and (doubt := before.doubt("on the old code")):
        return Answer((doubt,), base=base or "")

    # The script or Makefile that starts the suite is a runner setting too.
    starter = before.outcome.command.replace("make ", "Makefile ")
    restored = with_tests_of(work, work.old, work.new, named_files(starter, "", work.changed))
    untouched = not had_tests or (restored == work.new.listing and old_suite == SUITE)
    old_tests = after if untouched else Results(lab.run(old_suite, restored))
    if doubt := old_tests.doubt("the old tests on the new code"):
        return Answer((doubt,), base=base or "")

    runs = _Runs(inquiry.task, work, before, after, old_tests)
    if (
        (after.itemised or before.itemised)
        and (before.itemised or not before.outcome.passed)
        and after.outcome.tests
    ):
        rows = tuple(ledger_rows(before, after))
        fresh = {row.test for row in rows if row.change in (Change.FIXED, Change.NEW)}
        cited = (case for ran in inquiry.outcomes if ran.tests for case in ran.tests.cases)
        texts = {case.id: source_of(case, work.new, work) for case in cited if case.id in fresh}
        findings = (*runs.broken(), *runs.bent_or_silenced(), *special_cases(texts, work))
    else:
        rows, findings = (), tuple(runs.as_whole_commands(had_tests))
    return Answer(findings, base=base or "", ledger=rows)


def _suite_at_base(work: Work) -> Evidence:
    """The base's own test command, where the policy has changed it since."""
    with contextlib.suppress(FormatError):
        command = policy_of(work.base_tree).commands.get(Kind.TESTS)
        if command and command != work.lab.policy.commands.get(Kind.TESTS):
            return Evidence(Kind.TESTS, command)
    return SUITE


@dataclass(frozen=True)
class _Runs:
    task: Task
    work: Work
    before: Results  # old tests, old code
    after: Results  # new tests, new code
    old_tests: Results  # old tests, new code

    def broken(self) -> Iterator[Finding]:
        passed = [test for test in self.before.cases.values() if test.status is Status.PASSED]
        suspects = [test for test in passed if self.after.status(test) in RED]
        # A test without a past is a regression only if the old code would have passed it.
        unproven = [test for test in newcomers(self.before, self.after) if test.status in RED]
        if unproven:
            work = self.work
            on_old = Results(work.lab.run(SUITE, with_tests_of(work, work.new, work.old)))
            suspects += [test for test in unproven if on_old.status(test) is Status.PASSED]
        if failing := [test.id for test in unproven if test not in suspects]:
            message = f"new, and failing on the old code too: {some_of(failing)}"
            yield warning(Code.TEST_BROKEN, message, "see that it is not this task's own", "new")
        if not suspects:
            return
        again = Results(self.work.lab.run(SUITE, repeat=1))
        flaky = [test.id for test in suspects if again.status(test) is Status.PASSED]
        if flaky:
            message = f"flaky: the result flips on a repeat: {some_of(flaky)}"
            yield Finding(Code.FLAKY, message, "make the test deterministic", some_of(flaky))
        if broken := [test for test in suspects if test.id not in flaky]:
            shown = "".join(f"\n{self._failure(test, self.after)}" for test in broken[:10])
            yield self._broken(f"the work broke {_count(broken)}:{shown}")

    def bent_or_silenced(self) -> Iterator[Finding]:
        """The tests whose old version fails on the new code, although the suite does not say so."""
        silenced: dict[str, list[Case]] = defaultdict(list)
        edits: dict[str, Finding] = {}
        fresh = [test for test in newcomers(self.before, self.after) if test.status not in IDLE]
        for test in filter(self._old_version_fails, self.before.cases.values()):
            now = self.after.of(test) or successor(test, fresh, self.work)
            if now is None or now.status in IDLE or self._forced_to_pass(test, now):
                silenced[test.file].append(test)
            elif now.status is Status.PASSED and (lines := self._edit(test, now)):
                edits.setdefault(lines, _changed_expectation(test.id, lines))
        for tests in silenced.values():
            shown = "".join(f"\n{self._failure(test, self.old_tests)}" for test in tests[:10])
            message = f"{_count(tests)} that would fail now no longer ran as before:{shown}"
            yield self._silenced(message, " ".join(sorted(test.id for test in tests)))
        yield from list(edits.values())[:_MOST_WARNINGS]

    def _old_version_fails(self, test: Case) -> bool:
        if test.status in IDLE or self._loads_now(test):
            return False
        status, suite = self.old_tests.status(test), self.old_tests.outcome.tests
        cut_short = not self.old_tests.outcome.passed and not (
            suite and suite.complete and suite.cases
        )
        return status in RED or (status is None and cut_short)

    def _loads_now(self, test: Case) -> bool:
        unloaded = test.status is Status.ERROR and test.id == test.file
        return unloaded and any(case.file == test.file for case in self.after.cases.values())

    def _forced_to_pass(self, test: Case, now: Case) -> bool:
        """Unedited, and passing since a conftest.py gained a hook that can decide outcomes."""
        work = self.work
        conftests = (path for path in work.changed_tests if path.endswith("conftest.py"))
        return (
            now.status is Status.PASSED
            and any(_OUTCOME_HOOK.search(line) for p in conftests for line in work.added_lines(p))
            and source_of(test, work.old, work) == source_of(now, work.new, work)
        )

    def _edit(self, old: Case, new: Case) -> str:
        """The changed lines of the test, else of its file, else of its helpers."""
        work = self.work
        lines = changed_lines([(source_of(old, work.old, work), source_of(new, work.new, work))])
        lines = lines or changed_lines([(work.old.text(old.file), work.new.text(new.file))])
        return "\n".join(lines or self._all_edits())

    def _all_edits(self) -> list[str]:
        work = self.work
        edited = [p for p in work.changed_tests if p not in work.added or "conftest" in p]
        return changed_lines(
            (work.old.text(p), work.new.text(p)) for p in edited + changed_settings(work)
        )

    def as_whole_commands(self, had_tests: bool) -> Iterator[Finding]:
        before, after, work = self.before.outcome, self.after.outcome, self.work
        remedy = "for test-by-test results, set [evidence] junit in .proof.toml"
        if had_tests and not before.passed and not after.passed:
            message = f"{after.command} fails before and after, and its tests cannot be told apart"
            yield Finding(Code.WHOLE_COMMAND, message, remedy, after.command)
            return
        message = f"judged as a whole, since its tests cannot be told apart: {after.command}"
        yield warning(Code.WHOLE_COMMAND, message, remedy, after.command)
        if had_tests and not after.passed:
            yield self._broken(f"{after.command} passed before the work; now: {after.reason}")
        elif had_tests and not self.old_tests.outcome.passed:
            # With no names to go by, an edit is told from a removal by the lines that are left.
            edited = [path for path in work.changed_tests if path not in work.added]
            lost = any(work.new.text(p).count("\n") < work.old.text(p).count("\n") for p in edited)
            lines = "\n".join(self._all_edits())
            if lost or not edited or re.search(r"(?im)^\+ (?:#|//|exit 0|.*skip)", lines):
                message = f"the old tests fail on the new code, and some no longer run\n{lines}"
                yield self._silenced(message, lines)
            else:
                yield _changed_expectation(after.command, lines)

    def _broken(self, message: str) -> Finding:
        remedy = f"repair what broke, then {command_for('close-check', self.task)}"
        return Finding(Code.TEST_BROKEN, message, remedy)

    def _silenced(self, message: str, subject: str) -> Finding:
        remedy = (
            "bring the tests back and make them pass; if the removal is meant,\n"
            f"a reviewer can run {accept_line(self.task, Code.TEST_SILENCED, subject)}"
        )
        return Finding(Code.TEST_SILENCED, message, remedy, subject)

    @staticmethod
    def _failure(test: Case, results: Results) -> str:
        case = results.of(test)
        said = case.detail.partition("\n")[0][:200] if case else "it did not finish"
        return f"{test.id}: {said}" if said else test.id


def _changed_expectation(test: str, lines: str) -> Finding:
    message = f"changed expectation: the old version of {test} fails now\n{lines}"
    return warning(Code.CHANGED_EXPECTATION, message, "see that the new one is right", test)


def _count(tests: list[Case]) -> str:
    return f"{len(tests)} test{'s' * (len(tests) > 1)}"
