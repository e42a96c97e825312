"""`cargo test`: one run of libtest for each target."""

import re
from collections import Counter

from gptodo_proof.formats.runners.reading import DETAIL, Place, Reading, counted, tally
from gptodo_proof.model.suite import Case, Status, SuiteRun

_WORDS = {"passed": Status.PASSED, "failed": Status.FAILED, "ignored": Status.SKIPPED}
_TARGET = re.compile(
    r"^ ++(?:Running (?:unittests )?(\S++) \(\S*/([\w-]+)-[0-9a-f]++\)|Doc-tests (\S++))$", re.M
)
_STARTED = re.compile(r"^running \d++ tests?$", re.M)
_RESULT = re.compile(r"^test result: (?:ok|FAILED)\. (.*+)", re.M)
_TEST = re.compile(r"^test (.{1,500}?) \.\.\. (ok|FAILED|ignored)(?:, (.*+))?$", re.M)
_PANIC = re.compile(r"^thread '([^'\n]++)'.{0,40}? panicked at .*+\n(.*+)", re.M)
_DIAGNOSTIC = re.compile(r"^(error(?:\[E\d++\])?: .*+)\n *+--> ([^:\n]++)", re.M)
_NOT_COMPILED = re.compile(r"^error: could not compile `[^`\n]++` \((?:test |.{0,80} test\))", re.M)
_ONLY_BUILT = re.compile(r"^ ++Executable (?:unittests )?\S++ \(", re.M)
_DECORATION = re.compile(r" \(line \d++\)| - should panic$")


def read(text: str, place: Place) -> list[Reading]:
    if not _STARTED.search(text):
        if _NOT_COMPILED.search(text):
            return [_compile_errors(text, place)]
        return [Reading(tally("cargo", ()), listed=True)] if _ONLY_BUILT.search(text) else []
    parts = ["", "", "", *_TARGET.split(text)]
    readings = []
    for start in range(0, len(parts), 4):
        source, binary, documented, body = parts[start : start + 4]
        target = f"{binary} ({source})" if source else f"{documented} (doc)" if documented else ""
        file = place.file(source) if source and place.holds(source) else ""
        if _STARTED.search(body):
            readings.append(Reading(_run(target, file, body, place)))
    return readings


def _run(target: str, file: str, body: str, place: Place) -> SuiteRun:
    panics = dict(_PANIC.findall(body))
    cases = []
    for printed, word, reason in _TEST.findall(body):
        name = _DECORATION.sub("", printed)  # a doc test's line moves with every edit
        status = Status.PASSED if word == "ok" else _WORDS[word.lower()]
        detail = f"panic: {panics.get(name, '')}" if status is Status.FAILED else reason
        test = f"{target}::{name}" if target else name
        cases.append(Case(test, status, place.portable(detail)[:DETAIL], file))
    results = _RESULT.findall(body)
    counts: Counter[Status] = sum((counted(result, _WORDS) for result in results), Counter())
    complete = len(results) >= len(_STARTED.findall(body))
    return tally("cargo", cases, counts if results else None, complete=complete)


def _compile_errors(text: str, place: Place) -> Reading:
    cases: dict[str, Case] = {}
    for message, path in _DIAGNOSTIC.findall(text) or [("error: could not compile", "Cargo.toml")]:
        file = place.file(path)
        cases.setdefault(file, Case(file, Status.ERROR, place.portable(message)[:DETAIL], file))
    return Reading(tally("cargo", cases.values(), complete=False))
