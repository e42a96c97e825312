"""What a hook may run. It is outside the agent's permission prompts, so that is little."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from gptodo_proof.checks.entries import demanded_evidence
from gptodo_proof.model.evidence import SHELL_KINDS, Evidence, Kind
from gptodo_proof.model.policy import Policy
from gptodo_proof.shell.recognition import checks_in, is_recognised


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
        from gptodo_proof.strategies.http_client import is_local, listening, url_problem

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
