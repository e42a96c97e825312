"""Runs in which nothing failed, but which prove nothing: no test passed, or no check ran."""

import re
from collections.abc import Sequence

from gptodo_proof.model.evidence import Kind
from gptodo_proof.model.findings import Code, Problem
from gptodo_proof.model.suite import Case, Status, SuiteRun
from gptodo_proof.runners import javascript, python, wrappers
from gptodo_proof.runners.classification import ToolCall
from gptodo_proof.runners.invocation import Invocation, operands
from gptodo_proof.runners.table import RUNNERS, runner_named
from gptodo_proof.shell import exit_status
from gptodo_proof.shell.commands import every_command, invocation, tool_calls
from gptodo_proof.shell.parser import parse_or_empty
from gptodo_proof.strategies.failure_rules import a_few
from gptodo_proof.strategies.observation import Observation
from gptodo_proof.strategies.static_rules import CANNOT_FAIL, ONLY_LISTS
from gptodo_proof.system.project_files import read_table, read_text

_UNPROVEN = (Status.SKIPPED, Status.XFAILED)


def proves_nothing(seen: Observation) -> Problem | None:
    replay = wrappers.replay_in(seen.text)
    if replay:
        reason = f'exit {seen.run.exit_code}, but a cached result stood in for the run ("{replay}")'
        return Problem(Code.TESTS_NOT_RUN, reason, "switch that cache off in the cited command")
    if seen.tests:
        return _tests_left_out(seen, seen.tests)
    if exit_status.only_waits(seen.script):
        return CANNOT_FAIL
    if any(run.listed for run in seen.test_runs):
        return ONLY_LISTS
    skipped = wrappers.only_skipped_session(seen.text)
    if skipped:
        reason = f'exit 0, but no session ran ("{skipped}")'
        return Problem(Code.TESTS_NOT_RUN, reason, "cite a session that runs here")
    return _empty_sole_command(seen) or _empty_call(seen) or _check_not_finished(seen)


def no_report(seen: Observation) -> str:
    """What shows that a build tool ran no tests, or "". That is no fault in a mere build."""
    if seen.tests:
        return ""
    for runner in RUNNERS:
        said = runner.idle_pattern and re.search(rf"(?m)^{runner.idle_pattern}.*", seen.text)
        if said:
            return f'{runner.name} ran no tests ("{said[0]}")'
    for call in seen.calls:
        if call.runner and call.runner.programs and not call.only_lists:
            return f"{call.runner.name} wrote no test report"
    return ""


# Where the tests' outcomes could be read


def _tests_left_out(seen: Observation, tests: SuiteRun) -> Problem | None:
    said = f"exit {seen.run.exit_code}, but"
    if not tests.complete:
        reason = f"{said} the run ended before its last test ({tests.summary})"
        return Problem(Code.TESTS_INCOMPLETE, reason, "remove what ends the run early")
    if not tests.count(Status.PASSED):
        reason = f"{said} no test passed ({_why(tests)})"
        return Problem(Code.NO_TEST_PASSED, reason, _remedy(tests.cases))
    unproven = _unproven_named_tests(seen, tests)
    if unproven:
        told = a_few(f"{case.id} ({_fate(case)})" for case in unproven)
        reason = f"{said} a named test did not pass: {told}"
        return Problem(Code.NAMED_TEST_SKIPPED, reason, _remedy(unproven))
    if not tests.itemised and tests.count(Status.PASSED) < len(_given_ids(seen.calls)):
        reason = f"{said} not every named test passed ({tests.summary})"
        return Problem(Code.NAMED_TEST_SKIPPED, reason, "remove the skip")
    focused = _focused_files(seen)
    if focused:
        reason = f"{said} .only in {a_few(focused)} kept the other tests from running"
        return Problem(Code.TESTS_INCOMPLETE, reason, "remove the .only")
    return None


def _why(tests: SuiteRun) -> str:
    reasons = a_few(f'"{case.detail}"' for case in tests.cases if case.detail)
    return f"{tests.summary}: {reasons}" if reasons else tests.summary


def _fate(case: Case) -> str:
    return f'{case.status}: "{case.detail}"' if case.detail else case.status


