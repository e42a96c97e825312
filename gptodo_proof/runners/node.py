"""`node --test`, through our probe in each test file, or as its TAP or spec reporter prints it."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gptodo_proof.model.suite import RED, Case, Status
from gptodo_proof.runners.base import Tool
from gptodo_proof.runners.javascript import NodeRunner, mentions
from gptodo_proof.runners.output import DETAIL, RunFolder, TestRun, exception_in, sections, tally
from gptodo_proof.runners.probe_log import ProbeLog
from gptodo_proof.runners.probing import Probe

_WORDS = {
    "pass": Status.PASSED,
    "fail": Status.FAILED,
    "cancelled": Status.FAILED,
    "skipped": Status.SKIPPED,
    "todo": Status.XFAILED,
}
_SUMMARY = (
    r"(?m)^(?P<prefix>[#ℹ]) tests \d++\n(?P<counts>(?:[#ℹ] \w++ \d++\n){1,8})[#ℹ] duration_ms "
)
_TAP = (
    r"(?m)^(?P<indent> *+)(?:# Subtest: (?P<opens>.*+)"
    r"|(?P<mark>ok|not ok) \d++ - (?P<title>.*+)(?P<block>(?:\n\1  .*+)*+))"
)
_SPEC = (
    r"(?m)^(?P<indent> *+)(?:▶ (?P<opens>.*+)"
    r"|(?P<mark>[✔✖﹣⚠]) (?P<title>.*+)(?P<block>(?:\n\1  (?! *+[▶✔✖﹣⚠]).*+)*+))"
)
_RECAP = r"\n✖ failing tests:\n((?:(?![#ℹ▶✔]).*+\n)*+)"
_DURATION = r" \([\d.]++ms\)"
_SCRIPT = r"(?:/.*|\S+)\.[cm]?[jt]s"


class NodeTest(NodeRunner):
    name = "node"
    commands = {
        "node": Tool(
            needs="--test",
            acts="-e --eval",
            selects="--test-name-pattern --test-skip-pattern --test-only --test-shard",
            valued="--import --require -r --loader --test-reporter --test-reporter-destination",
        ),
        "tsx": Tool(needs="--test", selects="--test-name-pattern"),
    }
    test_mode_pattern = "NODE_TEST_CONTEXT"
    output_signs = ("# duration_ms ", "ℹ duration_ms ")
    failure_pattern = r"[#ℹ] fail [1-9]"

    def command_without_script(self, folder: Path) -> str:
        return "node --test" if mentions(folder, "--test") else ""

    def logs(self, probe: Probe) -> list[ProbeLog]:
        return [log for log in super().logs(probe) if log.started]  # a file may hold no test

    def read_output(self, text: str, folder: RunFolder) -> list[TestRun]:
        return [_run(body, summary, folder) for body, summary in sections(text, _SUMMARY)]

    def may_show_focus(self, case: Case) -> bool:
        return False  # `.only` does nothing unless --test-only asks for it


class _ResultLine(NamedTuple):
    names: tuple[str, ...]  # those of its groups, then its own
    ok: bool
    directive: str  # "SKIP why", "TODO why" or nothing
    block: str  # the indented lines below it
    before: str  # what was printed since the result before it
    has_children: bool


def _run(body: str, summary: re.Match[str], folder: RunFolder) -> TestRun:
    counts = _told_counts(summary["counts"])
    recap = _errors_after(summary)
    results = list(
        _results(re.sub(_RECAP, "\n", body), _TAP if summary["prefix"] == "#" else _SPEC)
    )
    cases = list(filter(None, (_case(result, recap, folder) for result in results)))
    shows_all = len(results) >= counts.total()
    misses_failure = counts[Status.FAILED] and not any(case.status in RED for case in cases)
    if shows_all and not misses_failure:
        # Our own count is the better one, since node counts an empty file as a pass.
        return TestRun(tally("node", cases))
    return TestRun(tally("node", cases, counts))


def _errors_after(summary: re.Match[str]) -> dict[str, str]:
    """Each failed test's error, which the spec reporter of Node 24 prints only at the end."""
    recap = re.search(_RECAP, summary.string[summary.end() :])
    lines = re.finditer(_SPEC, recap[1] if recap else "")
    return {re.sub(_DURATION, "", line["title"]): line["block"] for line in lines if line["title"]}


def _told_counts(summary: str) -> Counter[Status]:
    counts: Counter[Status] = Counter()
    for word, number in re.findall(r"(\w++) (\d{1,9})", summary):
        if word in _WORDS:
            counts[_WORDS[word]] += int(number)
    return counts


def _results(body: str, line_pattern: str) -> Iterator[_ResultLine]:
    groups: dict[int, str] = {}  # those that are open, by indentation
    last_end = last_indent = 0
    for line in re.finditer(line_pattern, body):
        indent = min(len(line["indent"]), 80)
        if line["opens"] is not None:
            groups[indent] = line["opens"]
            continue
        groups = {level: title for level, title in groups.items() if level < indent}
        title, _, directive = line["title"].partition(" # ")
        yield _ResultLine(
            names=(*groups.values(), re.sub(_DURATION, "", title)),
            ok=line["mark"] not in ("not ok", "✖"),
            directive=directive,
            block=line["block"],
            before=body[last_end : line.start()],
            has_children=last_indent > indent,
        )
        last_end = line.end()
        last_indent = indent


def _case(result: _ResultLine, recap: dict[str, str], folder: RunFolder) -> Case | None:
    if _is_file(result, folder):
        # A file is listed only when it reported no test of its own, or crashed.
        return None if result.ok else _crashed_file(result, folder)
    if _only_sums_up(result):
        return None
    test = folder.portable(" > ".join(result.names)).replace("\\#", "#")
    if result.directive:
        word, _, reason = result.directive.partition(" ")
        skipped = word == "SKIP" or (word != "TODO" and result.ok)
        return Case(test, Status.SKIPPED if skipped else Status.XFAILED, reason)
    if result.ok:
        return Case(test, Status.PASSED)
    error = result.block or recap.get(result.names[-1], "")
    return Case(test, Status.FAILED, folder.portable(_failure(error)))


def _is_file(result: _ResultLine, folder: RunFolder) -> bool:
    name = result.names[0]
    if len(result.names) > 1 or result.directive or not re.fullmatch(_SCRIPT, name[:1000]):
        return False
    return name.startswith("/") or folder.holds(name)


def _crashed_file(result: _ResultLine, folder: RunFolder) -> Case:
    file = folder.file(result.names[0])
    detail = exception_in(result.before)
    return Case(file, Status.ERROR, folder.portable(detail), file)


def _only_sums_up(result: _ResultLine) -> bool:
    """Whether it is a group with no failure of its own."""
    is_group = result.has_children or "type: 'suite'" in result.block
    return is_group and (result.ok or "subtestsFailed" in result.block or not result.block)


def _failure(block: str) -> str:
    message = re.search(r"(?m)^ *+error: (?:\|-?\n *+)?(.*+)", block)
    if message is None:
        return exception_in(block)
    name = re.search(r"(?m)^ *+name: '(\w++)'", block)
    exception = name[1] if name else "Error"
    said = message[1][1:-1] if message[1].startswith(("'", '"')) else message[1]
    return f"{exception}: {said}"[:DETAIL]
