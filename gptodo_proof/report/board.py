"""The board for a terminal, and as JSON."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from gptodo_proof.model.board import Row, Standing
from gptodo_proof.model.findings import WAIVABLE_CODES
from gptodo_proof.report.wording import accept_command
from gptodo_proof.system.masking import masked
from gptodo_proof.text.terminal import one_line, plain
from gptodo_proof.text.wording import counted

_WIDEST_NAME = 40
_SHORTEST_WHY = 30
_DETAIL_LINES = 6
_COLOURS = {
    Standing.CLOSED_WITHOUT_PROOF: 31,
    Standing.REFUSED: 31,
    Standing.STALE: 33,
    Standing.PROVEN: 32,
}


def row_to_json(row: Row) -> dict[str, Any]:
    task, receipt = row.task, row.receipt
    return {
        "task_id": task.id,
        "path": task.path,
        "title": task.title,
        "state": task.state,
        "done": row.done,
        "gated": task.gated,
        "checks": list(task.checks),
        "standing": row.standing,
        "why": row.why,
        "next": row.next_step or None,
        "claim": row.claim or None,
        "overall": receipt and receipt.verdict,
        "strength": receipt and receipt.strength,
        "checked_at": receipt and receipt.at,
        "report": receipt and receipt.report,
        "code_changed": row.code_changed,
        "packet_changed": row.packet_changed,
        "needs_review": bool(row.review),
        "review": list(row.review),
        "open_findings": [
            {
                "id": finding.id,
                "code": finding.code,
                "severity": finding.severity,
                "message": finding.message,
                "waivable": finding.code in WAIVABLE_CODES,
            }
            for finding in row.open_findings
        ],
        "problem": task.problem or row.damage or None,
    }


def board_text(
    rows: Sequence[Row], *, colour: bool = False, width: int | None = None, review: bool = False
) -> str:
    """One line for each task. With `review`, what the reviewer is asked for follows each."""
    # The board shows nothing of a receipt but what the row says, so none needs masking.
    rows = [masked(dataclasses.replace(row, receipt=None)) for row in rows]
    table = [(row.standing, one_line(row.task.id), one_line(row.task.state)) for row in rows]
    header = ("PROOF", "TASK", "STATE")
    widths = [min(max(map(len, cells)), _WIDEST_NAME) for cells in zip(header, *table, strict=True)]

    def line(cells: Sequence[str], why: str) -> str:
        start = "".join(f"{cell:<{size}}  " for cell, size in zip(cells, widths, strict=True))
        room = max(width - len(start), _SHORTEST_WHY) if width else len(why)
        return (start + (why if len(why) <= room else f"{why[: room - 1]}…")).rstrip()

    lines = [line(header, "WHY")]
    for row, cells in zip(rows, table, strict=True):
        rest = line(cells, one_line(row.why)).removeprefix(row.standing)
        lines.append(painted(row.standing, colour) + rest)
        lines += (f"    {text}" for text in (open_lines(row) if review else ()))
    return "\n".join([*lines, "", tally(rows)])


def tally(rows: Sequence[Row]) -> str:
    counts = Counter(row.standing for row in rows)
    parts = ", ".join(f"{counts[standing]} {standing}" for standing in Standing if counts[standing])
    waiting = sum(bool(row.review) for row in rows)
    review = f"; {waiting} for a reviewer" if waiting else ""
    return f"{counted(len(rows), 'task')}: {parts}{review}"


def open_lines(row: Row) -> Iterator[str]:
    for finding in row.open_findings:
        label = finding.id if finding.code in WAIVABLE_CODES else "warning"
        title, *details = plain(finding.message).splitlines() or [""]
        yield f"{label}: {title}"
        yield from (f"  | {line}" for line in details[:_DETAIL_LINES])
        if command := accept_command(row.task.id, finding):
            yield f"  {one_line(command)}"


def painted(standing: Standing, colour: bool) -> str:
    code = _COLOURS.get(standing) if colour else None
    return f"\x1b[1;{code}m{standing}\x1b[0m" if code else standing.value
