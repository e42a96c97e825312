"""`go test`, with -v or -json."""

import contextlib
import json
import re

from gptodo_proof.model.suite import RED, Case, Status
from gptodo_proof.runners.reading import DETAIL, Place, TestRun, sections, tally

_WORDS = {"PASS": Status.PASSED, "FAIL": Status.FAILED, "SKIP": Status.SKIPPED}
_PACKAGE = re.compile(r"^(ok  |FAIL|\?   )\t(\S++)(.*+)", re.M)
_LINE = re.compile(
    r"^=== (?:RUN|CONT|NAME) ++(?P<running>\S++)"
    r"|^ *+--- (?P<word>PASS|FAIL|SKIP): (?P<test>\S++) \("
    r"|^(?P<benchmark>Benchmark\S*+)[ \t]++\d++[ \t]++[\d.]++ ns/op"
    r"|^(?: ++\S{1,200}\.go:\d++: |(?=panic: ))(?P<said>.*+)",
    re.M,
)
_BUILD_ERROR = re.compile(r"^# (\S++).*+\n(?:#.*+\n){0,3}(?:([^\s:]++):\d++:\d++: )?(.*+)", re.M)
_EVENT = re.compile(r'^\{"(?:Time|ImportPath)".*+', re.M)


def read(text: str, place: Place) -> list[TestRun]:
    text = _from_events(text) or text
    errors = {
        package.removesuffix("_test"): (place.file(path) if path else "", message)
        for package, path, message in _BUILD_ERROR.findall(text)
    }
    runs, unnamed = [], False
    for body, result in sections(text, _PACKAGE):
        word, package, remark = result.groups()
        cases = _cases(package, body, place)
        if word == "FAIL" and not any(case.status in RED for case in cases):
            # A package also fails to build when one that it imports does.
            file, cause = errors.get(package) or next(iter(errors.values()), ("", "it failed"))
            detail = place.portable(f"{remark.strip()} {cause}")[:DETAIL]
            cases.append(Case(package, Status.ERROR, detail, file))
        crashed = word == "FAIL" and "\npanic: " in body
        runs.append(tally("go", cases, complete=not crashed))
        unnamed = unnamed or (not cases and "[no test" not in remark)
    if runs and "\nFAIL\n" in text and not any(run.count(*RED) for run in runs):
        runs.append(tally("go", (), {Status.FAILED: 1}))  # `tail` cut the failure itself away
    if unnamed and not any(run.counts for run in runs):
        return []  # a bare `ok` says nothing about the tests
    return [TestRun(run) for run in runs]


def _cases(package: str, body: str, place: Place) -> list[Case]:
    said: dict[str, str] = {}
    statuses: dict[str, Status] = {}
    current = ""
    for line in _LINE.finditer(body):
        current = line["running"] or line["test"] or current
        if line["said"] is not None:
            said[current] = line["said"]
        elif line["word"] and statuses.get(current) is not Status.FAILED:
            statuses[current] = _WORDS[line["word"]]
        elif line["benchmark"]:
            statuses[line["benchmark"]] = Status.PASSED
    parents = {name.rpartition("/")[0] for name in statuses}
    ran = [name for name, status in statuses.items() if status is not Status.SKIPPED]
    active = {name.partition("/")[0] for name in ran if name not in parents}
    cases = []
    for name, status in statuses.items():
        detail = "" if status is Status.PASSED else place.portable(said.get(name, ""))[:DETAIL]
        # A test that only groups subtests passes even when every one of them was skipped.
        hollow = status is Status.PASSED and name.partition("/")[0] not in active
        cases.append(Case(f"{package}::{name}", Status.SKIPPED if hollow else status, detail))
    return cases


def _from_events(text: str) -> str:
    """The text that -json wraps, package by package."""
    printed: dict[str, list[str]] = {}
    for line in _EVENT.finditer(text):
        with contextlib.suppress(ValueError):
            event = json.loads(line[0])
            printed.setdefault(str(event.get("Package")), []).append(str(event.get("Output", "")))
    return "".join(piece for pieces in printed.values() for piece in pieces)
