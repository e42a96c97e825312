"""Why a run in a snapshot may say nothing about the snapshot's code."""

from collections.abc import Iterable
from typing import NamedTuple


class Doubt(NamedTuple):
    reason: str
    remedy: str


def few(paths: Iterable[str]) -> str:
    first, *others = sorted(paths)
    return f"{first} and {len(others)} more" if others else first
