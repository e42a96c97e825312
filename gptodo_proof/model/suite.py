"""What a test runner reported."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"  # never reached its assertions: import, collection, set-up, compilation
    SKIPPED = "skipped"
    XFAILED = "xfailed"  # only expected to fail; also "todo"


RED = (Status.FAILED, Status.ERROR)


@dataclass(frozen=True)
class Case:
    """One test. Its id is the same in any checkout of the project."""

    id: str
    status: Status
    detail: str = ""  # the skip reason, or the failure as "ExceptionType: message"
    file: str = ""  # relative to the project root, where the runner tells


@dataclass(frozen=True)
class SuiteRun:
    """All the tests of one command."""

    runner: str
    counts: Mapping[Status, int]
    cases: tuple[Case, ...] = ()  # empty, or failures only, where the runner printed no names
    complete: bool = True  # False if the run ended before its last test

    def count(self, *statuses: Status) -> int:
        return sum(self.counts.get(status, 0) for status in statuses)

    @property
    def itemised(self) -> bool:
        """Whether every counted test is known by name."""
        return bool(self.cases) and len(self.cases) >= self.count(*Status)

    @property
    def summary(self) -> str:
        counted = [f"{self.counts[status]} {status}" for status in Status if self.count(status)]
        return ", ".join(counted) or "no tests"
