"""Verdicts over time, as the bars of a plot. Positions are percentages, to fit any width."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.text.times import parse_time

STACK = (Verdict.PASS, Verdict.INCONCLUSIVE, Verdict.FAIL)  # from the bottom
_MOST_BARS = 48
_FEWEST_BARS = 12
_HOUR, _DAY = 3600, 86_400
_FIRST_MONDAY = 4 * _DAY
# A bar's seconds, its name, and how to write its start.
_STEPS = (
    (2, "2 seconds", "%H:%M:%S"),
    (10, "10 seconds", "%H:%M:%S"),
    (60, "minute", "%H:%M"),
    (600, "10 minutes", "%H:%M"),
    (_HOUR, "hour", "%d %b %H:%M"),
    (6 * _HOUR, "6 hours", "%d %b %H:%M"),
    (_DAY, "day", "%d %b"),
    (7 * _DAY, "week", "%d %b %Y"),
)


@dataclass(frozen=True)
class Segment:
    verdict: Verdict
    top: float
    height: float


@dataclass(frozen=True)
class Bar:
    left: float
    width: float
    label: str
    segments: tuple[Segment, ...]


@dataclass(frozen=True)
class Timeline:
    bars: tuple[Bar, ...]
    step: str
    first: str
    last: str
    highest: int
    totals: dict[Verdict, int]


def timeline(receipts: Iterable[Receipt]) -> Timeline | None:
    checks = list(_checks(receipts))
    if not checks:
        return None
    oldest, newest = min(checks)[0], max(checks)[0]
    seconds, step, spelling = _step(newest - oldest)
    last = (newest - _FIRST_MONDAY) // seconds
    first = min((oldest - _FIRST_MONDAY) // seconds, last - _FEWEST_BARS + 1)
    slots: dict[int, Counter[Verdict]] = defaultdict(Counter)
    for time, verdict in checks:
        slots[(time - _FIRST_MONDAY) // seconds][verdict] += 1
    highest = max(counts.total() for counts in slots.values())
    width = 100 / (last - first + 1)

    def start(slot: int) -> str:
        return datetime.fromtimestamp(slot * seconds + _FIRST_MONDAY, UTC).strftime(spelling)

    bars = tuple(
        Bar(
            round((slot - first + 0.15) * width, 2),
            round(0.7 * width, 2),
            f"{start(slot)}: {', '.join(f'{counts[v]} {v}' for v in STACK if counts[v])}",
            tuple(_segments(counts, highest)),
        )
        for slot, counts in sorted(slots.items())
    )
    totals = Counter(verdict for _, verdict in checks)
    return Timeline(bars, step, start(first), start(last), highest, {v: totals[v] for v in STACK})


def _checks(receipts: Iterable[Receipt]) -> Iterator[tuple[int, Verdict]]:
    for receipt in receipts:
        earlier = ((attempt.at, attempt.verdict) for attempt in receipt.attempts)
        for at, verdict in (*earlier, (receipt.at, receipt.verdict)):
            time = parse_time(at)
            if time and time.year >= 1970 and verdict in STACK:
                yield int(time.timestamp()), verdict


def _step(span: int) -> tuple[int, str, str]:
    for step in _STEPS:
        if span < step[0] * _MOST_BARS:
            return step
    week, _, spelling = _STEPS[-1]
    weeks = math.ceil((span + 1) / week / _MOST_BARS)
    return weeks * week, f"{weeks} weeks", spelling


def _segments(counts: Counter[Verdict], highest: int) -> Iterator[Segment]:
    top = 100.0
    for verdict in STACK:
        if counts[verdict]:
            height = 100 * counts[verdict] / highest
            top -= height
            yield Segment(verdict, round(top, 2), round(height, 2))
