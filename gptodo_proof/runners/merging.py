"""How the several runs of one command become one result.

A retry replaces the attempt before it. Runs with other settings, such as another database or
interpreter, stand side by side, and a test that failed in any of them has failed.
"""

from collections import Counter
from collections.abc import Sequence

from gptodo_proof.model.suite import RED, Case, Status, SuiteRun
from gptodo_proof.runners.invocation import has_flag
from gptodo_proof.runners.output import Settings, TestRun, tally

_ONLY_FAILURES = "--lf --last-failed --onlyFailures --only-failures --next-failure"


def merged(runs: Sequence[TestRun], line_retries: bool) -> SuiteRun:
    """`line_retries`: the cited line itself ran a check again because it had failed."""
    groups = [list(runs)] if line_retries else _attempts_by_settings(runs)
    results = [_joined([run.suite for run in group], keeps_failures=False) for group in groups]
    return _joined(results, keeps_failures=True)


def _attempts_by_settings(runs: Sequence[TestRun]) -> list[list[TestRun]]:
    groups: list[list[TestRun]] = []
    for run in runs:
        retried = (group for group in reversed(groups) if _repeats(run.settings, group[0].settings))
        group = next(retried, None)
        if group:
            group.append(run)
        else:
            groups.append([run])
    return groups


def _repeats(later: Settings | None, earlier: Settings | None) -> bool:
    if later is None or earlier is None or later.environment != earlier.environment:
        return False
    return later.arguments == earlier.arguments or has_flag(later.arguments, _ONLY_FAILURES)


def _joined(suites: Sequence[SuiteRun], keeps_failures: bool) -> SuiteRun:
    if len(suites) == 1:
        return suites[0]
    counts: Counter[Status] = Counter()
    standing: dict[str, Case] = {}
    for suite in suites:
        counts.update(suite.counts)
        for case in suite.cases:
            counts.subtract(dropped.status for dropped in _enter(case, standing, keeps_failures))
    runners = ", ".join(dict.fromkeys(suite.runner for suite in suites))
    complete = all(suite.complete or _was_retried(suite, standing) for suite in suites)
    return tally(runners, standing.values(), counts, complete=complete)


def _enter(case: Case, standing: dict[str, Case], keeps_failures: bool) -> list[Case]:
    """Enter `case` in `standing`, and return the results that no longer count."""
    earlier = standing.get(case.id)
    if earlier and case.status is Status.SKIPPED:
        return [case]  # being filtered out undoes nothing
    if earlier and earlier.status in RED and keeps_failures:
        return [case]
    dropped = [earlier] if earlier else []
    if not keeps_failures and _file_loads_now(case, standing):
        dropped.append(standing.pop(case.file))
    standing[case.id] = case
    return dropped


def _file_loads_now(case: Case, standing: dict[str, Case]) -> bool:
    return case.status is Status.PASSED and case.file != case.id and case.file in standing


def _was_retried(suite: SuiteRun, standing: dict[str, Case]) -> bool:
    """Whether the failures that stopped a run early have all passed since."""
    failed = [case.id for case in suite.cases if case.status in RED]
    still_failing = [test for test in failed if test in standing and standing[test].status in RED]
    return bool(failed) and not still_failing
