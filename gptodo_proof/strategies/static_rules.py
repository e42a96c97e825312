"""What is refused from the command line alone, before anything runs."""

from pathlib import Path

from gptodo_proof.model.evidence import SHELL_KINDS, Evidence, Kind, Outcome
from gptodo_proof.model.findings import Code, Problem
from gptodo_proof.model.policy import Policy
from gptodo_proof.runners.classification import check_of, checks_of
from gptodo_proof.shell import inert
from gptodo_proof.shell.invocation import inner_line
from gptodo_proof.shell.parser import ShellSyntaxError, parse, parse_or_empty
from gptodo_proof.shell.syntax import Group, Pipeline, Script, Simple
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
    found = _not_allowed(evidence, policy) or hollowness(evidence.command, evidence)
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
    return (
        Problem(Code.NOT_ALLOWED, f"`cd {link}` leaves the repository", _STAY_ALLOWED)
        if link
        else None
    )


def hollowness(command: str, evidence: Evidence) -> Problem | None:
    if "\0" in command:
        return Problem(
            Code.BAD_EVIDENCE, "the command holds a NUL character", "correct the command"
        )
    if not command:
        return EXPECTED_FAILURE if evidence.exit_code else None
    try:
        script = parse(command)
    except ShellSyntaxError:
        return None  # the shell knows more syntax than we do, and has the last word
    # A `!` elsewhere may be a retry or an error handler; a failure there is caught as it runs.
    if script and (last := script[-1].pipelines[-1]).negated and _is_check(last):
        return EXPECTED_FAILURE
    if evidence.exit_code and script:
        return _unearned_exit(script, evidence.kind)
    if not inert.can_fail(script):
        return CANNOT_FAIL
    checks = checks_of(script)
    deciding = inert.real_chains(script)
    lists = checks and all(check.idle for check in checks) and deciding
    return ONLY_LISTS if lists and _is_check(deciding[-1].pipelines[-1]) else None


def _unearned_exit(script: Script, kind: Kind) -> Problem | None:
    """Why a non-zero exit code that is expected would prove nothing."""
    last = script[-1].pipelines[-1]
    stage = inert.producer(last)
    if inert.always_fails(stage) and len(script[-1].pipelines) == 1:
        return CANNOT_FAIL
    searches = isinstance(stage, Simple) and not {"grep", "rg"}.isdisjoint(stage.argv[:2])
    if _is_check(last) or (kind is not Kind.COMMAND and not searches):
        return EXPECTED_FAILURE
    return None


def _is_check(pipeline: Pipeline) -> bool:
    """Whether a recognised check gives the pipeline its exit code."""
    stage = inert.producer(pipeline)
    if isinstance(stage, Group):
        body = stage.bodies[-1]
    elif inner := inner_line(stage):
        body = parse_or_empty(inner.text)
    else:
        return check_of(stage) is not None
    return bool(body) and _is_check(body[-1].pipelines[-1])
