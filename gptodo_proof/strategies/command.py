"""Evidence that a shell runs, judged by its tests' outcomes as well as its exit code."""

import os
import re
from dataclasses import replace
from pathlib import Path

from gptodo_proof.model.evidence import PROJECT_KINDS, Evidence, Kind, Outcome
from gptodo_proof.model.findings import Code, Problem
from gptodo_proof.model.policy import Policy
from gptodo_proof.model.suite import RED, SuiteRun
from gptodo_proof.strategies import failure_rules
from gptodo_proof.strategies.context import RunContext
from gptodo_proof.strategies.empty_run_rules import no_report, proves_nothing
from gptodo_proof.strategies.observation import Observation, observe
from gptodo_proof.strategies.runs import CommandRun
from gptodo_proof.strategies.static_rules import (
    EXPECTED_FAILURE,
    linked_escape,
    predetermined,
    static_refusal,
)
from gptodo_proof.system.secrets import mask

_MASKED_CHARACTERS = 500_000
_UNREADABLE = "test outcomes not readable; the exit code decided"
_TEST_LABELS = (Kind.TESTS, Kind.COMMAND)
_RUN_THE_TESTS = (
    "make it run them (no -DskipTests; --rerun-tasks for Gradle behind a script),"
    " or set [evidence] junit if its reports are elsewhere"
)


def judge(evidence: Evidence, context: RunContext) -> Outcome:
    return static_refusal(evidence, context.policy) or judge_run(evidence, run(evidence, context))


def run(evidence: Evidence, context: RunContext) -> CommandRun:
    """Run the evidence's command, or the project's own of its kind."""
    folder = _folder(evidence, context)
    if folder is None:
        reason = f"cwd {evidence.cwd} is not a folder of this repository"
        return _not_started(evidence.command, Problem(Code.BAD_EVIDENCE, reason, "correct the cwd"))
    if problem := linked_escape(evidence, folder, context):
        return _not_started(evidence.command, problem)
    command = evidence.command or own_command(evidence.kind, folder, context.policy)
    if not command:
        return _not_started("", _no_command(evidence.kind))
    if not evidence.command and (problem := predetermined(command, evidence)):
        return _not_started(command, problem)

    timeout = context.timeout(evidence)
    try:
        seen = observe(_relocated(command, context), folder, timeout, context)
    except (OSError, UnicodeError) as error:
        reason = f"the command could not be started: {error}"
        return _not_started(command, Problem(Code.TOOL_MISSING, reason, "remove that obstacle"))
    return _summary(command, seen, timeout, context)


def judge_run(evidence: Evidence, ran: CommandRun) -> Outcome:
    """What a run says of one piece of evidence. It touches neither the disk nor a process."""
    outcome = Outcome(
        evidence,
        command=ran.command,
        output=ran.output,
        exit_code=ran.exit_code,
        seconds=ran.seconds,
        tests=ran.tests,
        note=ran.note,
    )
    if problem := _problem(evidence, ran):
        outcome = outcome.refused_for(problem)
    are_tests_unread = _is_test_run(evidence, ran) and not ran.tests
    if are_tests_unread and outcome.code in (None, Code.COMMAND_FAILED):
        outcome = replace(outcome, note=_UNREADABLE)
    return outcome


def _is_test_run(evidence: Evidence, ran: CommandRun) -> bool:
    return ran.starts_tests or evidence.kind is Kind.TESTS


def _problem(evidence: Evidence, ran: CommandRun) -> Problem | None:
    if ran.fatal:
        return ran.fatal
    if ran.tests and ran.tests.count(*RED):
        return _failed_tests(failure_rules.failures(ran.tests), ran.exit_code, evidence.exit_code)
    return _failure(evidence, ran) or _no_report(evidence, ran) or ran.proves_nothing


def _failure(evidence: Evidence, ran: CommandRun) -> Problem | None:
    """A failure that the exit code shows, or one that it hides."""
    expected = evidence.exit_code
    hidden = ran.hidden_failure
    if not hidden and evidence.kind in PROJECT_KINDS:
        hidden = ran.complaint
    if (ran.exit_code or hidden) and ran.missing_tool:
        return ran.missing_tool
    if ran.exit_code != expected:
        return _wrong_exit(ran, expected)
    if hidden and expected:
        return EXPECTED_FAILURE
    if hidden:
        return Problem(Code.HIDDEN_FAILURE, f"exit 0, but {hidden}", "fix that failure")
    return None


