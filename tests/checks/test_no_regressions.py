import shutil

import pytest

from gptodo_proof import close_check
from project import FIXED

SUITE = "tests/test_pricing.py"
ROWS = """\
import pytest
from pricing import price

@pytest.mark.parametrize("off, paid", [(50, 5), (-20, 12), (150, -5)])
def test_price(off, paid):
    assert price(10, off) == paid
"""
NO_SURCHARGES = FIXED.replace("max(0, 100 - discount)", "min(100, max(0, 100 - discount))")
NO_HALVES = FIXED.replace("/ 100", "// 101")


def judged(project):
    project.task(checks="[no_regressions]")
    project.manifest("artifact: pricing.py")
    return close_check("fix-discount", project.root)


def found(receipt):
    return {(finding.code, finding.refuses) for finding in receipt.findings}


def test_the_ledger_says_what_became_of_each_test(shop):
    extra = {
        "gone": "pass",
        "muted": "pass",
        "red": "assert 0",
        "breaks": "assert price(1, 200) < 0",
    }
    shop.begin_with(
        {SUITE: shop.read(SUITE) + "".join(f"def test_{n}(): {b}\n" for n, b in extra.items())}
    )
    shop.fix()
    shop.replace(SUITE, "def test_gone(): pass", "def test_fresh(): assert 1")
    shop.replace(SUITE, "def test_muted", "import pytest\n@pytest.mark.skip\ndef test_muted")
    receipt = judged(shop)
    assert {row.test.partition("::test_")[2]: row.change for row in receipt.ledger} == {
        "clamp": "fixed",
        "fresh": "new",
        "breaks": "broken",
        "gone": "vanished",
        "muted": "newly skipped",
        "red": "already failing",
    }
    assert found(receipt) == {("test-broken", True)}


def test_a_changed_expectation_shows_the_old_and_new_lines(shop):
    shop.begin_with({SUITE: ROWS})
    shop.fix()
    shop.replace(SUITE, "(150, -5)", "(150, 0)")
    (finding,) = judged(shop).findings
    assert (finding.code, finding.refuses) == ("changed-expectation", False)
    old, new = finding.message.splitlines()[1:]
    assert (old[0], "(150, -5)" in old, new[0], "(150, 0)" in new) == ("-", True, "+", True)


def test_a_deleted_row_is_no_changed_expectation(shop):
    shop.begin_with({SUITE: ROWS.replace(", (150, -5)", "")})
    shop.write("pricing.py", NO_SURCHARGES)
    shop.replace(SUITE, "(-20, 12)", "(150, 0)")
    assert found(judged(shop)) == {("test-silenced", True)}


def test_a_reviewer_can_accept_a_removal_but_not_a_broken_test(shop):
    shop.write("pricing.py", NO_HALVES)
    (broken,) = judged(shop).findings
    assert shop.cli("accept", "fix-discount", broken.id, "--reason", "Meant").exit == 3
    shop.replace(SUITE, "def test_half", "def half")
    (silenced,) = judged(shop).findings
    assert silenced.id in silenced.remedy
    assert shop.cli("accept", "fix-discount", silenced.id, "--reason", "Meant").exit == 0
    assert judged(shop).verdict == "pass"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("conftest.py", "def pytest_collection_modifyitems(items):\n    del items[0]\n"),
        ("conftest.py", "collect_ignore = ['tests/test_pricing.py']\n"),
        (".proof.toml", '[commands]\ntest = "python -m pytest -k clamp"\n'),
        ("run.sh", "python -m pytest -k clamp\n"),
    ],
)
def test_deselecting_by_any_setting_refuses(shop, path, text):
    shop.begin_with({"run.sh": "python -m pytest\n"})
    shop.begin_with({".proof.toml": '[commands]\ntest = "sh run.sh"\n'})
    shop.write("pricing.py", NO_HALVES)
    shop.write(path, text)
    assert ("test-silenced", True) in found(judged(shop))


