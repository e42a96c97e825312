"""The one table that says how each kind of evidence is checked."""

import importlib
from collections.abc import Callable

from gptodo_proof.model.evidence import Evidence, Kind, Outcome
from gptodo_proof.strategies.context import RunContext

# Modules of this package, each with a `judge`. Loaded on use: most runs need one of them.
STRATEGIES = {
    Kind.COMMAND: "command",
    Kind.TESTS: "command",
    Kind.BUILD: "command",
    Kind.LINT: "command",
    Kind.TYPECHECK: "command",
    Kind.REPRO: "command",
    Kind.HTTP: "http",
    Kind.FILECHECK: "filecheck",
    Kind.ARTIFACT: "artifact",
}


def judge(evidence: Evidence, context: RunContext) -> Outcome:
    """Check one piece of evidence. A note has no strategy: it is never executed."""
    module = importlib.import_module(f"{__package__}.{STRATEGIES[evidence.kind]}")
    strategy: Callable[[Evidence, RunContext], Outcome] = module.judge
    return strategy(evidence, context)
