"""Python's unittest. It names passing tests only under -v."""

import re
from collections import Counter

from gptodo_proof.model.suite import Case, Status
from gptodo_proof.runners.reading import DETAIL, Place, TestRun, sections, tally

_SUMMARY = re.compile(
    r"^Ran (\d{1,9}) tests? in [\d.]++s\n\n(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$", re.M
)
_STARTED = re.compile(r"^(\w++) \(([\w.]++)\)(?= \.\.\. |\n.*? \.\.\. )", re.M)
_ENDED = re.compile(r"(?:^|\.\.\. )(?:skipped ['\"](.{0,500})['\"]|(expected failure))$", re.M)
_PROBLEM = re.compile(r"^={70}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\w++) \(([\w.]++)\)", re.M)
_RAISED = re.compile(r"^  .*+\n([A-Za-z_][\w.]*+(?::.*+|$))", re.M)
_NOT_LOADED = "unittest.loader."


def read(text: str, place: Place) -> list[TestRun]:
    return [_run(body, summary, place) for body, summary in sections(text, _SUMMARY)]


def _run(body: str, summary: re.Match[str], place: Place) -> TestRun:
    progress, *problems = _PROBLEM.split(body)
    started = _STARTED.split(progress)[1:]
    cases = {}
    for name, owner, printed in zip(started[::3], started[1::3], started[2::3], strict=True):
        test, ended = _test_id(name, owner), _ENDED.search(printed)
        status = Status.PASSED if not ended else Status.XFAILED if ended[2] else Status.SKIPPED
        cases[test] = Case(test, status, (ended and ended[1]) or "", _file(test, place))
    for name, owner, trace in zip(problems[::3], problems[1::3], problems[2::3], strict=True):
        test, raised = _test_id(name, owner), _RAISED.findall(trace)
        unreached = owner.startswith(_NOT_LOADED) or name.startswith(("setUp", "tearDown"))
        detail = place.portable(raised[-1])[:DETAIL] if raised else ""
        status = Status.ERROR if unreached else Status.FAILED
        cases[test] = Case(test, status, detail, _file(test, place))
    counts = Counter(case.status for case in cases.values())
    if len(cases) < int(summary[1]) or not cases:
        told = {k: int(n) for k, n in re.findall(r"(\w[\w ]{0,20})=(\d{1,9})", summary[2] or "")}
        counts[Status.SKIPPED] = told.get("skipped", 0)
        counts[Status.XFAILED] = told.get("expected failures", 0)
        if not problems:  # cut away, as by `tail`
            counts[Status.FAILED] = told.get("failures", 0) + told.get("errors", 0)
        counts[Status.PASSED] += int(summary[1]) - counts.total()
    return TestRun(tally("unittest", cases.values(), counts))


def _test_id(name: str, owner: str) -> str:
    if owner.startswith(_NOT_LOADED):
        return owner.split(".", 3)[-1] if owner.count(".") > 2 else name
    return owner if owner.endswith(f".{name}") else f"{owner}.{name}"  # as before Python 3.11


def _file(test: str, place: Place) -> str:
    parts = test[:200].split(".")
    modules = ("/".join(parts[:length]) + ".py" for length in range(len(parts), 0, -1))
    paths = (folder + module for module in modules for folder in ("", "tests/", "test/"))
    return next(map(place.file, filter(place.holds, paths)), "")
