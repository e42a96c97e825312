"""What every form of a receipt says, and how its findings are grouped."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from gptodo_proof.model.board import Row
from gptodo_proof.model.evidence import Outcome
from gptodo_proof.model.findings import WAIVABLE_CODES, Code, Finding, finding_id
from gptodo_proof.model.receipt import Change, LedgerRow, Receipt, Strength
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.store.evidence import spell
from gptodo_proof.text.times import parse_time
from gptodo_proof.text.wording import counted

STRENGTHS = {
    Strength.NONE: "no evidence passed",
    Strength.INSPECTED: "files were looked at; nothing was run",
    Strength.EXECUTED: "it ran and passed; nothing shows that it failed before the work",
    Strength.RED_GREEN: "it failed before the work, and passes now",
}
LOCAL = "local: git does not carry it"
WORRYING = (Change.BROKEN, Change.VANISHED, Change.NEWLY_SKIPPED)
_LEDGER_ORDER = (*WORRYING, Change.FIXED, Change.NEW, Change.ALREADY_FAILING)
_GAP_CODES = (Code.KNOWN_GAP, Code.DELETED_GAP)


@dataclass(frozen=True)
class Concerns:
    """A receipt's open findings, as a reviewer reads them. Each is in one group."""

    refusals: list[Finding]
    warnings: list[Finding]
    gaps: list[Finding]
    admitted: list[str]  # gaps with no finding, as a free claim has them

    @classmethod
    def of(cls, receipt: Receipt) -> "Concerns":
        refusing = [finding for finding in receipt.findings if finding.refuses]
        found = {finding.id for finding in receipt.findings}
        return cls(
            [finding for finding in refusing if finding.code not in _GAP_CODES],
            [f for f in receipt.findings if not (f.refuses or f.accepted)],
            [finding for finding in refusing if finding.code in _GAP_CODES],
            [gap for gap in receipt.gaps if finding_id(Code.KNOWN_GAP, gap) not in found],
        )


def summary(receipt: Receipt) -> str:
    """One line of counts, in our words alone."""
    concerns, outcomes = Concerns.of(receipt), receipt.outcomes
    passed = sum(outcome.passed for outcome in outcomes)
    counts = {
        "refusal": len(concerns.refusals),
        "warning": len(concerns.warnings),
        "open gap": len(concerns.gaps) + len(concerns.admitted),
        "acceptance": len(receipt.acceptances),
        "unverified note": len(receipt.notes),
        "earlier attempt": len(receipt.attempts),
    }
    checked = f"Evidence: {passed} of {len(outcomes)} passed"
    others = (counted(number, noun) for noun, number in counts.items() if number)
    return " · ".join([checked if outcomes else "Nothing was checked", *others])


def unlabelled(finding: Finding) -> str:
    """Its message, for a place that already shows its code."""
    return finding.message.removeprefix(f"{finding.code.replace('-', ' ')}: ")


def refusal_heading(receipt: Receipt) -> str:
    unsure = receipt.verdict is Verdict.INCONCLUSIVE
    return "Why the gate could not tell" if unsure else "Why it was refused"


def since(row: Row) -> str:
    if not (row.code_changed or row.packet_changed):
        return "the code and the packet are the same"
    code = "the code has changed" if row.code_changed else "the code is the same"
    return f"{code}; {'the packet has changed' if row.packet_changed else 'the packet is the same'}"


def what_ran(outcome: Outcome) -> str:
    folder = f"cd {outcome.evidence.cwd} && " if outcome.evidence.cwd and outcome.command else ""
    return folder + (outcome.command or spell(outcome.evidence))


def facts(outcome: Outcome) -> list[str]:
    """How a piece of evidence went, in our words alone."""
    listed = (
        outcome.evidence.kind.value,
        outcome.tests.summary if outcome.tests else "",
        "" if outcome.exit_code is None else f"exit {outcome.exit_code}",
        LOCAL if outcome.local else "",
        "reused from an earlier run" if outcome.reused else f"{outcome.seconds:.1f} s",
    )
    return [fact for fact in listed if fact]


def worst_first(ledger: Sequence[LedgerRow]) -> list[LedgerRow]:
    return sorted(ledger, key=lambda row: _LEDGER_ORDER.index(row.change))


def ledger_summary(ledger: Sequence[LedgerRow]) -> str:
    counts = Counter(row.change for row in ledger)
    return ", ".join(f"{counts[change]:,} {change}" for change in _LEDGER_ORDER if counts[change])


def accept_command(task_id: str, finding: Finding) -> str:
    if finding.accepted or finding.code not in WAIVABLE_CODES or not task_id:
        return ""
    return f'gptodo-proof accept {shlex.quote(task_id)} {finding.id} --reason "..."'


def advice(task_id: str, finding: Finding) -> tuple[str, str]:
    """A finding's remedy, and apart from it the reviewer's command, to be copied whole."""
    command = accept_command(task_id, finding)
    if command and finding.remedy.endswith(command):
        return finding.remedy.removesuffix(command).strip(), command
    if command and finding.id not in finding.remedy:
        return f"{finding.remedy}; a reviewer can run".removeprefix("; "), command
    return finding.remedy, ""


def when(at: str) -> str:
    parsed = parse_time(at)
    return f"{parsed:%Y-%m-%d %H:%M} UTC" if parsed else at
