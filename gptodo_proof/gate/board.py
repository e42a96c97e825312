"""The board: what each task's receipt still says about it. Nothing here runs evidence."""

import dataclasses
from collections.abc import Iterator, Sequence

from gptodo_proof.checks.remedies import command_for, record_again
from gptodo_proof.gate.packets import Resolution
from gptodo_proof.gate.receipts import apply_acceptances
from gptodo_proof.gate.rules import packet_findings
from gptodo_proof.gate.survey import Survey
from gptodo_proof.model.board import Row, Standing
from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.findings import WAIVABLE_CODES, Finding, Severity
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.task import Task
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.store.acceptances import acceptance_path
from gptodo_proof.store.receipts import read_receipt
from gptodo_proof.trackers.states import is_cancelled, is_in_review

_RANK = {standing: rank for rank, standing in enumerate(Standing)}


def board(survey: Survey, *, everything: bool = False) -> list[Row]:
    """The gated tasks, or every task, with the most pressing first."""
    found = rows(survey, [task for task in survey.tasks() if everything or task.gated])
    return sorted(found, key=lambda row: (_RANK[row.standing], row.done, row.task.path))


def rows(survey: Survey, tasks: Sequence[Task]) -> list[Row]:
    done = {task.path: task for task in tasks if task.is_done(survey.policy.done_states)}
    closing = survey.closing([task for task in done.values() if task.gated])
    return [
        _Dossier(survey, task, done=task.path in done, closing=task.path in closing).row()
        for task in tasks
    ]


class _Dossier:
    """One task's receipt, beside what the files say today."""

    def __init__(self, survey: Survey, task: Task, *, done: bool, closing: bool) -> None:
        self.survey, self.task, self.done = survey, task, done
        # Later work changes the code under every closed task, which takes nothing from its proof.
        self.settled = done and not closing
        self.receipt, self.damage = _receipt_of(survey, task)
        known = task.gated or self.receipt
        self.packets = survey.packets(task) if known else Resolution(None, (), (), ())
        self.code_changed = self.packet_changed = None
        if self.receipt:
            digests, latest = self.receipt.digests, self.packets.latest
            self.code_changed = digests.get("code") not in survey.fingerprints
            self.packet_changed = digests.get("packet") != (latest.digest if latest else "")
        if self.receipt and not self.packet_changed:
            findings = self.receipt.findings
        else:
            findings = tuple(packet_findings(task, self.packets))
        unaccepted = tuple(finding for finding in findings if not finding.accepted)
        self.today = apply_acceptances(Receipt(task.id, "", findings=unaccepted), survey.tree)

    def row(self) -> Row:
        standing, why, next_step = self._standing()
        latest = self.packets.latest
        needs_none = standing in (Standing.CANCELLED, Standing.NOT_GATED)
        open_findings = () if needs_none else tuple(filter(self._is_open, self.today.findings))
        return Row(
            self.task,
            self.done,
            standing,
            why,
            next_step,
            claim=latest.packet.claim if latest and latest.packet else "",
            receipt=self.receipt,
            damage=self.damage,
            code_changed=self.code_changed,
            packet_changed=self.packet_changed,
            review=tuple(self._review(standing, open_findings)),
            open_findings=open_findings,
            late_acceptances=self.today.acceptances,
        )

    def _standing(self) -> tuple[Standing, str, str]:
        task, receipt = self.task, self.receipt
        check = command_for("close-check", task)
        unproven = Standing.CLOSED_WITHOUT_PROOF if self.done else Standing.NO_PROOF
        refused = Standing.CLOSED_WITHOUT_PROOF if self.done else Standing.REFUSED
        if not task.gated:
            return Standing.NOT_GATED, "needs no proof", ""
        if task.problem:
            return refused, task.problem, f"correct that line, then {check}"
        if not self.done and is_cancelled(task):
            return Standing.CANCELLED, "needs no proof", ""
        if self.damage:
            return unproven, f"the receipt is damaged: {self.damage}", check
        if receipt is None:
            if self.packets.findings:
                return unproven, self.packets.findings[0].message, check
            if self.packets.latest:
                return unproven, "a packet is recorded, but no receipt shows a check of it", check
            return unproven, "no packet is recorded", record_again(task)
        if receipt.verdict is not Verdict.PASS:
            if self.packet_changed:
                change = self._packet_change()
            elif self.today.acceptances and not any(f.refuses for f in self.today.findings):
                change = "a reviewer has accepted its findings"
            else:
                return refused, _refusal(receipt), check
            return refused if self.done else Standing.STALE, f"{change} since it was refused", check
        if change := next(self._changes(receipt), ""):
            return Standing.STALE, f"{change} since it passed", check
        close = "" if self.done else command_for("close", task)
        return Standing.PROVEN, receipt.strength.value, close

    def _changes(self, receipt: Receipt) -> Iterator[str]:
        """What keeps a PASS from speaking for the task as it is now."""
        policy = self.survey.policy
        if self.packet_changed or self.packets.findings:
            yield self._packet_change()
        if self.code_changed and not self.settled:
            yield "the code has changed"
        if receipt.digests.get("policy") != policy.digest and not self.settled:
            yield "the policy has changed"
        if added := [check for check in self.task.checks if check not in receipt.checks]:
            yield f"the task has come to demand {', '.join(added)}"
        if self.packets.latest and self.packets.latest.failed:
            yield "a worker has failed"
        for acceptance in receipt.acceptances:
            if self.survey.tree.read(acceptance_path(self.task.id, acceptance.finding_id)) is None:
                yield f"the acceptance of {acceptance.finding_id} was withdrawn"

    def _packet_change(self) -> str:
        if doubts := self.packets.findings:
            return f"the latest packet has come into doubt ({doubts[0].message})"
        return "a newer packet was recorded" if self.packets.latest else "its packet was removed"

    def _is_open(self, finding: Finding) -> bool:
        # A warning that nobody can accept would keep a closed task in the queue for ever.
        advice = finding.severity is Severity.WARNING and not self.settled
        return not finding.accepted and (advice or finding.code in WAIVABLE_CODES)

    def _review(self, standing: Standing, open_findings: Sequence[Finding]) -> Iterator[str]:
        if standing is Standing.CLOSED_WITHOUT_PROOF:
            yield standing.value
        if not self.done and is_in_review(self.task):
            yield "ready for review"
        if any(finding.refuses for finding in open_findings):
            yield "awaits an acceptance"
        if any(not finding.refuses for finding in open_findings):
            yield "has warnings"


def _receipt_of(survey: Survey, task: Task) -> tuple[Receipt | None, str]:
    try:
        receipt = read_receipt(survey.repo, task.id)
    except FormatError as error:
        return None, str(error).partition("\n")[0]
    if receipt is None or not survey.belongs_to(task, receipt.task_path):
        return None, ""
    if receipt.task_id.casefold() != task.id.casefold() or not receipt.gated:
        return None, "it is no judgement of this task"
    return dataclasses.replace(receipt, task_id=task.id), ""


def _refusal(receipt: Receipt) -> str:
    reasons = [
        finding.message.partition("\n")[0] for finding in receipt.findings if finding.refuses
    ]
    doubt = "inconclusive: " if receipt.verdict is Verdict.INCONCLUSIVE else ""
    more = f" (and {len(reasons) - 1} more)" if len(reasons) > 1 else ""
    return f"{doubt}{reasons[0] if reasons else 'nothing was checked'}{more}"
