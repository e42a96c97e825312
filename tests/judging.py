"""Judging one shell line in a test's project."""

from gptodo_proof.model.policy import Policy
from gptodo_proof.store.evidence import parse_evidence
from gptodo_proof.strategies.command import judge
from gptodo_proof.strategies.context import RunContext


def judged(project, line, *, label="command", itemise=False, only=(), env=None, **policy):
    site = RunContext(project.root, Policy(**policy), env=env or {}, itemise=itemise, only=only)
    return judge(parse_evidence(f"{label}: {line}"), site)


def code_of(project, line, **options):
    """The refusal's code, or "pass". The outcome is printed, for pytest to show on failure."""
    outcome = judged(project, line, **options)
    print(outcome.reason, outcome.output, sep="\n")
    assert outcome.passed or (outcome.reason and outcome.remedy)
    return outcome.code or "pass"


def statuses(outcome):
    return {case.id: case.status for case in outcome.tests.cases}


def details(outcome):
    return {case.id: case.detail for case in outcome.tests.cases}
