"""A scratch folder that test runners report into, and the variables that make them do so."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

_SOURCES = Path(__file__).with_name("probes")
_PREFIX = "gptodo-proof-probe-"
_OUTER_PROBE = rf' ?--require "[^"]*/{_PREFIX}\w+/probe\.cjs"|:?/[^:"]*/{_PREFIX}\w+(?=:|$)'


class Variable(NamedTuple):
    """An environment variable that a runner needs."""

    name: str
    value: str
    separator: str = ""  # with one, the value is appended to the inherited one
    insist: bool = False  # it is appended also where the line sets the variable itself


class Probe(NamedTuple):
    folder: Path
    root: Path  # of the project, resolved
    itemise: bool  # every test must be named, so runs go on after a failure

    def install(self, source: str, name: str) -> Path:
        """Copy a file of probes/ into the folder, once."""
        copy = self.folder / name
        if not copy.exists():
            shutil.copyfile(_SOURCES / source, copy)
        return copy


@contextlib.contextmanager
def probing(root: Path, itemise: bool) -> Iterator[Probe]:
    with tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        if itemise:
            (folder / "itemise").touch()
        yield Probe(folder, root.resolve(), itemise)


def environment(variables: Iterable[Variable], given: Mapping[str, str]) -> dict[str, str]:
    """`given` with the variables set, to be added to our own environment."""
    env = dict(given)
    for variable in variables:
        inherited = _inherited(variable.name, given) if variable.separator else ""
        env[variable.name] = variable.separator.join(filter(None, (inherited, variable.value)))
    return env


def _inherited(name: str, given: Mapping[str, str]) -> str:
    value = given.get(name, os.environ.get(name, ""))
    # When evidence itself runs this gate, the inner run answers to the inner gate alone.
    return re.sub(_OUTER_PROBE, "", value) if _PREFIX in value else value