def _wrong_exit(ran: CommandRun, expected: int) -> Problem:
    wanted = f", expected {expected}" if expected else ""
    counts = f" ({ran.tests.summary})" if ran.tests else ""
    reason = f"exit {ran.exit_code}{wanted}{counts}"
    return Problem(Code.COMMAND_FAILED, reason, "fix what the output shows")


def _no_report(evidence: Evidence, ran: CommandRun) -> Problem | None:
    if not (ran.no_report and evidence.kind in _TEST_LABELS and _is_test_run(evidence, ran)):
        return None
    return Problem(Code.TESTS_NOT_RUN, f"exit 0, but {ran.no_report}", _RUN_THE_TESTS)


def _failed_tests(failures: str, exit_code: int | None, expected: int) -> Problem:
    remedy = "fix the failing tests"
    if exit_code == 0:
        return Problem(Code.HIDDEN_FAILURE, f"exit 0, but tests failed ({failures})", remedy)
    if exit_code == expected:
        return EXPECTED_FAILURE
    return Problem(Code.TESTS_FAILED, f"exit {exit_code}, tests failed ({failures})", remedy)


def _not_started(command: str, problem: Problem) -> CommandRun:
    return CommandRun(command, fatal=problem._replace(message=mask(problem.message)))


def _summary(command: str, seen: Observation, timeout: float, context: RunContext) -> CommandRun:
    """All that a judgement may need, taken while the run's files are still there."""

    def cleaned(problem: Problem | None) -> Problem | None:
        return problem and problem._replace(message=context.excerpt(problem.message))

    ran = CommandRun(
        command,
        exit_code=seen.run.exit_code,
        seconds=seen.run.seconds,
        output=context.excerpt(_ends(seen.run.output or seen.text.strip())),
        tests=seen.tests and _masked(seen.tests, context),
        starts_tests=any(call.kind is Kind.TESTS for call in seen.calls),
        fatal=cleaned(_fatal(seen, timeout)),
        note=context.excerpt(seen.note),
    )
    if ran.fatal or (ran.tests and ran.tests.count(*RED)):
        return ran
    return ran._replace(
        hidden_failure=context.excerpt(failure_rules.swallowed_failure(seen)),
        complaint=context.excerpt(failure_rules.complaint(seen, cited_as_check=True)),
        missing_tool=cleaned(failure_rules.missing_tool(seen)),
        proves_nothing=cleaned(proves_nothing(seen)),
        no_report=context.excerpt(no_report(seen)),
    )


def _fatal(seen: Observation, timeout: float) -> Problem | None:
    if seen.run.exit_code is None:
        remedy = "make it finish sooner, or raise [evidence] timeout"
        return Problem(Code.TIMEOUT, f"still running after {timeout:.4g} s", remedy)
    return failure_rules.forgery(seen)


def _folder(evidence: Evidence, context: RunContext) -> Path | None:
    root = context.root.resolve()
    if "\0" in evidence.cwd:
        return None
    folder = Path(os.path.realpath(root / _relocated(evidence.cwd, context)))
    return folder if folder.is_relative_to(root) and os.path.isdir(folder) else None  # noqa: PTH112


def _relocated(text: str, context: RunContext) -> str:
    """In a snapshot, point absolute paths into the user's checkout at the snapshot instead."""
    if context.root == context.origin:
        return text
    origin = re.escape(str(context.origin)).replace("\\ ", r"\\? ")
    return re.sub(rf"(?<![\w./~-]){origin}(?![\w.-])", lambda _: str(context.root), text)


def own_command(kind: Kind, folder: Path, policy: Policy) -> str:
    from gptodo_proof.runners.detection import project_command  # most packets name their own

    return project_command(kind, folder, policy)


def _no_command(kind: Kind) -> Problem:
    if kind is Kind.COMMAND:
        remedy = "write it as `command: CMD`"
        return Problem(Code.BAD_EVIDENCE, "the evidence names no command", remedy)
    remedy = f"cite it as `{kind}: CMD`, or set [commands] {kind} in .proof.toml"
    reason = f"no {kind} command is configured, and none was detected"
    return Problem(Code.NO_COMMAND, reason, remedy)


def _ends(output: str) -> str:
    """Drop the middle of a huge output, which is slow to mask and would not be shown."""
    if len(output) <= 2 * _MASKED_CHARACTERS:
        return output
    return f"{output[:_MASKED_CHARACTERS]}\n{output[-_MASKED_CHARACTERS:]}"


def _masked(tests: SuiteRun, context: RunContext) -> SuiteRun:
    details = {detail: context.excerpt(detail) for detail in {case.detail for case in tests.cases}}
    cases = (
        replace(case, detail=details[case.detail]) if case.detail else case for case in tests.cases
    )
    return replace(tests, cases=tuple(cases))
