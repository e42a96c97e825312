"""Verdicts, how they combine, and their exit codes."""

from collections.abc import Iterable
from enum import StrEnum


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    NOT_GATED = "not_gated"

    @property
    def exit_code(self) -> int:
        return {Verdict.FAIL: 1, Verdict.INCONCLUSIVE: 2}.get(self, 0)


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    """The worst verdict. Having checked nothing is never a pass."""
    seen = set(verdicts)
    worst_first = (Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.PASS, Verdict.NOT_GATED)
    return next((verdict for verdict in worst_first if verdict in seen), Verdict.INCONCLUSIVE)
