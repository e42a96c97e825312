"""RSpec. It is read through our probe, or from its summary."""

import re
import shlex
from pathlib import Path

from gptodo_proof.model.suite import Status, SuiteRun
from gptodo_proof.runners.base import AbsenceSigns, Clue, Runner, Tool
from gptodo_proof.runners.output import RunFolder, TestRun, counts_in, tally
from gptodo_proof.runners.probing import Probe, Variable
from gptodo_proof.system.project_files import has, read_text

_WORDS = {
    "failure": Status.FAILED,
    "failures": Status.FAILED,
    "pending": Status.SKIPPED,
}
_SUMMARY = r"(?m)^Finished in .*+\n(\d{1,9}) examples?, (.*+)"
_FOCUS = r"(?m)^[ \t]*+(?:RSpec\.)?f(?:it|describe|context|ocus)\b|, (?::focus\b|focus: true)"


class Rspec(Runner):
    name = "rspec"
    commands = {
        "rspec": Tool(
            lists="--dry-run",
            acts="--init --bisect",
            selects="-e --example -t --tag --only-failures --next-failure -P --exclude-pattern",
            valued="-f --format -o --out -r --require -I --order --seed",
        )
    }
    config_pattern = r"\.rspec"
    test_paths = ("*_spec.rb",)
    has_probe = True
    output_signs = (" example",)
    absence_signs = AbsenceSigns(
        not_importable=(r"cannot load such file -- (\S+)",),
        not_there=(r"undefined method [`'](\w+)", r"uninitialized constant (?:\w+::)*(\w+)"),
    )
    name_filters = ("--example",)

    def detect(self, folder: Path, clue: Clue) -> str:
        if clue is not Clue.DEPENDENCY or not has(folder, ".rspec", "spec/*_spec.rb"):
            return ""
        return "bundle exec rspec" if has(folder, "Gemfile") else "rspec"

    def prepare(self, probe: Probe, may_start: bool) -> list[Variable]:
        if not may_start:
            return []
        options = f"--require {shlex.quote(str(probe.install('rspec_probe.rb', 'probe.rb')))}"
        if probe.itemise:
            options += " --no-fail-fast"
        return [Variable("SPEC_OPTS", options, " ", insist=True)]

    def read_output(self, text: str, folder: RunFolder) -> list[TestRun]:
        runs = []
        for total, rest in re.findall(_SUMMARY, text):
            counts = counts_in(rest, _WORDS)
            counts[Status.PASSED] = int(total) - counts.total()
            counts[Status.ERROR] = int("outside of examples" in rest)
            runs.append(TestRun(tally(self.name, (), counts)))
        return runs

    def focused_files(self, suite: SuiteRun, root: Path) -> set[str]:
        files = {case.file for case in suite.cases if case.file}
        # Where other files ran too, the project does not filter by focus.
        focused = {file for file in files if re.search(_FOCUS, read_text(root / file))}
        return focused if focused == files else set()
