"""`node --test`, as TAP or as its spec reporter prints it."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gptodo_proof.model.suite import RED, Case, Status
from gptodo_proof.runners.reading import DETAIL, Place, TestRun, exception_in, sections, tally

_SUMMARY = re.compile(r"^([#ℹ]) tests \d++\n((?:[#ℹ] \w++ \d++\n){1,8})[#ℹ] duration_ms ", re.M)
_WORDS = {
    "pass": Status.PASSED,
    "fail": Status.FAILED,
    "cancelled": Status.FAILED,
    "skipped": Status.SKIPPED,
    "todo": Status.XFAILED,
}
_TAP = re.compile(r"^( *+)(?:# Subtest: (.*+)|(ok|not ok) \d++ - (.*+)((?:\n\1  .*+)*+))", re.M)
_SPEC = re.compile(r"^( *+)(?:▶ (.*+)|([✔✖﹣⚠]) (.*+)((?:\n\1  (?! *+[▶✔✖﹣⚠]).*+)*+))", re.M)
_ANNOUNCED = re.compile(r"^(?:# )?test file: (.*+)", re.M)
_TIME = re.compile(r" \([\d.]++ms\)")
_SCRIPT = re.compile(r"(?:/.*|\S+)\.[cm]?[jt]s")


class _Result(NamedTuple):
    file: str  # as our probe announced it, if it did
    names: tuple[str, ...]
    ok: bool
    directive: str  # "SKIP why", "TODO why" or nothing
    block: str  # the indented lines below it
    before: str  # what was printed since the result before it
    parent: bool


def read(text: str, place: Place) -> list[TestRun]:
    readings = []
    for body, summary in sections(text, _SUMMARY):
        counts: Counter[Status] = Counter()
        for word, number in re.findall(r"(\w++) (\d{1,9})", summary[2]):
            if word in _WORDS:
                counts[_WORDS[word]] += int(number)
        results = list(_results(body, _TAP if summary[1] == "#" else _SPEC))
        cases = [case for result in results if (case := _case(result, place))]
        # With every result in view, our count is the better one: it leaves out empty files.
        whole = len(results) >= counts.total()
        if whole and (any(case.status in RED for case in cases) or not counts[Status.FAILED]):
            counts = Counter(case.status for case in cases)
        readings.append(TestRun(tally("node", cases, counts)))
    return readings


def _results(body: str, pattern: re.Pattern[str]) -> Iterator[_Result]:
    opened: dict[int, str] = {}  # by indentation
    file, last_end, last_indent = "", 0, 0
    for line in pattern.finditer(body):
        indent = min(len(line[1]), 80)
        if line[2] is not None:
            opened[indent] = line[2]
            continue
        name, _, directive = line[4].partition(" # ")
        opened = {level: title for level, title in opened.items() if level < indent}
        names = (*opened.values(), _TIME.sub("", name))
        before, ok = body[last_end : line.start()], line[3] not in ("not ok", "✖")
        file = (_ANNOUNCED.findall(before) or [file])[-1]
        yield _Result(file, names, ok, directive, line[5], before, parent=last_indent > indent)
        last_end, last_indent = line.end(), indent


def _case(result: _Result, place: Place) -> Case | None:
    if len(result.names) == 1 and not result.directive and _is_file(result.names[0], place):
        # A file is listed only when it reported no test of its own, or crashed.
        file, detail = place.file(result.names[0]), exception_in(_ANNOUNCED.sub("", result.before))
        return None if result.ok else Case(file, Status.ERROR, place.portable(detail), file)
    groups = result.parent or "type: 'suite'" in result.block
    if groups and (result.ok or "subtestsFailed" in result.block or not result.block):
        return None
    file = place.file(result.file) if result.file else ""
    test = place.portable(" > ".join(filter(None, (file, *result.names)))).replace("\\#", "#")
    if result.directive:
        word, _, reason = result.directive.partition(" ")
        skipped = word == "SKIP" or (word != "TODO" and result.ok)
        return Case(test, Status.SKIPPED if skipped else Status.XFAILED, reason, file)
    if result.ok:
        return Case(test, Status.PASSED, file=file)
    return Case(test, Status.FAILED, place.portable(_failure(result.block)), file)


def _is_file(name: str, place: Place) -> bool:
    return bool(_SCRIPT.fullmatch(name[:1000])) and (name[0] == "/" or place.holds(name))


def _failure(block: str) -> str:
    message = re.search(r"^ *+error: (?:\|-?\n *+)?(.*+)", block, re.M)
    if message is None:
        return exception_in(block)
    name = re.search(r"^ *+name: '(\w++)'", block, re.M)
    said = message[1][1:-1] if message[1].startswith(("'", '"')) else message[1]
    return f"{name[1] if name else 'Error'}: {said}"[:DETAIL]