def _remedy(cases: Sequence[Case]) -> str:
    if any(case.status is Status.XFAILED for case in cases):
        return "remove the expected-failure mark"
    return "remove the skip" if any(case.detail for case in cases) else "cite tests that really run"


def _unproven_named_tests(seen: Observation, tests: SuiteRun) -> list[Case]:
    """Tests asked for by their own id or name, of which no variant passed."""
    unproven = []
    for name, cases in sorted(_cases_by_request(seen, tests).items()):
        if cases and all(case.status in _UNPROVEN for case in cases):
            unproven.append(cases[0])
        elif not cases and not _ran_elsewhere(name, tests):
            unproven.append(Case(name, Status.SKIPPED, "deselected"))
    return unproven


def _cases_by_request(seen: Observation, tests: SuiteRun) -> dict[str, list[Case]]:
    ids = {name for run in seen.test_runs for name in run.named}
    names = _given_names(seen.calls)
    groups: dict[str, list[Case]] = {name: [] for name in ids}
    if ids or names:
        for case in tests.cases:
            for name in (ids & _selectors(case.id)) | (names & _short_names(case.id)):
                groups.setdefault(name, []).append(case)
    return groups


def _ran_elsewhere(name: str, tests: SuiteRun) -> bool:
    """True if the test was reported under another path, as when named by module or link."""
    path, _, test = name.partition("::")
    if any(case.file == path for case in tests.cases):
        return False
    return any(f"::{test}" in case.id for case in tests.cases)


def _given_names(calls: list[ToolCall]) -> set[str]:
    names: set[str] = set()
    for call in calls:
        if not (call.runner and call.runner.selects_by_id):
            names |= _names(call.arguments)
    return names


def _given_ids(calls: list[ToolCall]) -> set[str]:
    return {test for call in calls if call.runner for test in call.runner.test_ids(call.arguments)}


def _selectors(test: str) -> set[str]:
    """The ids that select a test: its own, its function's and its class's."""
    return {test, *(test[: cut.start()] for cut in re.finditer(r"::|\[|@", test))}


def _names(arguments: Sequence[str]) -> set[str]:
    """Every word that could be a test's name, those in `-run '^(A|B)$'` included."""
    values = (word.partition("=")[2] if word.startswith("-") else word for word in arguments)
    return {name.strip("^$()") for value in values for name in value.split("|")} - {""}


def _short_names(test: str) -> set[str]:
    return {test, test.partition("::")[2], test.rpartition(" > ")[2]}


def _focused_files(seen: Observation) -> list[str]:
    flags = {word.partition("=")[0] for call in seen.calls for word in call.arguments}
    if any(flags.intersection(runner.name_filters) for runner in RUNNERS):
        return []
    files: set[str] = set()
    for run in seen.test_runs:
        runner = runner_named(run.suite.runner)
        if runner:
            files |= runner.focused_files(run.suite, seen.folder.root)
    return sorted(files)


# Where there were none to read


def _empty_sole_command(seen: Observation) -> Problem | None:
    """A line of one command is judged whatever its target or file is called."""
    commands = list(every_command(seen.script))
    if len(commands) != 1:
        return None
    called = invocation(commands[0])
    flags = _flags(called.arguments)
    if called.program == "make" and flags & {"-n", "--dry-run", "--just-print"}:
        return ONLY_LISTS
    if called.program == "npm" and flags == {"--if-present"}:
        given = operands(called.arguments)
        return _absent_script(given[-1] if given else "", seen)
    if called.program == "doctest" and _has_no_doctest(called, seen):
        reason = "exit 0, but there is no doctest"
        return Problem(Code.NO_TEST_PASSED, reason, "cite tests that run")
    return None


def _has_no_doctest(called: Invocation, seen: Observation) -> bool:
    files = [seen.folder.cwd / name for name in operands(called.arguments)]
    return all(file.is_file() and ">>>" not in read_text(file) for file in files)


def _absent_script(name: str, seen: Observation) -> Problem | None:
    """Under --if-present, a script that is not there succeeds."""
    if name in read_table(seen.folder.cwd / "package.json", "scripts"):
        return None
    reason = f"exit 0, but there is no `{name}` script"
    return Problem(Code.TESTS_NOT_RUN, reason, "cite a real check")


