"""`cargo test`: one run of libtest for each target."""

import re
from bisect import bisect

from gptodo_proof.model.suite import RED, Case, Status, SuiteRun
from gptodo_proof.runners.reading import DETAIL, Place, TestRun, counted, tally

_WORDS = {"passed": Status.PASSED, "failed": Status.FAILED, "ignored": Status.SKIPPED}
_TARGET = re.compile(
    r"^ ++(?:Running (?:unittests )?(\S++) \(\S*/([\w-]+)-[0-9a-f]++\)|Doc-tests (\S++))$", re.M
)
_STARTED = re.compile(r"^running \d++ tests?$", re.M)
_RESULT = re.compile(r"^test result: (?:ok|FAILED)\. (.*+)", re.M)
_FAILED = re.compile(r"^(?:error: test failed|test result: FAILED)", re.M)
_TEST = re.compile(r"^test (.{1,500}?) \.\.\. (ok|FAILED|ignored)(?:, (.*+))?$", re.M)
_PANIC = re.compile(r"^thread '([^'\n]++)'.{0,40}? panicked at .*+\n(.*+)", re.M)
_DIAGNOSTIC = re.compile(r"^(error(?:\[E\d++\])?: .*+)\n *+--> ([^:\n]++)", re.M)
_NOT_COMPILED = re.compile(r"^error: could not compile `[^`\n]++` \((?:test |.{0,80} test\))", re.M)
_ONLY_BUILT = re.compile(r"^ ++Executable (?:unittests )?\S++ \(", re.M)
_DECORATION = re.compile(r" \(line \d++\)| - should panic$")


def read(text: str, place: Place) -> list[TestRun]:
    blocks = list(_STARTED.finditer(text))
    if not blocks and _NOT_COMPILED.search(text):
        return [_compile_errors(text, place)]
    if not blocks and _ONLY_BUILT.search(text):
        return [TestRun(tally("cargo", ()), listed=True)]
    headers = list(_TARGET.finditer(text))
    starts = [header.start() for header in headers]
    ends = [*(block.start() for block in blocks[1:]), len(text)]
    runs = []
    for index, (block, end) in enumerate(zip(blocks, ends, strict=False)):
        # Headers go to stderr, so a pipe can move them; their order stays.
        at = index if len(headers) == len(blocks) else bisect(starts, block.start()) - 1
        target, file = _target(headers[at], place) if at >= 0 else ("", "")
        runs.append(_run(target, file, text[block.end() : end], place))
    if _FAILED.search(text) and not any(run.count(*RED) for run in runs):
        runs.append(tally("cargo", (), {Status.FAILED: 1}))
    elif len(headers) > len(blocks) and all(run.complete and not run.counts for run in runs):
        return []  # `tail` kept only the empty doc tests
    return [TestRun(run) for run in runs]


def _target(header: re.Match[str], place: Place) -> tuple[str, str]:
    source, binary, documented = header.groups()
    if documented:
        return f"{documented} (doc)", ""
    return f"{binary} ({source})", place.file(source) if place.holds(source) else ""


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
    counts = counted(results[-1], _WORDS) if results else None
    return tally("cargo", cases, counts, complete=bool(results))


def _compile_errors(text: str, place: Place) -> TestRun:
    cases: dict[str, Case] = {}
    for message, path in _DIAGNOSTIC.findall(text) or [("error: could not compile", "Cargo.toml")]:
        file = place.file(path)
        cases.setdefault(file, Case(file, Status.ERROR, place.portable(message)[:DETAIL], file))
    return TestRun(tally("cargo", cases.values(), complete=False))
