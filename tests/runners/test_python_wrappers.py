"""unittest behind scripts and Django, tox, nox and pytest's retries, against the real programs."""

import os
from pathlib import Path

import pytest

from judging import code_of, details, judged, statuses

BINARIES = Path(__file__).parents[2] / ".tools" / "python-runners" / "bin"
RUNTESTS = """\
import os, sys
from django.core.management import execute_from_command_line
os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
execute_from_command_line(["runtests.py", "test", *sys.argv[1:]])
"""
DJANGO_TESTS = """\
import unittest
from django.test import SimpleTestCase
class A(SimpleTestCase):
    def test_ok(self): ...
    def test_red(self):
        with self.subTest(): self.assertEqual(1, 2)
class B(SimpleTestCase):
    @unittest.skip("flaky")
    def test_skipped(self): ...
class C(SimpleTestCase):
    @classmethod
    def setUpClass(cls): raise KeyError("DB")
    def test_never(self): ...
"""


@pytest.fixture(autouse=True)
def tools(scratch_home, monkeypatch):
    if not (BINARIES / "tox").exists():
        pytest.skip("Django, tox and nox are not installed: see .ci/run")
    monkeypatch.setenv("PATH", str(BINARIES), prepend=os.pathsep)


@pytest.mark.parametrize("flags", ["--failfast", "--parallel 2 -k ok -k skipped"])
def test_django_behind_a_script_is_read_test_by_test(project, flags):
    project.write("runtests.py", RUNTESTS)
    project.write("tests/__init__.py", "")
    project.write("tests/settings.py", "SECRET_KEY = 'x'")
    project.write("tests/test_a.py", DJANGO_TESTS)
    outcome = judged(project, f"python runtests.py {flags}", itemise=True)
    expected = {"tests.test_a.A.test_ok": "passed", "tests.test_a.B.test_skipped": "skipped"}
    if flags == "--failfast":
        expected |= {"tests.test_a.A.test_red": "failed", "tests.test_a.C.setUpClass": "error"}
        assert details(outcome)["tests.test_a.A.test_red"] == "AssertionError: 1 != 2"
    assert statuses(outcome) == expected
    assert {case.file for case in outcome.tests.cases} == {"tests/test_a.py"}
    assert not outcome.note


TOX_INI = "[tox]\nenv_list = a, b\n[testenv]\nskip_install = true\ncommands = python -m unittest\n"
FLIPS = """\
import os, unittest
class T(unittest.TestCase):
    def test_flips(self):
        with self.subTest(): self.assertTrue(os.path.exists("seen"))
        os.makedirs("seen", exist_ok=True)
"""


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("python -m unittest || python -m unittest", "pass"),
        ("for db in a b; do DB=$db python -m unittest; done", "hidden-failure"),
    ],
)
def test_a_retry_replaces_a_failure_but_other_settings_do_not(project, script, code):
    project.write("test_a.py", FLIPS)
    project.write("ci.sh", script)
    assert code_of(project, "sh ci.sh") == code


@pytest.mark.parametrize(("reruns", "code"), [(1, "pass"), (0, "tests-failed")])
def test_a_subtest_that_passes_on_a_retry(project, reruns, code):
    source = """\
        import os
        def test_flaky(subtests):
            with subtests.test(): assert os.path.exists("seen")
            os.makedirs("seen", exist_ok=True)
    """
    project.write("test_a.py", source)
    assert code_of(project, f"pytest --reruns {reruns}") == code


def test_the_projects_own_sitecustomize_still_runs(project):
    project.write("lib/sitecustomize.py", "MINE = 1")
    project.write("ci.sh", "PYTHONPATH=$PYTHONPATH:lib python -c 'from sitecustomize import MINE'")
    assert code_of(project, "sh ci.sh") == "pass"


@pytest.mark.parametrize(("session", "code"), [("tests", "pass"), ("elsewhere", "tests-not-run")])
def test_nox(project, session, code):
    noxfile = """\
        import nox
        @nox.session(python=False)
        def tests(session): session.run("python", "-m", "unittest")
        @nox.session(python=False)
        def elsewhere(session): session.skip("no database")
    """
    project.write("noxfile.py", noxfile)
    project.write("test_a.py", FLIPS)
    project.write("seen/.keep", "")
    assert code_of(project, f"nox -s {session}") == code


@pytest.mark.parametrize(
    ("test", "code"), [("...", "pass"), ("self.skipTest(1)", "no-test-passed")]
)
def test_tox_in_parallel(project, test, code):
    project.write("tox.ini", TOX_INI)
    source = f"import unittest\nclass T(unittest.TestCase):\n    def test_a(self): {test}\n"
    project.write("test_a.py", source)
    outcome = judged(project, "tox -p", env={"VIRTUALENV_NO_SEED": "1"})
    assert (outcome.code or "pass", list(statuses(outcome))) == (code, ["test_a.T.test_a"])
