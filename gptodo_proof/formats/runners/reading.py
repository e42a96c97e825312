"""What every runner's parser returns, and how several runs become one."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gptodo_proof.model.suite import Case, Status, SuiteRun

BAD = (Status.FAILED, Status.ERROR)


@dataclass(frozen=True)
class Place:
    """Where a runner ran, to turn the paths that it prints into the project's own."""

    root: Path
    cwd: Path

    def file(self, printed: str) -> str:
        return os.path.relpath(self.cwd / printed.removeprefix("file://"), self.root)

    def portable(self, text: str) -> str:
        return text.replace(f"file://{self.root}/", "").replace(f"{self.root}/", "")


@dataclass(frozen=True)
class Reading:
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
    failed = [case.id for case in run.cases if case.status in BAD]
    return bool(failed) and all(latest[name].status is Status.PASSED for name in failed)
