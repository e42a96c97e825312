"""A run that is asked for some tests only, behind a script."""

import os
from pathlib import Path

import pytest

from gptodo_proof.model.suite import Case, Status
from judging import judged, statuses

BINARIES = Path(__file__).parent.parent / "node" / "node_modules" / ".bin"
PYTHON = """\
import unittest
class T(unittest.TestCase):
    def test_red(self): self.fail()
    def test_other(self): ...
"""
JAVASCRIPT = 'it("red", () => { throw Error("no"); });\n'


def narrowed(project, line, test, file):
    project.write("ci.sh", line)
    only = [Case(test, Status.PASSED, file=file)]
    return statuses(judged(project, "sh ci.sh", itemise=True, only=only))


@pytest.mark.parametrize(
    ("line", "test"),
    [
        ("pytest -p no:hypothesispytest", "tests/test_a.py::T::test_red"),
        ("cd tests && pytest test_b.py && pytest -n1 test_a.py", "tests/test_a.py::T::test_red"),
        ("python -m unittest discover -s tests", "test_a.T.test_red"),
    ],
)
def test_python(project, line, test):
    project.write("tests/test_a.py", PYTHON)
    project.write("tests/test_b.py", PYTHON)
    assert narrowed(project, line, test, "tests/test_a.py") == {test: "failed"}


@pytest.mark.skipif(not BINARIES.exists(), reason="run `npm ci` in tests/node")
@pytest.mark.parametrize("line", ["jest test", "vitest run --globals", "mocha", "node --test"])
def test_javascript(project, line, monkeypatch):
    monkeypatch.setenv("PATH", str(BINARIES), prepend=os.pathsep)
    header = 'const { it } = require("node:test");\n' if line.startswith("node") else ""
    project.write("package.json", "{}")
    project.write("test/a.test.js", header + JAVASCRIPT)
    project.write("test/b.test.js", header + JAVASCRIPT)
    test = "test/a.test.js > red"
    assert narrowed(project, line, test, "test/a.test.js") == {test: "failed"}