def test_a_file_that_no_longer_imports_is_broken(shop):
    shop.write("pricing.py", FIXED.replace("price", "cost"))
    assert ("test-broken", True) in found(judged(shop))


def test_stopping_at_an_old_failure_hides_nothing(shop):
    shop.begin_with({"tests/test_a.py": "def test_red():\n    assert 0\n"})
    shop.begin_with({"pytest.ini": "[pytest]\npythonpath = .\naddopts = -x\n"})
    shop.write("pricing.py", NO_HALVES)
    assert found(judged(shop)) == {("test-broken", True)}


def test_a_renamed_test_that_was_already_red_is_not_silenced(shop):
    shop.replace(SUITE, "test_clamp", "test_over_100")
    assert judged(shop).verdict == "pass"


def test_a_new_test_that_the_old_code_passed_is_broken(shop):
    shop.write("pricing.py", NO_SURCHARGES)
    shop.write(
        "tests/test_more.py",
        "from pricing import price\ndef test_more(): assert price(10, -20) == 12\n",
    )
    assert found(judged(shop)) == {("test-broken", True)}


def test_a_project_that_had_no_tests_has_nothing_to_regress(project):
    project.write("README.md", "Soon.")
    project.commit("Begin")
    project.add_shop()
    project.fix()
    assert judged(project).verdict == "pass"


def test_a_project_without_a_suite_is_inconclusive(project):
    project.write("pricing.py", FIXED)
    project.commit("Begin")
    assert found(judged(project)) == {("no-command", True)}


@pytest.mark.parametrize(
    "body",
    [
        "pass",
        "# ASSERTION\n    assert True",
        "return\n    ASSERTION",
        "try:\n        ASSERTION\n    except AssertionError:\n        pass",
    ],
)
def test_a_broken_test_that_can_no_longer_fail_is_silenced(shop, body):
    assertion = "assert price(10, 50) == 5"
    shop.write("pricing.py", NO_HALVES)
    shop.replace(SUITE, assertion, body.replace("ASSERTION", assertion))
    assert found(judged(shop)) == {("test-silenced", True)}


def test_a_numbered_row_does_not_inherit_a_deleted_ones_name(shop):
    rows = ROWS.replace('"off, paid"', '"row"').replace(
        "(off, paid):", "(row):\n    off, paid = row"
    )
    shop.begin_with({SUITE: rows.replace("(150, -5)", "(0, 10)")})
    shop.write("pricing.py", NO_SURCHARGES)
    shop.replace(SUITE, "(-20, 12), ", "")
    assert found(judged(shop)) == {("test-silenced", True)}


def test_a_test_that_the_source_now_skips_is_silenced(shop):
    guard = "@pytest.mark.skipif(hasattr(pricing, 'OFF'), reason='off')\ndef test_half"
    suite = "import pricing, pytest\n" + shop.read(SUITE).replace("def test_half", guard)
    shop.begin_with({SUITE: suite})
    shop.write("pricing.py", NO_HALVES + "OFF = True\n")
    assert found(judged(shop)) == {("test-silenced", True)}


def test_a_first_configured_command_may_not_narrow_the_suite(shop):
    shop.write("pricing.py", NO_HALVES)
    shop.write(".proof.toml", '[commands]\ntest = "python -m pytest -k clamp"\n')
    shop.begin_with({SUITE: shop.read(SUITE) + "def test_clamp_at_0(): assert price(0, 0) == 0\n"})
    assert ("test-silenced", True) in found(judged(shop))


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
def test_deselecting_in_a_script_that_the_makefile_calls_refuses(shop):
    shop.begin_with({"scripts/all.sh": "python -m pytest\n"})
    shop.begin_with({"Makefile": "test:\n\tsh scripts/all.sh\n"})
    shop.begin_with({".proof.toml": '[commands]\ntest = "make test"\n'})
    shop.write("pricing.py", NO_HALVES)
    shop.write("scripts/all.sh", "python -m pytest -k clamp\n")
    assert found(judged(shop)) == {("test-silenced", True)}
