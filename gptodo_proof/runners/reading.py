"""What every runner's parser returns, and how several runs become one."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gptodo_proof.model.suite import RED, Case, Status, SuiteRun

DETAIL = 500  # characters kept of a failure's message


@dataclass(frozen=True)
class Place:
    """Where a runner ran, to turn the paths that it prints into the project's own."""

    root: Path
    cwd: Path

    def file(self, printed: str) -> str:
        return os.path.relpath(
            self.cwd / printed.removeprefix("file://").replace("\0", ""), self.root
        )

    def holds(self, printed: str) -> bool:
        return os.path.isfile(self.cwd / printed)  # noqa: PTH113 - this one never raises

    def portable(self, text: str) -> str:
        return text.replace(f"file://{self.root}/", "").replace(f"{self.root}/", "")


@dataclass(frozen=True)
class TestRun:
    """One run of one runner."""

    suite: SuiteRun
    listed: bool = False  # it only listed its tests
    forged: tuple[str, ...] = ()  # tests that raised, yet were reported as passed
    named: tuple[str, ...] = ()  # tests that were asked for by their own id


def tally(
    runner: str,
    cases: Iterable[Case],
    counts: Mapping[Status, int] | None = None,
    *,
    complete: bool = True,
) -> SuiteRun:
    """A run with the runner's own counts, or else those of its cases. Namesakes get numbers."""
    seen: Counter[str] = Counter()
    unique = []
    for case in cases:
        seen[case.id] += 1
        unique.append(
            case if seen[case.id] == 1 else replace(case, id=f"{case.id} #{seen[case.id]}")
        )
    counted = Counter(case.status for case in unique) if counts is None else counts
    return SuiteRun(runner, {s: n for s, n in counted.items() if n > 0}, tuple(unique), complete)


def merged(runs: Sequence[SuiteRun]) -> SuiteRun:
    """One result for a whole command. A test that ran again is judged by its last attempt."""
    counts: Counter[Status] = Counter()
    cases: dict[str, Case] = {}
    for run in runs:
        counts.update(run.counts)
        for case in run.cases:
            unloaded = cases.get(case.file) if case.file != case.id else None
            if unloaded and case.status is Status.PASSED:  # this time its file could be loaded
                counts[cases.pop(case.file).status] -= 1
            earlier = cases.get(case.id)
            if earlier and case.status is Status.SKIPPED:  # being filtered out undoes nothing
                counts[case.status] -= 1
                continue
            if earlier:
                counts[earlier.status] -= 1
            cases[case.id] = case
    runners = ", ".join(dict.fromkeys(run.runner for run in runs))
    complete = all(run.complete or _was_retried(run, cases) for run in runs)
    return tally(runners, cases.values(), counts, complete=complete)


def _was_retried(run: SuiteRun, latest: Mapping[str, Case]) -> bool:
    """Whether the failures that stopped a run early have all passed since."""
    failed = [case.id for case in run.cases if case.status in RED]
    return bool(failed) and not any(
        name in latest and latest[name].status in RED for name in failed
    )


def counted(summary: str, words: Mapping[str, Status]) -> Counter[Status]:
    """The counts in a summary such as "2 failed, 1 passed"."""
    counts: Counter[Status] = Counter()
    for number, word in re.findall(r"\b(\d{1,9}) ([a-z]++)", summary):
        if word in words:
            counts[words[word]] += int(number)
    return counts


def sections(text: str, ending: re.Pattern[str]) -> Iterator[tuple[str, re.Match[str]]]:
    """Each summary, with what was printed since the one before."""
    start = 0
    for summary in ending.finditer(text):
        yield text[start : summary.start()], summary
        start = summary.end()


def exception_in(text: str) -> str:
    """The first line that reads "SomeError: message", else the first line."""
    text = text[:4000]
    if named := re.search(r"^[ \t#]*+(\w*(?:Error|Exception))(?: \[\w++\])?(:.*)", text, re.M):
        return (named[1] + named[2])[:DETAIL]
    return text.strip().partition("\n")[0][:DETAIL]
