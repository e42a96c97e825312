"""What exit codes refuse: the line's own, and those that its pipes and wrappers swallowed."""

import re

from gptodo_proof.model.findings import Code, Problem
from gptodo_proof.runners import tools
from gptodo_proof.shell.invocation import every_command, invocation
from gptodo_proof.strategies.observation import Observation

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
_MODULES = {name.partition(" ")[0] for name in tools.TOOLS} | {"coverage", "build", "pip", "uv"}
# How linters, type checkers and compilers announce a failure.
_COMPLAINT = (
    r"(?m)^(?:Found [1-9]\d*+ errors?(?:\.$| in | \(\d++ fixed, [1-9]).*+"
    r"|✖ \d++ problems? \([1-9]\d*+ errors?.*+|[1-9]\d*+ errors?, \d++ warnings?, .*+"
    r"|\[\*\] \d++ fixable with .*+|[A-Z]{1,4}\d{3,4} \[\*\] .*+"
    r"|\d++ files? would be reformatted.*+|error: could not compile .*+"
    r"|[^\s:(]++(?:\(\d++,\d++\):|:\d++:\d++ -) error TS\d++.*+|[^\s:]++:\d++:\d++: error: .*+)"
)
# And how build tools do, or test runners whose report we cannot read whole.
_LAST_WORDS = (
    r"(?m)^(?:g?make(?:\[\d++\])?: \*\*\* |FAILED \((?:failures|errors)=|FAIL$|[#ℹ] fail [1-9]"
    r"|not ok \d++(?!.*# TODO)|\[INFO\] BUILD FAILURE|BUILD FAILED|FAILURES!|Failed! ++- "
    r"|\d++ (?:examples?|tests?), [1-9]\d*+ failures?).*+"
)
# `doctest.testmod()` leaves the exit code at 0.
_DOCTEST_FAILED = r"(?m)^\*\*\*Test Failed\*\*\* \d++ failures?\."
_CAPTURING = ("pytest", "jest", "cargo")  # their passing tests print nothing like a complaint
_BROKEN_PIPE = 141


def missing_tool(seen: Observation) -> Problem | None:
    """A program that is not installed. A script or a module of the project's own is not one."""
    tail = seen.text[-_LAST:]
    modules = re.findall(r"(?m)^\S*python[\d.]*+: No module named '?(\w++)'?$", tail)
    names = [module for module in modules if module in _MODULES]
    codes = {seen.run.exit_code, *(status for _, status in seen.statuses)}
    if 127 in codes or re.search(
        r"Error 127|Failed to spawn|no such command|ERR_PNPM|npx canceled", tail
    ):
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
    programs = {invocation(command).program for command in every_command(seen.script)}
    retries = "break" in programs or "until " in seen.command
    statuses = list(dict(seen.statuses).items()) if retries else seen.statuses
    for watched, status in statuses:
        cut_short = not watched.is_check and (
            status == _BROKEN_PIPE or "BrokenPipeError" in seen.text or "EPIPE" in seen.text
        )
        expected = not watched.is_check and status == seen.run.exit_code
        if status and not (watched.has_fallback or cut_short or expected):
            return f"`{watched.text}` exited {status}"
    for runner, code in seen.runner_exits.items():
        if code and not any(watched.has_fallback for watched, _ in seen.statuses):
            return f"{runner} exited {code}"
    return complaint(seen, cited_as_check=False)


def complaint(seen: Observation, *, cited_as_check: bool) -> str:
    """What the output says of a failure, or ""."""
    found = _complaint(seen, cited_as_check)
    return f'the output says "{found[0][:200]}"' if found else ""


def _complaint(seen: Observation, cited_as_check: bool) -> re.Match[str] | None:
    """Inside a Makefile or a script only the output can tell that something failed."""
    if seen.tests is None and (doctest := re.search(_DOCTEST_FAILED, seen.text)):
        return doctest
    wrapped = any(check.targets for check in seen.checks)
    unwatched = not seen.watches_checks and (seen.checks or cited_as_check)
    if not (wrapped or unwatched) or any(watched.has_fallback for watched, _ in seen.statuses):
        return None
    if seen.tests is None:
        return re.search(_COMPLAINT, seen.text) or re.search(_LAST_WORDS, seen.text)
    return re.search(_COMPLAINT, seen.text) if seen.tests.runner in _CAPTURING else None
