"""PHPUnit. It is read from a JUnit report that our probe asks for, or from its summary."""

import os
import re

from gptodo_proof.model.suite import Status
from gptodo_proof.runners import junit
from gptodo_proof.runners.base import AbsenceSigns, Runner, Tool
from gptodo_proof.runners.output import RunFolder, TestRun, tally
from gptodo_proof.runners.probing import Probe, Variable

_SUMMARY = (
    r"(?m)^OK \((?P<passed>\d{1,9}) tests?, |^No tests executed!"
    r"|^Tests: (?P<total>\d{1,9}), Assertions: (?P<counts>.*+)"
)
_WORDS = {
    "Errors": Status.FAILED,
    "Failures": Status.FAILED,
    "Skipped": Status.SKIPPED,
    "Incomplete": Status.SKIPPED,
}
_SCANNED_FOLDERS = "PHP_INI_SCAN_DIR"


class Phpunit(Runner):
    name = "phpunit"
    commands = {
        "phpunit": Tool(
            lists="--list-tests --list-groups --list-suites",
            selects="--filter --group --exclude-group --testsuite",
            valued="-c --configuration -d --bootstrap --log-junit --coverage-clover",
        )
    }
    config_pattern = r"phpunit(?:\.dist)?\.xml.*"
    test_paths = ("*Test.php",)
    has_probe = True
    output_signs = ("\nOK (", ", Assertions: ", "No tests executed!")
    absence_signs = AbsenceSigns(
        not_importable=(r'Class "(?:\w+\\)*(\w+)" not found',),
        not_there=(r"Call to undefined (?:method|function) (?:[\w\\]+(?:::|\\))?(\w+)",),
    )

    def prepare(self, probe: Probe, may_start: bool) -> list[Variable]:
        if not may_start:
            return []
        script = probe.install("phpunit_probe.php", "probe.php")
        (probe.folder / "probe.ini").write_text(f"auto_prepend_file='{script}'\n")
        # An empty entry stands for the folder that PHP scans by default.
        folders = os.environ.get(_SCANNED_FOLDERS, "")
        return [Variable(_SCANNED_FOLDERS, f"{folders}{os.pathsep}{probe.folder}")]

    def read_probe(self, probe: Probe) -> list[TestRun]:
        folder = RunFolder(probe.root, probe.root)
        reports = probe.written(self.name, ".xml")
        return [junit.read(self.name, [report], folder) for report in reports]

    def read_output(self, text: str, folder: RunFolder) -> list[TestRun]:
        return [
            TestRun(tally(self.name, (), _counts(said))) for said in re.finditer(_SUMMARY, text)
        ]


def _counts(summary: re.Match[str]) -> dict[Status, int]:
    counts = {Status.FAILED: 0, Status.SKIPPED: 0}
    for word, number in re.findall(r"(\w++): (\d{1,9})", summary["counts"] or ""):
        if word in _WORDS:
            counts[_WORDS[word]] += int(number)
    total = int(summary["passed"] or summary["total"] or 0)
    return {**counts, Status.PASSED: total - sum(counts.values())}
