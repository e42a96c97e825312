"""What a closeout check is given, and what it gives back."""

from dataclasses import dataclass, field
from functools import cached_property

from gptodo_proof.checks.base import Version, base_of, task_history, work_start
from gptodo_proof.model.evidence import Outcome
from gptodo_proof.model.findings import Finding
from gptodo_proof.model.packet import Manifest
from gptodo_proof.model.receipt import LedgerRow
from gptodo_proof.model.task import Task
from gptodo_proof.strategies.executor import Executor


@dataclass(frozen=True)
class CloseoutInput:
    task: Task
    manifest: Manifest | None
    executor: Executor
    outcomes: list[Outcome] = field(default_factory=list)  # of the evidence, once it has run

    @cached_property
    def history(self) -> list[Version]:
        return task_history(self.task, self.executor.tree, self.executor.policy)

    @cached_property
    def start(self) -> Version | None:
        return work_start(self.task, self.history, self.executor.policy)

    @cached_property
    def base(self) -> str | None:
        return base_of(self.start, self.executor.tree, self.executor.policy)


@dataclass(frozen=True)
class CloseoutResult:
    findings: tuple[Finding, ...] = ()
    base: str = ""
    red: tuple[str, ...] = ()
    ledger: tuple[LedgerRow, ...] = ()
