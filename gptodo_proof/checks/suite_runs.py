"""The project's suite, run on each pairing of old and new tests with old and new code."""

from dataclasses import dataclass
from functools import cached_property

from gptodo_proof.checks.diff import Diff
from gptodo_proof.checks.overlay import starters, with_tests_of
from gptodo_proof.checks.remedies import outcome_findings
from gptodo_proof.checks.results import IDLE, TestResults
from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.evidence import Evidence, Kind
from gptodo_proof.model.findings import NO_TESTS_CODES, NOT_A_SUITE_CODES, Finding
from gptodo_proof.model.policy import Policy
from gptodo_proof.model.suite import RED, Case, Status
from gptodo_proof.runners.detection import project_command
from gptodo_proof.strategies.executor import Executor
from gptodo_proof.system.trees import GitTree
from gptodo_proof.trackers.folders import policy_of

_SUITE = Evidence(Kind.TESTS)


@dataclass(frozen=True)
class SuiteRuns:
    diff: Diff
    had_tests: bool
    before: TestResults  # old tests, old code
    after: TestResults  # new tests, new code
    old_tests: TestResults  # old tests, new code

    @cached_property
    def new_tests(self) -> TestResults:
        """New tests, old code. Like the next, it runs only if asked for."""
        diff = self.diff
        return TestResults(
            diff.executor.run(_SUITE, with_tests_of(diff, diff.new, diff.old), itemise=True)
        )

    @cached_property
    def after_again(self) -> TestResults:
        return TestResults(self.diff.executor.run(_SUITE, repeat=1, itemise=True))

    @property
    def itemised(self) -> bool:
        """Whether the runs can be compared test by test. A failing one may name few."""
        before, after = self.before, self.after
        comparable = before.itemised or (after.itemised and not before.outcome.passed)
        return comparable and after.outcome.tests is not None

    def old_version_fails(self, test: Case) -> bool:
        if test.status in IDLE or self._loads_now(test):
            return False
        status, ran = self.old_tests.status(test), self.old_tests.outcome
        if status in IDLE:  # the source itself made it step aside
            return test.status is Status.PASSED and self.after.status(test) is not Status.PASSED
        finished = ran.passed or bool(ran.tests and ran.tests.complete and ran.tests.cases)
        return status in RED or (status is None and not finished)

    def _loads_now(self, test: Case) -> bool:
        unloaded = test.status is Status.ERROR and test.id == test.file
        return unloaded and any(case.file == test.file for case in self.after.cases.values())


def run_suite(executor: Executor, base: str | None) -> SuiteRuns | tuple[Finding, ...]:
    """The three runs that every comparison needs, or why there can be none."""
    after = TestResults(executor.run(_SUITE, itemise=True))
    if after.outcome.code in NOT_A_SUITE_CODES:
        return tuple(outcome_findings([after.outcome]))
    if doubt := after.doubt("the project's suite"):
        return (doubt,)

    before = _suite_at_base(executor, GitTree.of_commit(executor.code.repo, base))
    had_tests = before.outcome.code not in NO_TESTS_CODES or bool(before.cases)
    if had_tests and (doubt := before.doubt("on the old code")):
        return (doubt,)

    diff, old_suite = Diff(executor, base, [before.outcome, after.outcome]), before.outcome.evidence
    restored = with_tests_of(diff, diff.old, diff.new, starters(before.outcome.command, diff))
    untouched = not had_tests or (restored == diff.new.listing and old_suite == _SUITE)
    old_tests = after if untouched else TestResults(executor.run(old_suite, restored, itemise=True))
    if doubt := old_tests.doubt("the old tests on the new code"):
        return (doubt,)
    return SuiteRuns(diff, had_tests, before, after, old_tests)


def _suite_at_base(executor: Executor, base: GitTree) -> TestResults:
    """Run by the base's own command, since the work may have narrowed the configured one."""

    def run(command: str = "") -> TestResults:
        return TestResults(
            executor.run(Evidence(Kind.TESTS, command), base.listing(), itemise=True)
        )

    now = executor.code.policy.commands.get(Kind.TESTS)
    try:
        then = policy_of(base).commands.get(Kind.TESTS)
    except FormatError:
        then = now
    if then == now:
        return run()
    if then:
        return run(then)
    # A first setting may as well correct a wrong detection, which then passes no more tests.
    configured, command = run(), project_command(Kind.TESTS, executor.code.repo.root, Policy())
    detected = run(command) if command else configured
    narrowed = set(configured.passing) < set(detected.passing) and configured.itemised
    return detected if narrowed else configured
