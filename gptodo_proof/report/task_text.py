"""What `show` prints: a task's receipt, and whether it still holds."""

import dataclasses
from collections.abc import Iterable, Iterator

from gptodo_proof.model.board import Row
from gptodo_proof.model.findings import Finding
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.report import wording
from gptodo_proof.report.board import open_lines, painted
from gptodo_proof.report.text import headline, painted_verdict, rows_text
from gptodo_proof.system.masking import masked
from gptodo_proof.text.terminal import one_line, plain

_MOST_ROWS = 20


def task_text(row: Row, *, colour: bool = False, full: bool = False) -> str:
    """With `full`, nothing is cut, and the output of evidence that passed is shown too."""
    row = masked(row)
    receipt = row.receipt
    verdict = painted_verdict(receipt.verdict, colour) if receipt else "NO RECEIPT"
    lines = [f"{verdict}  {one_line(row.task.id)}", *_lead(row, colour)]
    if row.packet_changed is not False:
        lines += _section("Open in the latest packet", _indented(open_lines(row)))
    late = (f"{a.finding}; by {a.by}: {a.reason}" for a in row.late_acceptances)
    lines += _section("Accepted, and on no receipt yet", _indented(map(one_line, late)))
    if receipt:
        lines += _body(receipt, colour, full)
    ending = {"Receipt:": receipt.report if receipt else "", "next:": row.next_step}
    closing = [f"{label} {one_line(text)}" for label, text in ending.items() if text]
    return "\n".join([*lines, "", *closing]).rstrip()


def _lead(row: Row, colour: bool) -> Iterator[str]:
    task, receipt = row.task, row.receipt
    facts = {
        "Claim": receipt.claim if receipt else row.claim,
        "Task": f"{task.title} ({', '.join(filter(None, [task.path, task.state]))})",
        "Criterion": task.success_criterion,
    }
    if receipt:
        facts["Proof"] = f"{receipt.strength} ({wording.STRENGTHS[receipt.strength]})"
        facts["Base"] = receipt.base[:10]
        facts["Checked"] = wording.when(receipt.at)
        facts["Since"] = wording.since(row)
        facts["New claim"] = row.claim if row.packet_changed and row.claim != receipt.claim else ""
    yield from (f"{label + ':':<11}{one_line(text)}" for label, text in facts.items() if text)
    yield f"{'Now:':<11}{painted(row.standing, colour)} ({one_line(row.why)})"


def _body(receipt: Receipt, colour: bool, full: bool) -> Iterator[str]:
    most = None if full else _MOST_ROWS
    concerns = wording.Concerns.of(receipt)
    of_evidence = {(ran.code, ran.evidence.subject) for ran in receipt.outcomes}
    beside = [f for f in concerns.refusals if (f.code, f.subject) in of_evidence]
    groups = {
        wording.refusal_heading(receipt): [f for f in concerns.refusals if f not in beside],
        "Warnings": concerns.warnings,
        "Gaps": concerns.gaps,
        "Acceptances": [finding for finding in receipt.findings if finding.accepted],
    }
    for title, findings in groups.items():
        advised = tuple(_with_accept_command(receipt.task_id, finding) for finding in findings)
        part = Receipt(receipt.task_id, "", findings=advised, acceptances=receipt.acceptances)
        yield from _section(title, rows_text(part, colour=colour).splitlines())
    evidence = dataclasses.replace(receipt, findings=tuple(beside))
    yield from _section("Evidence", rows_text(evidence, colour=colour).splitlines())
    for ran in receipt.outcomes if full else ():
        printed = (f"| {line}" for line in plain(ran.output).splitlines())
        yield from _section(f"Output of {one_line(wording.what_ran(ran))}", _indented(printed))
    ledger = [
        f"{row.change:<16}{one_line(row.test)}  "
        + one_line(f"({row.before or 'absent'} -> {row.after or 'absent'})")
        for row in wording.worst_first(receipt.ledger)
    ]
    title = f"Tests before and after: {wording.ledger_summary(receipt.ledger)}"
    yield from _section(title, _indented(ledger, most))
    attempts = [
        one_line(f"{wording.when(a.at)} {headline(a.verdict)} {'; '.join(a.reasons)}")
        for a in reversed(receipt.attempts)
    ]
    yield from _section("Earlier attempts", _indented((f"- {text}" for text in attempts), most))


def _with_accept_command(task_id: str, finding: Finding) -> Finding:
    remedy = " ".join(filter(None, wording.advice(task_id, finding)))
    return dataclasses.replace(finding, remedy=remedy)


def _section(title: str, lines: list[str]) -> list[str]:
    return ["", title, *lines] if lines else []


def _indented(lines: Iterable[str], most: int | None = None) -> list[str]:
    listed = [plain(f"  {line}") for line in lines]
    if most is None or len(listed) <= most:
        return listed
    return [*listed[:most], f"  and {len(listed) - most:,} more; --full shows them"]
