"""A receipt as Markdown, in the order that a reviewer needs it."""

from collections.abc import Iterable, Iterator, Sequence

from gptodo_proof.model.evidence import Outcome
from gptodo_proof.model.findings import Finding
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.report.markdown_text import cell, code, fenced, words
from gptodo_proof.report.text import headline
from gptodo_proof.report.wording import (
    STRENGTHS,
    WORRYING,
    Concerns,
    advice,
    facts,
    ledger_summary,
    refusal_heading,
    summary,
    unlabelled,
    what_ran,
    when,
    worst_first,
)
from gptodo_proof.system.masking import masked
from gptodo_proof.text.terminal import plain
from gptodo_proof.text.wording import counted

_MOST_RED = 10
_MOST_LEDGER_ROWS = 200
_OPEN_LEDGER_ROWS = 10
_SIGNS = {Verdict.PASS: "✅", Verdict.FAIL: "❌", Verdict.INCONCLUSIVE: "❔"}


def to_markdown(receipt: Receipt) -> str:
    return "\n\n".join(_blocks(masked(receipt))) + "\n"


def _blocks(receipt: Receipt) -> Iterator[str]:
    name = f": {words(receipt.task_id)}" if receipt.task_id else ""
    yield f"# {headline(receipt.verdict)}{name}"
    if not receipt.gated:
        yield "This task needs no proof."
        return
    concerns = Concerns.of(receipt)
    yield f"{_SIGNS[receipt.verdict]} {summary(receipt)}"
    yield "\n".join(_lead(receipt))
    yield from _section(refusal_heading(receipt), _findings(receipt, concerns.refusals))
    yield from _section("Warnings", _findings(receipt, concerns.warnings))
    admitted = (f"Admitted: {words(gap)}" for gap in concerns.admitted)
    yield from _section("Gaps", [*_findings(receipt, concerns.gaps), *admitted])
    yield from _section("Acceptances", _acceptances(receipt))
    yield from _section("Evidence", _evidence(receipt))
    yield from _section("Tests before and after", _ledger(receipt))
    yield from _section("Earlier attempts", _attempts(receipt))
    yield "---"
    yield _folded("What was judged", "\n".join(_judged(receipt)))


def _section(title: str, blocks: Iterable[str]) -> list[str]:
    content = list(blocks)
    return [f"## {title}", *content] if content else []


def _folded(summary: str, content: str) -> str:
    """`summary` is HTML, so it takes our own words only."""
    return f"<details><summary>{summary}</summary>\n\n{content}\n\n</details>"


def _lead(receipt: Receipt) -> Iterator[str]:
    yield f"- **Claim:** {words(receipt.claim) or '*none*'}"
    if receipt.title:
        yield f"- **Task:** {words(receipt.title)}"
    if receipt.success_criterion:
        yield f"- **Success criterion:** {words(receipt.success_criterion)}"
    yield f"- **Proof:** {receipt.strength} ({STRENGTHS[receipt.strength]})"
    yield from (f"  - {code(test)}" for test in receipt.red[:_MOST_RED])
    if len(receipt.red) > _MOST_RED:
        yield f"  - and {len(receipt.red) - _MOST_RED:,} more"
    if receipt.base:
        yield f"- **Base:** {code(receipt.base[:10])}"


def _findings(receipt: Receipt, findings: Sequence[Finding]) -> Iterator[str]:
    for finding in findings:
        title, _, details = plain(unlabelled(finding)).strip().partition("\n")
        yield f"**{finding.code}** · {words(title)}"
        if details.strip():
            yield fenced(details, "diff")
        remedy, command = advice(receipt.task_id, finding)
        if remedy:
            yield f"> Next: {words(remedy)} {code(command)}".rstrip()


def _acceptances(receipt: Receipt) -> Iterator[str]:
    for acceptance in receipt.acceptances:
        title, _, details = plain(acceptance.finding).strip().partition("\n")
        yield f"**Accepted** · {words(title)} ({code(acceptance.finding_id)})"
        if details.strip():
            yield fenced(details, "diff")
        signature = f"{code(acceptance.by)}, {words(when(acceptance.at))}"
        yield f"> Reason: {words(acceptance.reason)}\\\n> By {signature}"


def _evidence(receipt: Receipt) -> Iterator[str]:
    for outcome in receipt.outcomes:
        yield from _outcome(outcome)
    yield from (f"**Unverified note** · {words(note)}" for note in receipt.notes)


def _outcome(outcome: Outcome) -> Iterator[str]:
    command = plain(what_ran(outcome)).strip()
    is_script = "\n" in command
    inline = "" if is_script else code(command)
    lines = [
        f"{_SIGNS[outcome.verdict]} **{headline(outcome.verdict)}** {inline}",
        " · ".join(facts(outcome)),
        *(words(text) for text in (outcome.reason, outcome.note)),
    ]
    yield "\\\n".join(line.rstrip() for line in lines if line)
    if is_script:
        yield fenced(command, "sh")
    if output := plain(outcome.output).rstrip():
        size = counted(len(output.lstrip("\n").splitlines()), "line")
        yield _folded(f"Output ({size})", fenced(output))


def _ledger(receipt: Receipt) -> Iterator[str]:
    if not receipt.ledger:
        return
    rows = worst_first(receipt.ledger)
    yield f"{ledger_summary(rows)}. Tests that passed both times are left out."
    table = ["| Test | Before | After | Change |", "|---|---|---|---|"]
    for row in rows[:_MOST_LEDGER_ROWS]:
        change = f"**{row.change}**" if row.change in WORRYING else row.change
        cells = (
            code(row.test),
            code(row.before) or "absent",
            code(row.after) or "absent",
            change,
        )
        table.append(f"| {' | '.join(map(cell, cells))} |")
    if len(rows) > _MOST_LEDGER_ROWS:
        table.append(f"\nThe JSON receipt has the other {len(rows) - _MOST_LEDGER_ROWS:,}.")
    text = "\n".join(table)
    yield text if len(rows) <= _OPEN_LEDGER_ROWS else _folded(f"{len(rows):,} tests", text)


def _attempts(receipt: Receipt) -> Iterator[str]:
    lines = []
    for attempt in reversed(receipt.attempts):
        claim = words(attempt.claim) if attempt.claim != receipt.claim else ""
        parts = (f"**{headline(attempt.verdict)}**", words(when(attempt.at)), claim)
        lines.append(f"- {' · '.join(filter(None, parts))}")
        lines += (f"  - {text}" for text in map(words, attempt.reasons) if text)
    if lines:
        yield "\n".join(lines)


def _judged(receipt: Receipt) -> Iterator[str]:
    yield f"- Checked: {words(when(receipt.at))}"
    named = {
        "Task file": [receipt.task_path],
        "Checks": receipt.checks,
        "Manifest": [receipt.manifest],
        "Base": [receipt.base],
        **{f"Digest of the {words(name)}": [value] for name, value in receipt.digests.items()},
    }
    for label, values in named.items():
        if any(values):
            yield f"- {label}: {', '.join(map(code, values))}"
