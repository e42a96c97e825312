"""The one table that says how each kind of evidence is checked."""

from collections.abc import Callable

from gptodo_proof.model.evidence import SHELL_KINDS, Evidence, Kind, Outcome
from gptodo_proof.strategies import artifact, command, filecheck
from gptodo_proof.strategies.context import RunContext


def _judge_request(evidence: Evidence, context: RunContext) -> Outcome:
    from gptodo_proof.strategies import http  # loading TLS would slow every close-check

    return http.judge(evidence, context)


STRATEGIES: dict[Kind, Callable[[Evidence, RunContext], Outcome]] = {
    **dict.fromkeys(SHELL_KINDS, command.judge),
    Kind.HTTP: _judge_request,
    Kind.FILECHECK: filecheck.judge,
    Kind.ARTIFACT: artifact.judge,
}


def judge(evidence: Evidence, context: RunContext) -> Outcome:
    """Check one piece of evidence. A note has no strategy: it is never executed."""
    return STRATEGIES[evidence.kind](evidence, context)
