"""A scratch folder, and the environment that makes test runners report into it."""

import contextlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gptodo_proof.runners import pytest_events
from gptodo_proof.runners.classification import classify
from gptodo_proof.runners.reading import Place, TestRun, tally
from gptodo_proof.shell.invocation import Invocation
from gptodo_proof.strategies.context import RunContext

_SOURCES = Path(__file__).with_name("probes")
_OUTER_PROBE = re.compile(
    r' ?--require "[^"]*/gptodo-proof-probe-\w+/probe\.cjs"|:?/[^:"]*/gptodo-proof-probe-\w+(?=:|$)'
)
# For a pytest that the plug-in does not reach, because a script set its own PYTHONPATH.
_ITEMISING_OPTIONS = " -vv -rfExXp --maxfail=0 --continue-on-collection-errors"


class NodeRun(NamedTuple):
    runner: str
    reading: TestRun | None  # None if it wrote no report
    exit_code: int | None


@dataclass(frozen=True)
class Probe:
    folder: Path
    context: RunContext
    may_test_go: bool

    @property
    def additions(self) -> dict[str, str]:
        """What each variable needs at its end, separator included."""
        preloaded = json.dumps(str(self.folder / "probe.cjs"), ensure_ascii=False)
        additions = {
            "PYTHONPATH": f"{os.pathsep}{self.folder}",
            "NODE_OPTIONS": f" --require {preloaded}",
        }
        # These show skips and defeat the cache, but would add to what `go vet` prints.
        return additions | {"GOFLAGS": " -v -count=1"} if self.may_test_go else additions

    @property
    def env(self) -> dict[str, str]:
        additions, env = self.additions, dict(self.context.env)
        if self.context.itemise:
            additions["PYTEST_ADDOPTS"] = _ITEMISING_OPTIONS
            env["GPTODO_PROOF_ADDOPTS"] = _ITEMISING_OPTIONS.strip()
        for name, addition in additions.items():
            # When evidence itself runs this gate, the inner run answers to the inner gate alone.
            inherited = _OUTER_PROBE.sub("", env.get(name, os.environ.get(name, "")))
            env[name] = inherited + addition if inherited else addition[1:]
        return env

    def pytest_runs(self) -> list[TestRun]:
        with contextlib.suppress(OSError), (self.folder / "pytest.jsonl").open("rb") as lines:
            return pytest_events.read(lines, self.context.root.resolve())
        return []

    def node_runs(self) -> list[NodeRun]:
        runs = []
        for note in sorted(self.folder.glob("node-*.run")):
            with contextlib.suppress(OSError, ValueError):  # killed while it wrote
                runs.append(self._node_run(note))
        return runs

    def _node_run(self, note: Path) -> NodeRun:
        from gptodo_proof.runners import jest_json

        run = json.loads(note.read_bytes())
        runner, report = run["runner"], note.with_suffix(".report")
        check = classify(Invocation(runner, runner, tuple(run["arguments"]), ()))
        if check and check.idle:
            return NodeRun(runner, TestRun(tally(runner, ()), listed=True), 0)
        place = Place(self.context.root.resolve(), Path(run["cwd"]))
        reading = jest_json.read(runner, report.read_bytes(), place) if report.exists() else None
        return NodeRun(runner, reading, run["exit"])


@contextlib.contextmanager
def probing(context: RunContext, may_test_go: bool) -> Iterator[Probe]:
    with tempfile.TemporaryDirectory(
        prefix="gptodo-proof-probe-", ignore_cleanup_errors=True
    ) as name:
        folder = Path(name).resolve()
        module = "gptodo_proof_probe"
        shutil.copyfile(_SOURCES / "pytest_probe.py", folder / f"{module}.py")
        shutil.copyfile(_SOURCES / "node_probe.cjs", folder / "probe.cjs")
        metadata = folder / f"{module}-1.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text(f"[pytest11]\n{module} = {module}\n")
        if context.itemise:
            (folder / "itemise").touch()
        yield Probe(folder, context, may_test_go)