def _empty_call(seen: Observation) -> Problem | None:
    for call in seen.calls:
        if call.only_lists:
            continue
        for rule in (_target_not_made, _empty_recipe, _empty_script, _tests_only_defined):
            problem = rule(call, seen)
            if problem:
                return problem
    return None


def _target_not_made(call: ToolCall, seen: Observation) -> Problem | None:
    if not call.name.endswith("make") or call.kind is Kind.BUILD:
        return None
    for target in call.targets:
        quoted = f"[`'‘]{re.escape(target)}['’]"
        if re.search(rf"{quoted} is up to date|Nothing to be done for {quoted}", seen.text):
            reason = f"exit 0, but make ran nothing for `{target}`"
            return Problem(
                Code.TESTS_NOT_RUN, reason, f"give `{target}` a recipe and list it under .PHONY"
            )
    return None


def _empty_recipe(call: ToolCall, seen: Observation) -> Problem | None:
    if call.name != "make" or len(call.arguments) != 1:
        return None
    target = call.targets[0]
    rule = rf"(?m)^{re.escape(target)} *+:(.*+)((?:\n++[\t#].*+)*+)\n*+(if|else)?"
    rules = re.findall(rule, read_text(seen.folder.cwd / "Makefile"))
    if len(rules) != 1:
        return None
    prerequisites, lines, condition = rules[0]
    if prerequisites.strip() or condition or "$" in lines:
        return None  # these may do the work
    recipe = "\n".join(line.lstrip("\t@+-") for line in lines.split("\n"))
    if not exit_status.only_waits(parse_or_empty(recipe)):
        return None
    reason = f"the recipe of `{target}` cannot fail"
    return Problem(Code.CANNOT_FAIL, reason, "make it run a real check")


def _empty_script(call: ToolCall, seen: Observation) -> Problem | None:
    if call.name not in javascript.MANAGERS or _may_run_other_package(call.arguments):
        return None
    name = call.targets[0]
    scripts = read_table(seen.folder.cwd / "package.json", "scripts")
    if name not in scripts:
        return _absent_script(name, seen) if "--if-present" in call.arguments else None
    steps = (str(scripts.get(step, "true")) for step in (f"pre{name}", name, f"post{name}"))
    if not exit_status.only_waits(parse_or_empty("\n".join(steps))):
        return None
    reason = f"the `{name}` script is `{scripts[name]}`, which cannot fail"
    return Problem(Code.CANNOT_FAIL, reason, f"make the `{name}` script run a real check")


def _may_run_other_package(arguments: Sequence[str]) -> bool:
    harmless = {"-s", "--silent", "--if-present", "--"}
    return "workspace" in arguments or not _flags(arguments) <= harmless


def _flags(arguments: Sequence[str]) -> set[str]:
    return {word for word in arguments if word.startswith("-")}


def _tests_only_defined(call: ToolCall, seen: Observation) -> Problem | None:
    if not call.name.endswith(".py") or not python.only_defines_tests(seen.folder.cwd / call.name):
        return None
    reason = f"exit 0, but {call.name} only defines its tests"
    return Problem(Code.TESTS_NOT_RUN, reason, "run it with pytest or unittest")


def _check_not_finished(seen: Observation) -> Problem | None:
    if any(noted.part.is_check for noted in seen.exits):
        if not any(map(_owes_summary, seen.calls)):
            return None
        reason = "exit 0, but the run ended before its summary"
        return Problem(Code.TESTS_INCOMPLETE, reason, "remove what ends the run early")
    deciding = tool_calls(exit_status.working_chains(seen.script)[-1:])
    if not deciding or not seen.notes_checks or "exec " in seen.command:
        return None
    reason = f"exit 0, but `{deciding[0].name}` never ran"
    return Problem(Code.TESTS_NOT_RUN, reason, "run the check unconditionally")


def _owes_summary(call: ToolCall) -> bool:
    return bool(call.runner and call.name in call.runner.always_summarises and not call.only_lists)
