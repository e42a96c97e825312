"""Which suites speak for the work: the project's own, those of its parts, or the cited runner's."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from gptodo_proof.checks.closeout import CloseoutInput
from gptodo_proof.checks.diff import Diff
from gptodo_proof.checks.edits import short_name
from gptodo_proof.checks.remedies import outcome_findings
from gptodo_proof.checks.results import TestResults
from gptodo_proof.checks.roles import is_document
from gptodo_proof.checks.suite_runs import OWN_SUITE, SuiteRuns
from gptodo_proof.model.evidence import Evidence, Kind
from gptodo_proof.model.findings import NO_TESTS_CODES, NOT_A_SUITE_CODES, Code, Finding, warning
from gptodo_proof.model.suite import Case, Status
from gptodo_proof.runners.detection import is_project, project_command
from gptodo_proof.shell.recognition import whole_suite_of
from gptodo_proof.text.wording import some_of

_TO_CONFIGURE = "set [commands] test in .proof.toml to the command that runs all the tests"


class Suites:
    """The suites that really ran, and what is wrong with them as a yardstick."""

    def __init__(self, closeout: CloseoutInput, base: str | None) -> None:
        self._executor = closeout.executor
        self._base = base
        self._policy = closeout.code.policy
        test_runs = [ran for ran in closeout.outcomes if ran.passed and ran.exit_code is not None]
        self._cited = [TestResults(ran) for ran in test_runs if ran.tests]
        self._diff = Diff(self._executor, base, test_runs)
        self._unusable: dict[Evidence, Finding] = {}  # the suites that could not be compared
        self.runs: list[SuiteRuns] = []

        self._try(OWN_SUITE)
        if Kind.TESTS in self._policy.commands:
            return  # the owner has said what the suite is
        for folder in self._touched_projects():
            if not self._has_tests_in(folder):
                self._try(Evidence(Kind.TESTS, cwd=folder))
        for cited in self._cited:
            if self._needs_its_own_suite(cited):
                self._try_the_runner_of(cited)

    def findings(self) -> Iterator[Finding]:
        for suite, finding in self._unusable.items():
            # The root of a monorepo need not have a suite, nor a wrongly detected one work.
            has_stand_in = (
                suite == OWN_SUITE and self.runs and finding.code not in NOT_A_SUITE_CODES
            )
            if not has_stand_in:
                yield finding
        if not self.runs and not self._unusable:
            yield Finding(Code.NO_COMMAND, "the project's suite runs no test", _TO_CONFIGURE)
        yield from self._tests_that_cannot_run()
        yield from self._cited_but_never_collected()

    def _try(self, suite: Evidence) -> None:
        after = self._diff.run(suite)
        ran = after.outcome
        if ran.code in NOT_A_SUITE_CODES:
            self._unusable[suite] = next(outcome_findings([ran]))
        elif doubt := after.doubt(f"the suite of {suite.cwd or 'the project'}"):
            self._unusable[suite] = doubt
        else:
            runs = SuiteRuns(after, self._executor, self._base)
            if runs.had_tests or ran.code not in NO_TESTS_CODES:
                self.runs.append(runs)

    def _try_the_runner_of(self, cited: TestResults) -> None:
        suite = whole_suite_of(cited.outcome.command, cited.outcome.evidence.cwd)
        tried = {(runs.after.outcome.command, runs.suite.cwd) for runs in self.runs}
        if suite and (suite.command, suite.cwd) not in tried:
            self._try(suite)

    def _touched_projects(self) -> list[str]:
        """The folders of the inner projects that hold the changes, or the cited tests."""
        cited_files = [test.file for cited in self._cited for test in cited.passing if test.file]
        changed = [path for path in self._diff.changed if not is_document(path)]
        folders = {PurePosixPath(path).parent for path in (*changed, *cited_files)}
        return sorted({self._project_around(folder) for folder in folders} - {""})

    def _project_around(self, folder: PurePosixPath) -> str:
        """The nearest that has tests to run. One among the test data is a fixture."""
        for place in (folder, *folder.parents)[:-1]:
            on_disk = self._diff.repo.root / place
            if not is_project(on_disk) or self._diff.is_test_by_name(f"{place}/file"):
                continue
            if project_command(Kind.TESTS, on_disk, self._policy):
                return str(place)
        return ""

    def _has_tests_in(self, folder: str) -> bool:
        tests = [test for runs in self.runs for test in runs.after.passing]
        return any(test.file.startswith(f"{folder}/") for test in tests)

    def _needs_its_own_suite(self, cited: TestResults) -> bool:
        """Whether no suite so far both works and is run by the cited tests' runner."""
        sound = [runs.after for runs in self.runs if _is_sound(runs)]
        unread = [results for results in sound if results.outcome.tests is None]
        return not unread and _runners(cited).isdisjoint(_runners(*sound))

    def _tests_that_cannot_run(self) -> Iterator[Finding]:
        sound = [runs for runs in self.runs if _is_sound(runs)]
        for runs in self.runs:
            has_stand_in = any(other.suite.command or other.suite == runs.suite for other in sound)
            if not runs.cannot_run or has_stand_in:
                continue
            command = runs.after.outcome.command
            names = some_of(test.id for test in runs.cannot_run)
            message = f"{command} cannot set these tests up, before the work or after: {names}"
            if self._leaves_too_much_unknown(runs):
                yield Finding(Code.NO_COMMAND, message, _TO_CONFIGURE, command)
            else:
                remedy = f"install what they need, or {_TO_CONFIGURE}"
                yield warning(Code.TESTS_NOT_RUN, message, remedy, command)

    def _leaves_too_much_unknown(self, runs: SuiteRuns) -> bool:
        """Half of the suite, or tests that this very work wrote or cites."""
        cited = [test for results in self._cited for test in results.passing]
        concerned = {*self._diff.changed_tests, *(test.file for test in cited)} - {""}
        if any(test.file in concerned for test in runs.cannot_run):
            return True
        return len(runs.cannot_run) >= len(runs.after.passing)

    def _cited_but_never_collected(self) -> Iterator[Finding]:
        if not self.runs or not all(runs.after.itemised for runs in self.runs):
            return
        missing = [test for cited in self._cited for test in self._not_collected(cited.passing)]
        if missing:
            names = some_of(dict.fromkeys(test.id for test in missing))
            message = f"the suite does not run what is cited, so it guards nothing later: {names}"
            remedy = f"move the test to where the suite looks, or {_TO_CONFIGURE}"
            yield warning(Code.NOT_IN_SUITE, message, remedy, names)

    def _not_collected(self, tests: list[Case]) -> list[Case]:
        """Another command may spell an id otherwise, so a test's own name counts too."""
        own = [runs.after for runs in self.runs if not runs.suite.command]
        suites = own or [runs.after for runs in self.runs]
        collected = [test for suite in suites for test in suite.cases.values()]
        names = {(test.file, short_name(test)) for test in collected}
        return [
            test
            for test in tests
            if (test.file, short_name(test)) not in names
            and not any(suite.status(test) is Status.ERROR for suite in suites)
        ]


def _is_sound(runs: SuiteRuns) -> bool:
    """Whether it sets all its tests up, and passes some, before the work or after."""
    ends = (runs.before, runs.after)
    return not runs.cannot_run and any(end.passing or end.outcome.passed for end in ends)


def _runners(*runs: TestResults) -> set[str]:
    suites = [results.outcome.tests for results in runs if results.outcome.tests]
    return {name for suite in suites for name in suite.runner.split(", ")}
