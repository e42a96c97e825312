"""What the tests' own outcomes refuse, whatever the exit code was."""

import re
from collections.abc import Iterable, Sequence

from gptodo_proof.model.findings import Code, Problem
from gptodo_proof.model.suite import RED, Case, Status, SuiteRun
from gptodo_proof.strategies.observation import Observation

_UNPROVEN = (Status.SKIPPED, Status.XFAILED)
_SHOWN = 3
_ONLY = r"(?m)^[ \t]*+(?:it|test|describe|context|suite)(?:\.concurrent)?\.only\b"
_NAME_FILTERS = ("-t", "--testNamePattern", "-g", "--grep", "-f", "--fgrep")


def _some(names: Iterable[str]) -> str:
    listed = [name.partition("\n")[0][:200] for name in dict.fromkeys(names)]
    more = f" and {len(listed) - _SHOWN} more" if len(listed) > _SHOWN else ""
    return ", ".join(listed[:_SHOWN]) + more


def failures(tests: SuiteRun) -> str:
    """Such as "1 passed, 1 failed: tests/test_a.py::test_b"."""
    names = _some(case.id for case in tests.cases if case.status in RED)
    return f"{tests.summary}: {names}" if names else tests.summary


def forgery(seen: Observation) -> Problem | None:
    forged = _some(name for reading in seen.readings for name in reading.forged)
    reason = f"{forged} raised an error, but a pytest hook reported a pass"
    return (
        Problem(Code.FORGED_OUTCOME, reason, "remove that hook and fix the code")
        if forged
        else None
    )


def hollow_run(seen: Observation, tests: SuiteRun) -> Problem | None:
    """Why a run in which nothing failed still proves nothing."""
    said = f"exit {seen.run.exit_code}, but"
    if not tests.complete:
        reason = f"{said} the run ended before its last test ({tests.summary})"
        return Problem(Code.TESTS_INCOMPLETE, reason, "remove what ends the run early")
    if not tests.count(Status.PASSED):
        return Problem(
            Code.NO_TEST_PASSED, f"{said} no test passed ({_why(tests)})", _revival(tests.cases)
        )
    if idle := _idle_named_tests(seen, tests):
        told = _some(f"{case.id} ({_fate(case)})" for case in idle)
        return Problem(
            Code.NAMED_TEST_SKIPPED, f"{said} a named test did not pass: {told}", _revival(idle)
        )
    ids = {
        word for check in seen.checks if check.runner == "pytest" for word in _ids(check.arguments)
    }
    if not tests.itemised and tests.count(Status.PASSED) < len(ids):
        reason = f"{said} not every named test passed ({tests.summary})"
        return Problem(Code.NAMED_TEST_SKIPPED, reason, "remove the skip")
    if focused := _some(_focused_files(seen)):
        reason = f"{said} .only in {focused} kept the other tests from running"
        return Problem(Code.TESTS_INCOMPLETE, reason, "remove the .only")
    return None


def _why(tests: SuiteRun) -> str:
    reasons = _some(f'"{case.detail}"' for case in tests.cases if case.detail)
    return f"{tests.summary}: {reasons}" if reasons else tests.summary


def _fate(case: Case) -> str:
    return f'{case.status}: "{case.detail}"' if case.detail else case.status


def _revival(cases: Sequence[Case]) -> str:
    if any(case.status is Status.XFAILED for case in cases):
        return "remove the expected-failure mark"
    return "remove the skip" if any(case.detail for case in cases) else "cite tests that really run"


def _idle_named_tests(seen: Observation, tests: SuiteRun) -> list[Case]:
    """Tests asked for by their own id, of which no variant passed."""
    asked = {name for reading in seen.readings for name in reading.named}
    words = {
        word
        for check in seen.checks
        if check.runner != "pytest"
        for word in _names(check.arguments)
    }
    if not asked and not words:
        return []
    groups: dict[str, list[Case]] = {name: [] for name in asked}
    for case in tests.cases:
        for name in (asked & _selectors(case.id)) | (words & _short_names(case.id)):
            groups.setdefault(name, []).append(case)
    files = {case.file for case in tests.cases}
    idle = []
    for name, cases in sorted(groups.items()):
        if cases and all(case.status in _UNPROVEN for case in cases):
            idle.append(cases[0])
        elif not cases and not _ran_elsewhere(name, tests, files):
            idle.append(Case(name, Status.SKIPPED, "deselected"))
    return idle


def _ran_elsewhere(name: str, tests: SuiteRun, files: set[str]) -> bool:
    """Under --pyargs, or through a link, the path that was asked for is not the one reported."""
    path, _, test = name.partition("::")
    return path not in files and any(f"::{test}" in case.id for case in tests.cases)


def _ids(arguments: Sequence[str]) -> list[str]:
    pairs = zip(["", *arguments], arguments, strict=False)
    return [word for flag, word in pairs if ".py::" in word and "--deselect" not in flag + word]


def _selectors(test: str) -> set[str]:
    """The ids that select a pytest test: its own, its function's and its class's."""
    return {test, *(test[: cut.start()] for cut in re.finditer(r"::|\[|@", test))}


def _names(arguments: Sequence[str]) -> set[str]:
    """Every word that could be a test's name, those in `-run '^(A|B)$'` included."""
    values = (word.partition("=")[2] if word.startswith("-") else word for word in arguments)
    return {name.strip("^$()") for value in values for name in value.split("|")} - {""}


def _short_names(test: str) -> set[str]:
    return {test, test.partition("::")[2], test.rpartition(" > ")[2]}


def _focused_files(seen: Observation) -> list[str]:
    """Test files that hold `.only`. mocha does not even count the tests that it leaves out."""
    arguments = {word.partition("=")[0] for check in seen.checks for word in check.arguments}
    if not arguments.isdisjoint(_NAME_FILTERS):
        return []
    files = {
        case.file
        for reading in seen.readings
        if reading.suite.runner in ("jest", "vitest", "mocha")
        for case in reading.suite.cases
        if case.file and (case.status is Status.SKIPPED or reading.suite.runner == "mocha")
    }
    if not files:
        return []
    from gptodo_proof.runners.project_files import read_text  # loads a TOML parser

    return [file for file in sorted(files) if re.search(_ONLY, read_text(seen.place.root / file))]
