"""What failed in a run: tests, a tool that is missing, or a check whose exit code was lost."""

import re
from collections.abc import Iterable

from gptodo_proof.model.findings import Code, Problem
from gptodo_proof.model.suite import RED, SuiteRun
from gptodo_proof.runners import tools
from gptodo_proof.runners.table import runner_named
from gptodo_proof.shell.rewriting import PartExit
from gptodo_proof.strategies.observation import Observation, loops_until_success
from gptodo_proof.text.wording import some_of

_LAST = 20_000  # characters, in which a complaint about a missing tool is looked for
_NOT_FOUND = (
    r"(?m)(?:^|: )([^\s:]++): (?:command )?not found$"
    r"|^(?:g?make(?:\[\d++\])?|env|\S*/env): ['‘]?([^\s:'’]++)['’]?: (?:No such file|Command not)"
    r"|^\S*(?:sh|make): (?:line \d++: )?([^\s:]++): No such file"
    r"|Failed to spawn: `([^`\n]++)`|error: no such command: `([^`\n]++)`"
    r"|Command \"([^\"\n]++)\" not found|missing packages and no YES option: \[\"([^@\"\n]++)"
    r"|failed to run command ['‘]([^'’\n]++)['’]: No such file"
)
_INSTALLED_UNDER = r"venv/bin/|node_modules/|vendor/bin/|^/(?:usr|opt|bin)/"
_WRAPPER_LACKS_TOOL = r"Error 127|Failed to spawn|no such command|ERR_PNPM|npx canceled"
_MODULES = {*tools.TOOL_PROGRAMS, "coverage", "build", "pip", "uv"}
# `doctest.testmod()` leaves the exit code at 0.
_DOCTEST_FAILED = r"(?m)^\*\*\*Test Failed\*\*\* \d++ failures?\."
_BROKEN_PIPE = 141


def a_few(names: Iterable[str]) -> str:
    return some_of((name.partition("\n")[0][:200] for name in dict.fromkeys(names)), shown=3)


def failures(tests: SuiteRun) -> str:
    """Such as "1 passed, 1 failed: tests/test_a.py::test_b"."""
    names = a_few(case.id for case in tests.cases if case.status in RED)
    return f"{tests.summary}: {names}" if names else tests.summary


def forgery(seen: Observation) -> Problem | None:
    forging = [run for run in seen.test_runs if run.forged]
    if not forging:
        return None
    names = a_few(name for run in forging for name in run.forged)
    reason = f"{names} raised an error, but a {forging[0].suite.runner} hook reported a pass"
    return Problem(Code.FORGED_OUTCOME, reason, "remove that hook and fix the code")


def missing_tool(seen: Observation) -> Problem | None:
    """A program that is not installed. A script or a module of the project's own is not one."""
    tail = seen.text[-_LAST:]
    modules = re.findall(r"(?m)^\S*python[\d.]*+: No module named '?(\w++)'?$", tail)
    names = [module for module in modules if module in _MODULES]
    codes = {seen.run.exit_code, *(noted.code for noted in seen.exits)}
    if 127 in codes or re.search(_WRAPPER_LACKS_TOOL, tail):
        paths = ("".join(groups) for groups in re.findall(_NOT_FOUND, tail))
        names += [path for path in paths if _is_tool(path)]
    if not names:
        return None
    return Problem(
        Code.TOOL_MISSING,
        f"{names[0]} is not installed",
        f"install {names[0]} or put it on PATH",
    )


def _is_tool(path: str) -> bool:
    is_script = "/" in path or path.endswith((".sh", ".py", ".js"))
    return not is_script or bool(re.search(_INSTALLED_UNDER, path))


def swallowed_failure(seen: Observation) -> str:
    """What failed although the line's exit code does not show it, or ""."""
    for noted in _final_exits(seen):
        if noted.code and not _is_excused(noted, seen):
            return f"`{noted.part.text}` exited {noted.code}"
    for runner, code in seen.runner_exits.items():
        if code and not _has_fallback(seen):
            return f"{runner} exited {code}"
    return complaint(seen, cited_as_check=False)


def _final_exits(seen: Observation) -> list[PartExit]:
    """In a loop that retries, only the last attempt of each part counts."""
    if loops_until_success(seen.command, seen.script):
        return list({noted.part: noted for noted in seen.exits}.values())
    return seen.exits


def _is_excused(noted: PartExit, seen: Observation) -> bool:
    if noted.part.has_fallback:
        return True
    if noted.part.is_check:
        return False
    cut_short = noted.code == _BROKEN_PIPE or "BrokenPipeError" in seen.text or "EPIPE" in seen.text
    return cut_short or noted.code == seen.run.exit_code


def _has_fallback(seen: Observation) -> bool:
    return any(noted.part.has_fallback for noted in seen.exits)


def complaint(seen: Observation, *, cited_as_check: bool) -> str:
    """What the output says of a failure, or ""."""
    found = _complaint(seen, cited_as_check)
    return f'the output says "{found[0][:200]}"' if found else ""


def _complaint(seen: Observation, cited_as_check: bool) -> re.Match[str] | None:
    """Inside a Makefile or a script only the output can tell that something failed."""
    doctest_failure = None if seen.tests else re.search(_DOCTEST_FAILED, seen.text)
    if doctest_failure:
        return doctest_failure
    if not _may_hide_exit_code(seen, cited_as_check) or _has_fallback(seen):
        return None
    if seen.tests is None:
        return re.search(tools.COMPLAINT, seen.text) or re.search(tools.FAILURE_LINE, seen.text)
    runner = runner_named(seen.tests.runner)
    if runner and runner.captures_output:  # otherwise a passing test may have printed it
        return re.search(tools.COMPLAINT, seen.text)
    return None


def _may_hide_exit_code(seen: Observation, cited_as_check: bool) -> bool:
    if any(call.targets for call in seen.calls):
        return True
    return not seen.notes_checks and (bool(seen.calls) or cited_as_check)
