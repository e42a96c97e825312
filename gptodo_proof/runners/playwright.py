"""Playwright's test runner. It is read through a reporter of ours, or from its summary."""

import re

from gptodo_proof.model.suite import Case, Status
from gptodo_proof.runners.base import Tool
from gptodo_proof.runners.javascript import NodeRunner
from gptodo_proof.runners.output import RunFolder, TestRun, counts_in, tally

_WORDS = {
    "passed": Status.PASSED,
    "flaky": Status.PASSED,
    "failed": Status.FAILED,
    "skipped": Status.SKIPPED,
}
_START = r"(?m)^Running \d++ tests? using \d++ workers?"
_COUNT = r"(?m)^  \d++ (?:passed \(.*\)|flaky|failed|skipped)$"


class Playwright(NodeRunner):
    name = "playwright"
    commands = {
        "playwright test": Tool(
            lists="--list",
            acts="-u --ui --debug",
            selects="-g --grep --grep-invert --project --shard --last-failed --only-changed",
            valued="-c --config -j --workers --reporter --retries --timeout --trace --output",
        )
    }
    config_pattern = r"playwright\.config\..*"
    output_signs = (" using ",)
    name_filters = ("-g", "--grep")

    def read_output(self, text: str, folder: RunFolder) -> list[TestRun]:
        summaries = (" ".join(re.findall(_COUNT, body)) for body in re.split(_START, text)[1:])
        return [
            TestRun(tally(self.name, (), counts_in(said, _WORDS))) for said in summaries if said
        ]

    def may_show_focus(self, case: Case) -> bool:
        return True  # the tests that `.only` leaves out are not even counted
