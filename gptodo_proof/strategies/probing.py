"""A scratch folder, and the environment that makes test runners report into it."""

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gptodo_proof.formats.runners import pytest_events
from gptodo_proof.formats.runners.reading import Place, Reading, tally
from gptodo_proof.strategies.checks import classify
from gptodo_proof.strategies.invocation import Invocation
from gptodo_proof.strategies.site import Site

_SOURCES = Path(__file__).with_name("probes")
# For a pytest that the plug-in does not reach, because a script set its own PYTHONPATH.
_ITEMISING_OPTIONS = " -vv -rfExXp --maxfail=0 --continue-on-collection-errors"


class NodeRun(NamedTuple):
    runner: str
    reading: Reading | None  # None if it wrote no report
    exit_code: int | None


@dataclass(frozen=True)
class Probe:
    folder: Path
    site: Site

    @property
    def additions(self) -> dict[str, str]:
        """What each variable needs at its end, separator included."""
        preloaded = json.dumps(str(self.folder / "probe.cjs"), ensure_ascii=False)
        return {
            "PYTHONPATH": f"{os.pathsep}{self.folder}",
            "NODE_OPTIONS": f" --require {preloaded}",
            "GOFLAGS": " -v -count=1",  # shows skips, and defeats the cache
        }

    @property
    def env(self) -> dict[str, str]:
        additions = self.additions
        if self.site.itemise:
            additions["PYTEST_ADDOPTS"] = additions["GPTODO_PROOF_ADDOPTS"] = _ITEMISING_OPTIONS
        inherited = {**os.environ, **self.site.env, "GPTODO_PROOF_ADDOPTS": ""}
        extended = {
            name: inherited[name] + addition if inherited.get(name) else addition[1:]
            for name, addition in additions.items()
        }
        return {**self.site.env, **extended}

    def pytest_runs(self) -> list[Reading]:
        with contextlib.suppress(OSError), (self.folder / "pytest.jsonl").open("rb") as lines:
            return pytest_events.read(lines, self.site.root.resolve())
        return []

    def node_runs(self) -> list[NodeRun]:
        runs = []
        for note in sorted(self.folder.glob("node-*.run")):
            with contextlib.suppress(OSError, ValueError):  # killed while it wrote
                runs.append(self._node_run(note))
        return runs

    def _node_run(self, note: Path) -> NodeRun:
        from gptodo_proof.formats.runners import jest_json

        run = json.loads(note.read_bytes())
        runner, report = run["runner"], note.with_suffix(".report")
        check = classify(Invocation(runner, runner, tuple(run["arguments"]), ()))
        if check and check.idle:
            return NodeRun(runner, Reading(tally(runner, ()), listed=True), 0)
        place = Place(self.site.root.resolve(), Path(run["cwd"]))
        reading = jest_json.read(runner, report.read_bytes(), place) if report.exists() else None
        return NodeRun(runner, reading, run["exit"])


@contextlib.contextmanager
def probing(site: Site) -> Iterator[Probe]:
    with tempfile.TemporaryDirectory(prefix="gptodo-proof-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        # Named after the folder, so that a gate run by a gated suite has a plug-in of its own.
        module = folder.name.replace("-", "_")
        shutil.copyfile(_SOURCES / "pytest_probe.py", folder / f"{module}.py")
        shutil.copyfile(_SOURCES / "node_probe.cjs", folder / "probe.cjs")
        metadata = folder / f"{module}-1.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text(f"[pytest11]\n{module} = {module}\n")
        if site.itemise:
            (folder / "itemise").touch()
        yield Probe(folder, site)
