"""What is refused from the command line alone, before anything runs."""

from pathlib import Path

from gptodo_proof.model.evidence import SHELL_KINDS, Evidence, Kind, Outcome
from gptodo_proof.model.findings import Code, Problem
from gptodo_proof.model.policy import Policy
from gptodo_proof.shell import exit_status
from gptodo_proof.shell.commands import (
    check_syntax,
    inner_line,
    tool_call,
    tool_calls,
)
from gptodo_proof.shell.parser import parse, parse_or_empty
from gptodo_proof.shell.syntax import Group, Pipeline, Script, ShellSyntaxError, Simple
from gptodo_proof.strategies.context import RunContext
from gptodo_proof.system.secrets import mask

CANNOT_FAIL = Problem(
    Code.CANNOT_FAIL,
    "this command cannot fail, so it proves nothing",
    "cite a check that fails when the work is wrong",
)
EXPECTED_FAILURE = Problem(
    Code.EXPECTED_FAILURE,
    "a failing check is written in as the expected result",
    "make the check pass, or declare it as a known gap",
)
ONLY_LISTS = Problem(
    Code.TESTS_NOT_RUN,
    "it only lists the checks and runs none",
    "run the checks themselves",
)
_STAY_ALLOWED = "cite an allowed command, or ask the owner to extend [evidence] allow"


def static_refusal(evidence: Evidence, policy: Policy) -> Outcome | None:
    """None if the evidence may run. An empty command is the project's own, which is allowed."""
    if evidence.kind not in SHELL_KINDS:
        return None
    found = _not_allowed(evidence, policy) or predetermined(evidence.command, evidence)
    if found is None:
        return None
    masked = found._replace(message=mask(found.message))
    return Outcome(evidence, command=evidence.command).refused_for(masked)


def _is_limited(evidence: Evidence, policy: Policy) -> bool:
    return policy.allow is not None and evidence.command not in ("", *policy.commands.values())


def _not_allowed(evidence: Evidence, policy: Policy) -> Problem | None:
    if not _is_limited(evidence, policy):
        return None
    from gptodo_proof.shell.allow_list import objection  # few projects have a list

    reason = objection(evidence.command, evidence.cwd, policy.allow or ())
    return Problem(Code.NOT_ALLOWED, reason, _STAY_ALLOWED) if reason else None


def linked_escape(evidence: Evidence, folder: Path, context: RunContext) -> Problem | None:
    """The part of the allow list that needs the disk: a `cd` through a symbolic link."""
    if not _is_limited(evidence, context.policy):
        return None
    from gptodo_proof.shell.allow_list import link_out

    link = link_out(evidence.command, folder, context.root.resolve())
    if not link:
        return None
    return Problem(Code.NOT_ALLOWED, f"`cd {link}` leaves the repository", _STAY_ALLOWED)


def predetermined(command: str, evidence: Evidence) -> Problem | None:
    """Why running the command would prove nothing, if that shows beforehand."""
    if "\0" in command:
        reason = "the command holds a NUL character"
        return Problem(Code.BAD_EVIDENCE, reason, "correct the command")
    if not command:
        return EXPECTED_FAILURE if evidence.exit_code else None
    try:
        check_syntax(command)
    except ShellSyntaxError as error:
        return _unparsed(error, evidence)
    script = parse(command)
    return _predetermined_script(script, evidence) if script else CANNOT_FAIL


def _unparsed(error: ShellSyntaxError, evidence: Evidence) -> Problem:
    if evidence.command:
        use = f"cite `{evidence.kind}: bash SCRIPT`"
    else:
        use = f'set [commands] {evidence.kind} = "bash SCRIPT" in .proof.toml'
    reason = f"the command could not be parsed, so it was not run: {error}"
    remedy = f"correct it; if it is valid bash, put it in a script and {use}"
    return Problem(Code.UNPARSED_COMMAND, reason, remedy)


def _predetermined_script(script: Script, evidence: Evidence) -> Problem | None:
    last = script[-1].pipelines[-1]
    # A `!` elsewhere may be a retry or an error handler; a failure there is caught as it runs.
    if last.negated and _is_check(last):
        return EXPECTED_FAILURE
    if evidence.exit_code:
        return _unearned_exit(script, evidence.kind)
    if not exit_status.can_fail(script):
        return CANNOT_FAIL
    return ONLY_LISTS if _only_lists(script) else None


def _only_lists(script: Script) -> bool:
    calls = tool_calls(script)
    if not calls or not all(call.only_lists for call in calls):
        return False
    working = exit_status.working_chains(script)
    return bool(working) and _is_check(working[-1].pipelines[-1])


def _unearned_exit(script: Script, kind: Kind) -> Problem | None:
    """Why a non-zero exit code that is expected would prove nothing."""
    last = script[-1].pipelines[-1]
    stage = exit_status.producer(last)
    if exit_status.always_fails(stage) and len(script[-1].pipelines) == 1:
        return CANNOT_FAIL
    searches = isinstance(stage, Simple) and not {"grep", "rg"}.isdisjoint(stage.argv[:2])
    if _is_check(last) or (kind is not Kind.COMMAND and not searches):
        return EXPECTED_FAILURE
    return None


def _is_check(pipeline: Pipeline) -> bool:
    """Whether a recognised check gives the pipeline its exit code."""
    stage = exit_status.producer(pipeline)
    if isinstance(stage, Group):
        body = stage.bodies[-1] if stage.bodies else ()  # a `case` may be empty
    elif inner := inner_line(stage):
        body = parse_or_empty(inner.text)
    else:
        return tool_call(stage) is not None
    return bool(body) and _is_check(body[-1].pipelines[-1])
