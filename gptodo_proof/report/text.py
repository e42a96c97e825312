"""A receipt for a terminal, or for an agent."""

import shlex
from collections.abc import Iterator

from gptodo_proof.model.evidence import Outcome
from gptodo_proof.model.findings import Finding, Severity, refusal
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.report.wording import LOCAL, what_ran
from gptodo_proof.text.terminal import one_line, plain

OUTPUT_LINES = 15
_INDENT = " " * 8
_TIME_COLUMN = 56
_MARKS = {Verdict.PASS: "pass", Verdict.FAIL: "FAIL", Verdict.INCONCLUSIVE: "????"}
_COLOURS = {"pass": 32, "PASS": 32, "FAIL": 31, "????": 33, "warn": 33, "INCONCLUSIVE": 33}


def headline(verdict: Verdict) -> str:
    return verdict.upper().replace("_", " ")


def painted_verdict(verdict: Verdict, colour: bool) -> str:
    return _painted(headline(verdict), colour)


def to_text(receipt: Receipt, *, colour: bool = False, output_lines: int = OUTPUT_LINES) -> str:
    lines = [f"{painted_verdict(receipt.verdict, colour)}  {one_line(receipt.task_id)}".rstrip()]
    if not receipt.gated:
        opt_in = one_line(f"gptodo-proof require {shlex.quote(receipt.task_id)}")
        return f"{lines[0]} needs no proof; to opt it in: {opt_in}"
    if receipt.claim:
        lines.append(f"Claim: {one_line(receipt.claim)}")
    if receipt.base:
        lines.append(f"Base:  {one_line(receipt.base)[:10]}")
    if rows := rows_text(receipt, colour=colour, output_lines=output_lines):
        lines += ["", rows]
    if receipt.report:
        lines += ["", f"Receipt: {one_line(receipt.report)}"]
    return "\n".join(lines)


def rows_text(receipt: Receipt, *, colour: bool = False, output_lines: int = OUTPUT_LINES) -> str:
    """The evidence and the findings, without the heading."""
    return "\n".join(
        line
        for mark, title, details in _rows(receipt, output_lines)
        for line in (f"  {_painted(mark, colour)}  {title}", *(_INDENT + d for d in details))
    )


def _rows(receipt: Receipt, output_lines: int) -> Iterator[tuple[str, str, list[str]]]:
    unshown = list(receipt.findings)
    for outcome in receipt.outcomes:
        own = [
            f for f in unshown if (f.code, f.subject) == (outcome.code, outcome.evidence.subject)
        ]
        unshown = [finding for finding in unshown if finding not in own]
        details = [*_details(outcome, output_lines), *(_next(own[0]) if own else ())]
        yield _MARKS[outcome.verdict], _title(outcome), details
    for test in receipt.red[:3]:
        yield "pass", f"red then green: {one_line(test)}", []
    for note in receipt.notes:
        yield "note", f"unverified: {one_line(note)}", []
    accepted = {acceptance.finding_id: acceptance for acceptance in receipt.acceptances}
    for finding in sorted(unshown, key=lambda finding: not finding.refuses):
        title, *more = plain(finding.message).splitlines() or [""]
        if finding.accepted and (acceptance := accepted.get(finding.id)):
            yield " ok ", title, [one_line(f"accepted by {acceptance.by}: {acceptance.reason}")]
        else:
            mark = "warn" if finding.severity is Severity.WARNING else _MARKS[refusal(finding.code)]
            yield mark, title, [*more, *_next(finding)]
    if not receipt.task_id:
        yield from (("note", f"admitted: {one_line(gap)}", []) for gap in receipt.gaps)


def _title(outcome: Outcome) -> str:
    # A pass must not look like exit 0 where the worker wrote another code in.
    expected = outcome.evidence.exit_code if outcome.command else 0
    what = one_line(what_ran(outcome) + (f" (exit {expected})" if expected else ""))
    return f"{what:<{_TIME_COLUMN}} {'reused' if outcome.reused else f'{outcome.seconds:4.1f} s'}"


def _details(outcome: Outcome, output_lines: int) -> Iterator[str]:
    counts = outcome.tests.summary if outcome.tests and outcome.passed else ""
    local = LOCAL if outcome.local and outcome.passed else ""
    yield from (one_line(text) for text in (outcome.reason, counts, outcome.note or local) if text)
    if not outcome.passed and output_lines:
        printed = [line for line in plain(outcome.output).splitlines() if line.strip()]
        tail = printed[-output_lines:]
        yield from _failures_missing_from("\n".join(tail), outcome)
        yield from (f"| {line[:300]}" for line in tail)


def _failures_missing_from(shown: str, outcome: Outcome) -> list[str]:
    """Some runners end on a stack and counters, far below what went wrong."""
    failed = outcome.tests.cases if outcome.tests else ()  # a receipt keeps no others
    causes = ((case.id, case.detail.strip().partition("\n")[0]) for case in failed)
    return [
        one_line(f"{test}: {cause}")[:300]
        for test, cause in causes
        if cause.rpartition(": ")[2] not in shown
    ]


def _next(finding: Finding) -> list[str]:
    steps = plain(finding.remedy).splitlines()
    return [f"{'' if number else 'next:':<5} {step}" for number, step in enumerate(steps)]


def _painted(word: str, colour: bool) -> str:
    return f"\x1b[1;{_COLOURS[word]}m{word}\x1b[0m" if colour and word in _COLOURS else word
