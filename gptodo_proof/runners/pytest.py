"""pytest's terminal output, for runs that our plug-in did not reach."""

import re

from gptodo_proof.model.suite import Case, Status
from gptodo_proof.runners.reading import Place, TestRun, counted, sections, tally

_WORDS = {
    "passed": Status.PASSED,
    "xpassed": Status.PASSED,
    "failed": Status.FAILED,
    "error": Status.ERROR,
    "errors": Status.ERROR,
    "skipped": Status.SKIPPED,
    "xfailed": Status.XFAILED,
    "xfail": Status.XFAILED,
    "xpass": Status.PASSED,
}
_MARKS = {".": "passed", "X": "passed", "F": "failed", "E": "error", "s": "skipped", "x": "xfail"}
_COUNT = (
    r"\d++ (?:subtests )?(?:x?passed|x?failed|skipped|deselected|errors?|warnings?|rerun|retried)"
    r"|no tests ran|(?:no|[\d/]++) tests? collected(?: \(\d++ deselected\))?"
)
_SUMMARY = re.compile(
    rf"^(?:=++ )?((?:{_COUNT})(?:, (?:{_COUNT}))*+) in [\d.]++s(?: \([\d:]++\))?(?: =++)?$", re.M
)
_HEADER = re.compile(r"^=++ test session starts =++$", re.M)
_PROGRESS = re.compile(r"^(?:\S+\.py )?([.FEsxX]++) ++\[ *+(\d{1,3})%\]$", re.M)
_OUTCOME = r"PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS"
_ID = r"[^\s:]{1,300}\.py(?:::[^\s\[]++(?:\[.{0,300}?\](?= |$))?)?"
_LISTED = re.compile(rf"^(?P<status>{_OUTCOME}) (?P<id>{_ID})(?: - (?P<detail>.*))?$", re.M)
_VERBOSE = re.compile(rf"^(?P<id>{_ID}) (?P<status>{_OUTCOME})(?: \((?P<detail>.*)\))?", re.M)
_CAPTURED = re.compile(r"^=++ (?:FAILURES|ERRORS|PASSES) =++$", re.M)
_BROKEN_CONFTEST = re.compile(r"^ImportError while loading conftest '(.*)'\.$", re.M)
_NOT_COLLECTED = re.compile(r"^_++ ERROR collecting (\S++) _++$", re.M)
_STOPPED = re.compile(r"^!++ (?:_pytest.outcomes.Exit|KeyboardInterrupt)", re.M)
_RAISED = re.compile(r"^E   (\w.{0,500})", re.M)
_SHORT_SUMMARY = " short test summary info "


def read(text: str, place: Place) -> list[TestRun]:
    if broken := _BROKEN_CONFTEST.search(text):  # pytest stops before any plug-in hears of it
        file, raised = place.file(broken[1]), _RAISED.search(text, broken.end())
        case = Case(file, Status.ERROR, place.portable(raised[1]) if raised else "", file)
        return [TestRun(tally("pytest", [case], complete=False))]
    readings, end = [], 0
    for body, summary in sections(text, _SUMMARY):
        counts, end = counted(summary[1], _WORDS), summary.end()
        stopped = _STOPPED.search(body[-1000:] + text[end : end + 200])
        suite = tally("pytest", _cases(body, place), counts, complete=not stopped)
        readings.append(TestRun(suite, listed="collected" in summary[1]))
    return readings + _without_summary(text[end:], place)


def _cases(body: str, place: Place) -> list[Case]:
    progress = _CAPTURED.split(body, maxsplit=1)[0]
    listing = body.rpartition(_SHORT_SUMMARY)[2]
    parts = _NOT_COLLECTED.split(body)
    raised = (_RAISED.search(trace) for trace in parts[2::2])
    causes = {path: found[1] for path, found in zip(parts[1::2], raised, strict=True) if found}
    cases = {}
    for line in (*_VERBOSE.finditer(progress), *_LISTED.finditer(listing)):
        path, separator, name = line["id"].partition("::")
        file, detail = place.file(path), place.portable(line["detail"] or "")
        test = file + separator + place.portable(name)
        detail = f"AssertionError: {detail}" if detail.startswith("assert ") else detail
        detail = detail or causes.get(path, "")
        cases[test] = Case(test, _WORDS[line["status"].lower()], detail, file)
    return list(cases.values())


def _without_summary(text: str, place: Place) -> list[TestRun]:
    """A run under -qq, or one that died."""
    rows = _PROGRESS.findall(text)
    if not rows and not _HEADER.search(text):
        return []
    marks = "".join(row[0] for row in rows)
    counts = counted(" ".join(f"{marks.count(m)} {word}" for m, word in _MARKS.items()), _WORDS)
    complete = bool(rows) and rows[-1][1] == "100"
    return [TestRun(tally("pytest", _cases(text, place), counts, complete=complete))]
