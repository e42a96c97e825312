"""The policy under which a change is judged: the one from before it."""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gptodo_proof.gate.closures import done_by
from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.findings import PACKET_CODES, Code, Finding, warning
from gptodo_proof.model.policy import POLICY_FILE, Policy
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.task import Task
from gptodo_proof.system.trees import GitTree
from gptodo_proof.text.encoding import decode
from gptodo_proof.trackers.changes import TaskChange
from gptodo_proof.trackers.folders import policy_of


@dataclass(frozen=True)
class PolicyChange:
    old: Policy
    new: Policy
    fault: FormatError | None = None  # the file is malformed, and the change leaves it so

    @classmethod
    def of_change(cls, befores: Sequence[GitTree], after: GitTree) -> "PolicyChange":
        """Raises FormatError if the change itself brings a malformed file."""
        try:
            new = policy_of(after)
        except FormatError as fault:
            data = after.read(POLICY_FILE) or b""
            if all(before.read(POLICY_FILE) != data for before in befores):
                raise
            return cls(_widest_reading(data), _widest_reading(data), fault)
        try:
            return cls(policy_of(befores[0]) if befores[0].oid else new, new)
        except FormatError:  # this change repairs it
            return cls(new, new)

    @property
    def policy(self) -> Policy:
        """The old policy, looking for tasks in the new one's folders too."""
        folders = tuple(dict.fromkeys([*self.old.task_dirs, *self.new.task_dirs]))
        return dataclasses.replace(self.old, task_dirs=folders)

    @property
    def done_states(self) -> tuple[str, ...]:
        return (*self.old.done_states, *self.new.done_states)

    def newly_done(self, changes: Sequence[Iterable[TaskChange]]) -> list[Task]:
        # Asked twice: calling an open state "done" must not hide the step from it to `done`.
        readings = (self.old.done_states, self.done_states)
        return list(dict.fromkeys(t for states in readings for t in done_by(changes, states)))

    def policy_to_judge_by(self) -> Policy:
        if self.fault:
            raise FormatError(f"{self.fault}\nno gated task can close until that is repaired")
        return self.policy

    def advice(self, receipt: Receipt) -> list[Finding]:
        if self.old == self.new or not refused_by_a_run(receipt):
            return []
        message = f"this change also edits {POLICY_FILE}, but is judged by the one from before it"
        remedy = f"if the proof needs the new settings, land {POLICY_FILE} first, on its own"
        return [warning(Code.POLICY_DIFFERS, message, remedy)]


def refused_by_a_run(receipt: Receipt) -> bool:
    """Whether other code, or other settings, might have passed."""
    return any(f.refuses and f.code not in PACKET_CODES for f in receipt.findings)


def _widest_reading(malformed: bytes) -> Policy:
    """Enough to tell that a change closes nothing: tasks anywhere, and any state it may list."""
    lists = "".join(re.findall(r"done\W*=([^\]]*)", decode(malformed).text))
    states = re.findall(r"""["']([^"',]+)""", lists.casefold())
    return Policy(task_dirs=(".",), done_states=(*Policy().done_states, *states))
