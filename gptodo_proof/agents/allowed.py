"""What a hook may run. It is outside the agent's permission prompts, so that is little."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from gptodo_proof.checks import demanded_evidence
from gptodo_proof.model.evidence import SHELL_KINDS, Evidence, Kind, Outcome
from gptodo_proof.model.findings import Code
from gptodo_proof.model.policy import Policy
from gptodo_proof.shell.recognition import checks_in, is_recognised
from gptodo_proof.strategies.executor import Bench, Executor
from gptodo_proof.system.listing import Listing
from gptodo_proof.system.trees import Tree

_NOT_RUN = "not run: the hook runs only recognised checks and what the project named beforehand"


@dataclass(frozen=True)
class AllowedCommands:
    root: Path
    policy: Policy
    task_checks: tuple[str, ...] = ()  # like the policy, as they were when the conversation began

    def allows(self, evidence: Evidence) -> bool:
        if _action(evidence) in map(_action, self._named()):
            return True
        if evidence.kind is Kind.HTTP:
            return self._may_fetch(evidence.url)
        if evidence.kind not in SHELL_KINDS:
            return True
        if not evidence.command:  # a configured command was meant for the root
            return not (evidence.cwd and evidence.kind in self.policy.commands)
        folders = (Path(evidence.cwd, check.cwd) for check in checks_in(evidence.command))
        return is_recognised(evidence.command) and all(map(self._holds, folders))

    def _named(self) -> Iterable[Evidence]:
        yield from (Evidence(kind, command) for kind, command in self.policy.commands.items())
        yield from filter(None, map(demanded_evidence, (*self.policy.checks, *self.task_checks)))

    def _holds(self, folder: Path) -> bool:
        text = str(folder)
        plain = "\0" not in text and "~" not in text
        return plain and (self.root / folder).resolve().is_relative_to(self.root)

    def _may_fetch(self, url: str) -> bool:
        from gptodo_proof.strategies.http_client import is_local, url_problem
        from gptodo_proof.strategies.server import listening

        base = self.policy.base_url.rstrip("/")
        url = base + url if url.startswith("/") else url
        if url_problem(url):
            return True  # the strategy says what is wrong, and sends nothing
        if not is_local(url):
            return bool(base) and f"{url}/".startswith(f"{base}/")
        # Otherwise a `start` script would be booted, which nobody named.
        return bool(self.policy.serve) or listening(url)


def _action(evidence: Evidence) -> tuple[str, ...]:
    if evidence.kind in SHELL_KINDS:
        return (evidence.command or evidence.kind, evidence.cwd)
    return (evidence.kind, evidence.url, evidence.cwd)


def not_run(evidence: Evidence) -> Outcome:
    return Outcome(evidence, Code.NO_COMMAND, _NOT_RUN, "", evidence.command)


def was_not_run(outcome: Outcome) -> bool:
    return outcome.reason == _NOT_RUN


class Withheld(Exception):
    """Evidence that the hook may not run, and that has no local PASS."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence


class HookLab(Executor):
    """Runs what the permit allows, and nothing without one. An earlier local PASS always counts."""

    def __init__(
        self, tree: Tree, policy: Policy, allowed_commands: AllowedCommands | None, deadline: float
    ) -> None:
        super().__init__(tree, policy, reuse=True, deadline=deadline)
        self.allowed_commands = allowed_commands
        self._skipping = False

    @contextlib.contextmanager
    def skipping(self) -> Iterator[None]:
        """Give an INCONCLUSIVE outcome in place of raising Withheld.

        Not for the closeout checks, which would draw conclusions from it.
        """
        self._skipping = True
        try:
            yield
        finally:
            self._skipping = False

    def run(self, evidence: Evidence, on: Listing | None = None, *, repeat: int = 0) -> Outcome:
        try:
            return super().run(evidence, on, repeat=repeat)
        except Withheld:
            if self._skipping:
                return not_run(evidence)
            raise

    def run_claimed(self, evidence: Evidence) -> Outcome:
        """Run one check, or reuse its PASS on this code."""
        # The fingerprint does not cover an ignored folder or a nested repository.
        covered = not evidence.cwd or any(p.startswith(f"{evidence.cwd}/") for p in self.code)
        with self.skipping(), self.keeping_a_pass(self._identity(evidence)) as runs:
            outcome = self.run(evidence)
            runs.held = outcome.passed and covered
        return outcome

    def _bench(self, evidence: Evidence, on: Listing | None, where: str) -> Bench:
        # Reached only when something is about to run: reused outcomes never get here.
        only_looks = evidence.kind in (Kind.FILECHECK, Kind.ARTIFACT) and on is None
        if not (only_looks or (self.allowed_commands and self.allowed_commands.allows(evidence))):
            raise Withheld(evidence)
        return super()._bench(evidence, on, where)
