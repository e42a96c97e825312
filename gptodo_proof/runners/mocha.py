"""The summary that mocha's text reporters share, and its report of a file that did not load."""

import re

from gptodo_proof.model.suite import Case, Status
from gptodo_proof.runners.reading import Place, TestRun, counted, exception_in, tally

_WORDS = {"passing": Status.PASSED, "failing": Status.FAILED, "pending": Status.SKIPPED}
_SUMMARY = re.compile(r"^  \d++ passing \(\w++\)(?:\n  \d++ (?:pending|failing)){0,2}$", re.M)
_CRASH = re.compile(r"^ ?Exception during run: ", re.M)
_TEST_FILE = re.compile(r"(?:\b(?:tests?|spec)/[\w./-]{1,200}|\.(?:test|spec))\.[cm]?[jt]sx?\b")


def read(text: str, place: Place) -> list[TestRun]:
    runs = [tally("mocha", (), counted(summary, _WORDS)) for summary in _SUMMARY.findall(text)]
    if crash := _CRASH.search(text):
        trace = text[crash.end() : crash.end() + 4000]
        paths = re.findall(rf"{re.escape(str(place.root))}/([^\s:'\")]++)", trace)
        file = next((p for p in paths if _TEST_FILE.search(p) and "node_modules" not in p), "")
        case = Case(file or "mocha", Status.ERROR, place.portable(exception_in(trace)), file)
        runs.append(tally("mocha", [case], complete=False))
    return [TestRun(run) for run in runs]
