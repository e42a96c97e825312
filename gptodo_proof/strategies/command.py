"""Evidence that a shell runs, judged by its tests' outcomes as well as its exit code."""

import os
import re
from dataclasses import replace
from pathlib import Path

from gptodo_proof.model.evidence import Evidence, Kind, Outcome
from gptodo_proof.model.findings import Code
from gptodo_proof.model.suite import RED, SuiteRun
from gptodo_proof.shell import inert
from gptodo_proof.strategies import exit_rules, suite_rules
from gptodo_proof.strategies.context import RunContext
from gptodo_proof.strategies.observation import CommandRun, observe
from gptodo_proof.strategies.static_rules import (
    CANNOT_FAIL,
    EXPECTED_FAILURE,
    Refusal,
    hollowness,
    linked_escape,
    refused,
    static_refusal,
)

__all__ = ["judge", "static_refusal"]

_MASKED_CHARACTERS = 500_000
_UNREADABLE = "test outcomes not readable; the exit code decided"


def judge(evidence: Evidence, context: RunContext) -> Outcome:
    if outcome := static_refusal(evidence, context.policy):
        return outcome
    folder = _folder(evidence, context)
    if folder is None:
        reason = f"cwd {evidence.cwd} is not a folder of this repository"
        return refused(evidence, evidence.command, (Code.BAD_EVIDENCE, reason, "correct the cwd"))
    if refusal := linked_escape(evidence, folder, context):
        return refused(evidence, evidence.command, refusal)
    command = evidence.command or _project_command(evidence.kind, folder, context)
    if not command:
        return refused(evidence, "", _no_command(evidence.kind))
    if not evidence.command and (refusal := hollowness(command, evidence)):
        return refused(evidence, command, refusal)

    timeout = context.timeout(evidence)
    try:
        seen = observe(_relocated(command, context), folder, timeout, context)
    except (OSError, UnicodeError) as error:
        reason = f"the command could not be started: {error}"
        return refused(evidence, command, (Code.TOOL_MISSING, reason, "remove that obstacle"))
    code, reason, remedy = _refusal(seen, evidence, timeout) or (None, "", "")
    runs_tests = Kind.TESTS in (evidence.kind, *(check.kind for check in seen.checks))
    return Outcome(
        evidence,
        code,
        context.excerpt(reason),
        remedy,
        command,
        output=context.excerpt(_ends(seen.run.output or seen.text.strip())),
        exit_code=seen.run.exit_code,
        seconds=seen.run.seconds,
        tests=seen.tests and _masked(seen.tests, context),
        note=_UNREADABLE
        if runs_tests and not seen.tests and code in (None, Code.COMMAND_FAILED)
        else "",
    )


def _refusal(seen: CommandRun, evidence: Evidence, timeout: float) -> Refusal | None:
    exit_code, expected, tests = seen.run.exit_code, evidence.exit_code, seen.tests
    if exit_code is None:
        remedy = "make it finish sooner, or raise [evidence] timeout"
        return Code.TIMEOUT, f"still running after {timeout:.4g} s", remedy
    if forgery := suite_rules.forgery(seen):
        return forgery
    if tests and tests.count(*RED):
        return _failed_tests(suite_rules.failures(tests), exit_code, expected)
    swallowed = exit_rules.swallowed_failure(seen, evidence.kind)
    if (exit_code or swallowed) and (missing := exit_rules.missing_tool(seen)):
        return missing
    if exit_code != expected:
        wanted = f", expected {expected}" if expected else ""
        counts = f" ({tests.summary})" if tests else ""
        return Code.COMMAND_FAILED, f"exit {exit_code}{wanted}{counts}", "fix what the output shows"
    if swallowed and expected:
        return EXPECTED_FAILURE
    if swallowed:
        return Code.HIDDEN_FAILURE, f"exit 0, but {swallowed}", "fix that failure"
    if tests:
        return suite_rules.hollow_run(seen, tests)
    from gptodo_proof.strategies.idle_rules import nothing_ran  # loads two more parsers

    return CANNOT_FAIL if inert.only_waits(seen.script) else nothing_ran(seen)


def _failed_tests(failures: str, exit_code: int, expected: int) -> Refusal:
    if exit_code == 0:
        return (
            Code.HIDDEN_FAILURE,
            f"exit 0, but tests failed ({failures})",
            "fix the failing tests",
        )
    if exit_code == expected:
        return EXPECTED_FAILURE
    return (
        Code.TESTS_FAILED,
        f"exit {exit_code}, tests failed ({failures})",
        "fix the failing tests",
    )


def _folder(evidence: Evidence, context: RunContext) -> Path | None:
    root = context.root.resolve()
    if "\0" in evidence.cwd:
        return None
    folder = Path(os.path.realpath(root / _relocated(evidence.cwd, context)))
    return folder if folder.is_relative_to(root) and os.path.isdir(folder) else None  # noqa: PTH112


def _relocated(text: str, context: RunContext) -> str:
    """An absolute path would lead out of a snapshot, back to the code in the user's checkout."""
    if context.root == context.origin:
        return text
    origin = re.escape(str(context.origin)).replace("\\ ", r"\\? ")
    return re.sub(rf"(?<![\w./~-]){origin}(?![\w.-])", lambda _: str(context.root), text)


def _project_command(kind: Kind, folder: Path, context: RunContext) -> str:
    from gptodo_proof.runners.detection import project_command  # most packets name their own

    return project_command(kind, folder, context.policy)


def _no_command(kind: Kind) -> Refusal:
    if kind is Kind.COMMAND:
        return Code.BAD_EVIDENCE, "the evidence names no command", "write it as `command: CMD`"
    remedy = f"cite it as `{kind}: CMD`, or set [commands] {kind} in .proof.toml"
    return Code.NO_COMMAND, f"no {kind} command is configured, and none was detected", remedy


def _ends(output: str) -> str:
    """Masking copies its text many times, and an excerpt keeps far less than this."""
    if len(output) <= 2 * _MASKED_CHARACTERS:
        return output
    return f"{output[:_MASKED_CHARACTERS]}\n{output[-_MASKED_CHARACTERS:]}"


def _masked(tests: SuiteRun, context: RunContext) -> SuiteRun:
    details = {detail: context.excerpt(detail) for detail in {case.detail for case in tests.cases}}
    cases = (
        replace(case, detail=details[case.detail]) if case.detail else case for case in tests.cases
    )
    return replace(tests, cases=tuple(cases))
