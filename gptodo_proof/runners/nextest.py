"""`cargo nextest run`, read from its output."""

import re
from collections.abc import Sequence

from gptodo_proof.model.suite import Case, Status
from gptodo_proof.runners import cargo
from gptodo_proof.runners.base import FlagChange, Runner
from gptodo_proof.runners.invocation import has_flag
from gptodo_proof.runners.output import RunFolder, TestRun, counts_in, sections, tally
from gptodo_proof.runners.probing import Probe, Variable

_TOOL = cargo.TEST._replace(
    selects=f"{cargo.TEST.selects} -E --filterset --partition",
    valued=f"{cargo.TEST.valued} -P --retries --no-tests",
)
_WORDS = {
    "passed": Status.PASSED,
    "failed": Status.FAILED,
    "timed": Status.FAILED,
    "skipped": Status.SKIPPED,
}
_MARKS = {"PASS": Status.PASSED, "LEAK": Status.PASSED, "SKIP": Status.SKIPPED}
_SUMMARY = r"(?m)^ ++Summary \[.{0,20}\] \d++(?P<cut_short>/\d++)? tests? run: (?P<counts>.*+)"
_START = r"(?m)^ ++Starting \d++ tests? across "
_RESULT = (
    r"(?m)^ *+(?:TRY \d++ )?(PASS|LEAK|SKIP|FAIL|TIMEOUT|TMT|ABORT|SIG[A-Z]++|LEAK-FAIL"
    r"|FAIL \+ LEAK) \[.{0,20}?\] (?:\([^)\n]*+\) )?(\S++) (\S++)$"
)
_PANIC = r"(?m)^ *+thread '([^'\n]++)'.{0,40}? panicked at .*+\n *+(.*+)"


class Nextest(Runner):
    name = "nextest"
    commands = {"cargo nextest run": _TOOL, "cargo nextest r": _TOOL}
    config_pattern = r"nextest\.toml"
    output_signs = (" Summary [", "json-render-diagnostics")  # the latter, if its build fails
    prints_one_summary = False
    captures_output = True

    def prepare(self, probe: Probe, may_start: bool) -> list[Variable]:
        return [Variable("NEXTEST_STATUS_LEVEL", "skip")] if may_start and probe.itemise else []

    def naming_flags(self, command: str, arguments: Sequence[str], itemise: bool) -> FlagChange:
        is_settled = has_flag(
            arguments, "--no-fail-fast --nff --fail-fast --ff --max-fail --no-run"
        )
        return FlagChange(first="--no-fail-fast" if itemise and not is_settled else "")

    def read_output(self, text: str, folder: RunFolder) -> list[TestRun]:
        runs = []
        for body, summary in sections(text, _SUMMARY):
            cases = _cases(re.split(_START, body)[-1], folder)
            counts = counts_in(summary["counts"], _WORDS)
            runs.append(TestRun(tally(self.name, cases, counts, complete=not summary["cut_short"])))
        return runs or cargo.compile_errors(text, folder)


def _cases(body: str, folder: RunFolder) -> list[Case]:
    panics = dict(re.findall(_PANIC, body))
    cases = {}  # of several tries, the last one stays
    for mark, binary, name in re.findall(_RESULT, body):
        status = _MARKS.get(mark, Status.FAILED)
        detail = f"panic: {panics.get(name, mark)}" if status is Status.FAILED else ""
        cases[binary, name] = Case(f"{binary}::{name}", status, folder.detail(detail))
    return list(cases.values())
