"""The project's suite, run on each pairing of old and new tests with old and new code."""

from dataclasses import dataclass
from functools import cached_property

from gptodo_proof.gate.checks.overlay import starters, with_tests_of
from gptodo_proof.gate.checks.results import IDLE, Results
from gptodo_proof.gate.checks.work import Work
from gptodo_proof.gate.lab import Lab
from gptodo_proof.gate.outcomes import outcome_findings
from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.evidence import Evidence, Kind
from gptodo_proof.model.findings import Code, Finding
from gptodo_proof.model.policy import Policy
from gptodo_proof.model.suite import RED, Case, Status
from gptodo_proof.store.policies import policy_of
from gptodo_proof.strategies.detection import project_command
from gptodo_proof.system.trees import GitTree

_SUITE = Evidence(Kind.TESTS)
_NOT_A_SUITE = (Code.CANNOT_FAIL, Code.FORGED_OUTCOME, Code.NOT_ALLOWED)
_NO_TESTS_YET = (Code.NO_COMMAND, Code.NO_TEST_PASSED)


@dataclass(frozen=True)
class SuiteRuns:
    work: Work
    had_tests: bool
    before: Results  # old tests, old code
    after: Results  # new tests, new code
    old_tests: Results  # old tests, new code

    @cached_property
    def new_tests(self) -> Results:
        """New tests, old code. Like the next, it runs only if asked for."""
        work = self.work
        return Results(work.lab.run(_SUITE, with_tests_of(work, work.new, work.old)))

    @cached_property
    def after_again(self) -> Results:
        return Results(self.work.lab.run(_SUITE, repeat=1))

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


def run_suite(lab: Lab, base: str | None) -> SuiteRuns | tuple[Finding, ...]:
    """The three runs that every comparison needs, or why there can be none."""
    after = Results(lab.run(_SUITE))
    if after.outcome.code in _NOT_A_SUITE:
        return tuple(outcome_findings([after.outcome]))
    if doubt := after.doubt("the project's suite"):
        return (doubt,)

    before = _suite_at_base(lab, GitTree.of_commit(lab.repo, base))
    had_tests = before.outcome.code not in _NO_TESTS_YET or bool(before.cases)
    if had_tests and (doubt := before.doubt("on the old code")):
        return (doubt,)

    work, old_suite = Work(lab, base, [before.outcome, after.outcome]), before.outcome.evidence
    restored = with_tests_of(work, work.old, work.new, starters(before.outcome.command, work))
    untouched = not had_tests or (restored == work.new.listing and old_suite == _SUITE)
    old_tests = after if untouched else Results(lab.run(old_suite, restored))
    if doubt := old_tests.doubt("the old tests on the new code"):
        return (doubt,)
    return SuiteRuns(work, had_tests, before, after, old_tests)


def _suite_at_base(lab: Lab, base: GitTree) -> Results:
    """Run by the base's own command, since the work may have narrowed the configured one."""

    def run(command: str = "") -> Results:
        return Results(lab.run(Evidence(Kind.TESTS, command), base.listing()))

    now = lab.policy.commands.get(Kind.TESTS)
    try:
        then = policy_of(base).commands.get(Kind.TESTS)
    except FormatError:
        then = now
    if then == now:
        return run()
    if then:
        return run(then)
    # A first setting may as well correct a wrong detection, which then passes no more tests.
    configured, command = run(), project_command(Kind.TESTS, lab.repo.root, Policy())
    detected = run(command) if command else configured
    narrowed = set(configured.passing) < set(detected.passing) and configured.itemised
    return detected if narrowed else configured
