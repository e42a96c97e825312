"""The control of every run in a snapshot: the new code must behave there as it does in place."""

import json
import posixpath
import re
from collections.abc import Sequence

from gptodo_proof.checks.diff import Diff
from gptodo_proof.checks.results import TestResults
from gptodo_proof.checks.roles import is_program
from gptodo_proof.model.evidence import Evidence
from gptodo_proof.model.findings import Code, Finding
from gptodo_proof.model.suite import Case
from gptodo_proof.text.wording import some_of

WHERE = "in a snapshot of the new code"
TO_SUPPLY = (
    "it needs something that git does not carry: commit that, or under [snapshot] in "
    ".proof.toml name data as `carry`, and the command that builds the rest as `setup`"
)
_QUOTED_PATH = r"""["']([\w.][\w./@+-]{0,200})["']"""


def run_control(
    evidence: Evidence, diff: Diff, *, repeat: int = 0, only: Sequence[Case] = ()
) -> TestResults:
    return diff.run(evidence, diff.new.listing, repeat=repeat, only=only)


def failed_control(tests: Sequence[Case], control: TestResults, diff: Diff) -> Finding:
    """For tests that do one thing in place, and another in a snapshot of the same code."""
    if doubt := control.doubt(WHERE):
        return doubt
    names = some_of(test.id for test in tests)
    message = f"does not behave {WHERE} as it does here: {names}"
    there = control.of(tests[0])
    said = f"{there.status} {there.detail}" if there else _last_words(control)
    if said := said.strip().partition("\n")[0][:200]:
        message += f"\nin the snapshot: {said}"
    remedy = TO_SUPPLY
    if wanted := _ignored_data(tests, diff):
        remedy = f"commit `carry = {json.dumps(wanted)}` under [snapshot] in .proof.toml"
    return Finding(Code.SNAPSHOT_UNRELIABLE, message, remedy, names)


def _last_words(results: TestResults) -> str:
    return results.outcome.output.strip().rpartition("\n")[2]


def _ignored_data(tests: Sequence[Case], diff: Diff) -> list[str]:
    """The ignored data files that the tests name. What is built from the source is never one."""
    repo = diff.repo
    named = set()
    for file in {test.file for test in tests if test.file}:
        for name in re.findall(_QUOTED_PATH, diff.new.text(file)):
            named |= {name, posixpath.join(posixpath.dirname(file), name)}
    paths = {posixpath.normpath(path) for path in named}
    inside = [path for path in paths if not path.startswith("..") and not _may_be_built(path)]
    return sorted(repo.ignored(path for path in inside if (repo.root / path).is_file()))


def _may_be_built(path: str) -> bool:
    return is_program(path) or path.endswith((".so", ".dylib", ".wasm", ".node")) or "." not in path
