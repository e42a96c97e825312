"""jest's default reporter. It names only the tests that failed."""

import re

from gptodo_proof.model.suite import Case, Status
from gptodo_proof.runners.reading import Place, TestRun, counted, exception_in, sections, tally

WORDS = {
    "passed": Status.PASSED,
    "failed": Status.FAILED,
    "skipped": Status.SKIPPED,
    "todo": Status.XFAILED,
}
_SUMMARY = re.compile(r"^Tests: ++((?:\d++ \w++, )*+\d++ total)$|^No tests found\b", re.M)
_HEADING = re.compile(r"^(?:FAIL ++(\S++).*+|  ● (.*+))\n", re.M)


def read(text: str, place: Place) -> list[TestRun]:
    readings = []
    for body, summary in sections(text, _SUMMARY):
        cases = _failures(body, place)
        counts = counted(summary[1] or "", WORDS)
        counts[Status.ERROR] = sum(case.status is Status.ERROR for case in cases)
        readings.append(TestRun(tally("jest", cases, counts)))
    return readings


def _failures(body: str, place: Place) -> list[Case]:
    cases, file = {}, ""
    for heading in _HEADING.finditer(body):
        if heading[1]:
            file = place.file(heading[1])
        elif file and heading[2] != "Console":
            detail = place.portable(exception_in(body[heading.end() : heading.end() + 400]))
            unloaded = heading[2] == "Test suite failed to run"
            test = file if unloaded else f"{file} > {heading[2].replace(' › ', ' > ')}"
            cases[test] = Case(test, Status.ERROR if unloaded else Status.FAILED, detail, file)
    return list(cases.values())
