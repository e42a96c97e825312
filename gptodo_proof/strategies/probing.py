"""A scratch folder, and the environment that makes test runners report into it."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gptodo_proof.formats.runners import pytest_events
from gptodo_proof.formats.runners.reading import Reading
from gptodo_proof.strategies.site import Site

_SOURCES = Path(__file__).with_name("probes")


@dataclass(frozen=True)
class Probe:
    folder: Path
    site: Site

    @property
    def env(self) -> dict[str, str]:
        inherited = {**os.environ, **self.site.env}.get("PYTHONPATH")
        entries = filter(None, [inherited, str(self.folder)])
        return {**self.site.env, "PYTHONPATH": os.pathsep.join(entries)}

    def pytest_runs(self) -> list[Reading]:
        with contextlib.suppress(OSError), (self.folder / "pytest.jsonl").open("rb") as lines:
            return pytest_events.read(lines, self.site.root.resolve())
        return []


@contextlib.contextmanager
def probing(site: Site) -> Iterator[Probe]:
    with tempfile.TemporaryDirectory(prefix="gptodo-proof-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        # Named after the folder, so that a gate run by a gated suite has a plug-in of its own.
        module = folder.name.replace("-", "_")
        shutil.copyfile(_SOURCES / "pytest_probe.py", folder / f"{module}.py")
        metadata = folder / f"{module}-1.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text(f"[pytest11]\n{module} = {module}\n")
        if site.itemise:
            (folder / "itemise").touch()
        yield Probe(folder, site)
