"""gotestsum. It is read from a copy of the events that `go test -json` sends it."""

import re
from collections.abc import Callable

from gptodo_proof.model.suite import Status
from gptodo_proof.runners import go
from gptodo_proof.runners.base import Runner, Tool
from gptodo_proof.runners.merging import merged
from gptodo_proof.runners.output import RunFolder, TestRun, counts_in, tally
from gptodo_proof.runners.probing import Probe, Variable

_EVENTS = "gotestsum-events.json"
_SUMMARY = (
    r"(?m)^DONE (?:(?P<attempt>\d++) runs, )?(?P<total>\d{1,9}) tests?(?P<counts>.*) in \S++$"
)
_WORDS = {
    "skipped": Status.SKIPPED,
    "failure": Status.FAILED,
    "failures": Status.FAILED,
}


class Gotestsum(Runner):
    name = "gotestsum"
    commands = {
        "gotestsum": Tool(
            acts="--watch --raw-command --post-run-command tool",
            selects="-run -skip -short --packages",
            valued="-f --format --junitfile --jsonfile -count -timeout -tags -coverprofile",
        )
    }
    output_signs = ("\nDONE ",)
    prints_one_summary = False

    def prepare(self, probe: Probe, may_start: bool) -> list[Variable]:
        if not may_start:
            return []
        return [*go.variables(probe), Variable("GOTESTSUM_JSONFILE", str(probe.folder / _EVENTS))]

    def read(self, probe: Probe, printed: Callable[[], list[TestRun]]) -> list[TestRun]:
        """Each call overwrites the events, so of earlier ones only the summary is left."""
        events = probe.folder / _EVENTS
        folder = RunFolder(probe.root, probe.root)
        text = events.read_text(errors="replace") if events.exists() else ""
        packages = go.runs_in(f"\n{text}", folder)
        if not packages:
            return printed()
        last = merged(packages, line_retries=True)  # a package recurs only under --rerun-fails
        return [*printed()[:-1], TestRun(last)]

    def read_output(self, text: str, folder: RunFolder) -> list[TestRun]:
        runs: list[TestRun] = []
        for summary in re.finditer(_SUMMARY, text):
            counts = counts_in(summary["counts"], _WORDS)
            counts[Status.PASSED] = int(summary["total"]) - counts.total()
            if summary["attempt"]:  # it counts the failures that have passed since, too
                del runs[-1:], counts[Status.FAILED]
            runs.append(TestRun(tally("go", (), counts)))
        return runs
