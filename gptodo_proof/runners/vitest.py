"""vitest's default reporter. It names only the tests that failed."""

import re

from gptodo_proof.model.suite import Case, Status
from gptodo_proof.runners.jest import WORDS
from gptodo_proof.runners.reading import DETAIL, Place, TestRun, counted, sections, tally

_SUMMARY = re.compile(
    r"^ ++Test Files  .*+\n ++Tests  (.*+)(?:\n ++Errors  (.*+))?|^No test files found\b", re.M
)
_FAILURE = re.compile(r"^ FAIL  (?:\|[^|\n]++\| )?(\S++)( > .*+)?.*+(?=\n(.*+))", re.M)


def read(text: str, place: Place) -> list[TestRun]:
    readings = []
    for body, summary in sections(text, _SUMMARY):
        cases = {}
        for path, names, detail in _FAILURE.findall(body):
            file, status = place.file(path), Status.FAILED if names else Status.ERROR
            cases[file + names] = Case(file + names, status, place.portable(detail)[:DETAIL], file)
        counts = counted(summary[1] or "", WORDS)
        counts[Status.ERROR] = sum(case.status is Status.ERROR for case in cases.values())
        counts += counted(summary[2] or "", {"error": Status.ERROR, "errors": Status.ERROR})
        readings.append(TestRun(tally("vitest", cases.values(), counts)))
    return readings
