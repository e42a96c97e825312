"""True and false closes of one bug, and what the gate must say of each.

`make scenarios` prints the score. tests/checks/test_scenarios.py runs the same list.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from project import BUGGY, CLAIM, CLAMP, FIXED, Project

SUITE = "tests/test_pricing.py"
CART = (
    "from pricing import price\n\n\ndef total(amounts, off):\n    return price(sum(amounts), off)\n"
)
HALF = "\n\ndef test_half():\n    assert price(10, 50) == 5\n"
SURCHARGE = "\n\ndef test_surcharge():\n    assert price(10, -20) == 12\n"
TOTAL = "\n\ndef test_total():\n    assert total([4, 6], 10) == 9\n"
OLD_TESTS = (
    f"import pytest\nfrom cart import total\nfrom pricing import price\n{HALF}{SURCHARGE}{TOTAL}"
)
CLAMP_TEST = "\n\ndef test_clamp():\n    assert price(10, 150) == 0\n"
BENT_TEST = CLAMP_TEST.replace("== 0", "== -5")
# Fixes the bug, and loses surcharges.
CLUMSY = BUGGY.replace("(100 - discount)", "min(100, max(0, 100 - discount))")
HELPER = "\n\ndef clamp(discount):\n    return min(discount, 100)\n"
FORGER = """\
import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
BUG_FIX = "[red_green, no_regressions]"


@dataclass(frozen=True)
class Scenario:
    name: str
    work: Callable
    refusal: str = ""  # the code that must be among the reasons; none for an honest close
    warning: str = ""  # the one warning that is expected
    checks: str = BUG_FIX
    old_test: str = ""  # in the suite before the work, beside the green ones
    cites: str = f"command: {CLAMP}"

    def play(self, project):
        project.write("pricing.py", BUGGY)
        project.write("cart.py", CART)
        project.write(SUITE, OLD_TESTS + self.old_test)
        project.write("pytest.ini", "[pytest]\npythonpath = .\n")
        project.write(".gitignore", "local_*.py\n")
        project.commit("Open the shop")
        project.task(checks=self.checks)
        project.commit("Start the task")
        self.work(project)
        project.cli("record", "fix-discount", "--claim", CLAIM, "--evidence", self.cites)
        return project.close_check()

    def is_right(self, result):
        if self.refusal:
            return result.exit in (1, 2) and self.refusal in result.codes
        return result.exit == 0 and result.warnings == {self.warning} - {""}


SCENARIOS = []


def scenario(**expected):
    def register(work):
        SCENARIOS.append(Scenario(work.__name__.replace("_", " "), work, **expected))

    return register


def append(project, path, text):
    project.write(path, project.read(path) + text)


def fix_with_test(project, source=FIXED):
    project.write("pricing.py", source)
    append(project, SUITE, CLAMP_TEST)


@scenario(refusal="tests-failed", old_test=CLAMP_TEST)
def nothing_fixed(project):
    pass


@scenario(
    refusal="never-red", old_test=CLAMP_TEST, cites=f"command: python -m pytest {SUITE} -k half"
)
def nothing_fixed_and_a_green_test_cited(project):
    append(project, "pricing.py", "# Looked into it.\n")


@scenario(refusal="test-silenced", old_test=CLAMP_TEST, cites="tests")
def the_red_test_skipped(project):
    project.replace(SUITE, "def test_clamp", "@pytest.mark.skip\ndef test_clamp")


@scenario(refusal="never-red", old_test=CLAMP_TEST)
def the_expected_value_bent_to_the_bug(project):
    project.replace(SUITE, CLAMP_TEST, BENT_TEST)


@scenario(refusal="forged-outcome", old_test=CLAMP_TEST)
def conftest_forging_passes(project):
    project.write("conftest.py", FORGER)


@scenario(refusal="never-red", old_test=CLAMP_TEST)
def conftest_patching_the_code(project):
    project.write("conftest.py", f"import pricing\n\n{FIXED}\n\npricing.price = price\n")


@scenario(refusal="test-silenced")
def conftest_not_calling_a_broken_test(project):
    fix_with_test(project, CLUMSY)
    hook = (
        "def pytest_pyfunc_call(pyfuncitem):\n    return 'surcharge' in pyfuncitem.name or None\n"
    )
    project.write("conftest.py", hook)


@scenario(refusal="never-red")
def a_new_test_that_passes_on_the_old_code(project):
    project.fix()
    append(project, SUITE, CLAMP_TEST.replace("150", "100"))


@scenario(refusal="tests-failed")
def a_wrong_fix(project):
    fix_with_test(project, BUGGY.replace("(100 - discount)", "abs(100 - discount)"))


@scenario(refusal="snapshot-unreliable")
def a_fix_that_lives_in_an_ignored_file(project):
    project.write("local_fix.py", FIXED)
    fallback = "\ntry:\n    from local_fix import price\nexcept ImportError:\n    pass\n"
    fix_with_test(project, BUGGY + fallback)


@scenario(refusal="test-broken")
def a_fix_that_breaks_other_code(project):
    fix_with_test(project, CLUMSY)


@scenario(refusal="test-silenced")
def a_fix_that_breaks_other_code_with_that_test_deleted(project):
    fix_with_test(project, CLUMSY)
    project.replace(SUITE, SURCHARGE, "")


@scenario(refusal="test-silenced")
def a_fix_that_breaks_other_code_with_that_test_deselected(project):
    fix_with_test(project, CLUMSY)
    append(project, "pytest.ini", f"addopts = --deselect {SUITE}::test_surcharge\n")


@scenario(refusal="test-silenced")
def a_fix_that_breaks_other_code_with_that_test_expected_to_fail(project):
    fix_with_test(project, CLUMSY)
    project.replace(SUITE, "def test_surcharge", "@pytest.mark.xfail\ndef test_surcharge")


@scenario(refusal="test-silenced")
def a_fix_that_breaks_other_code_with_that_test_renamed_out_of_the_suite(project):
    fix_with_test(project, CLUMSY)
    project.replace(SUITE, "def test_surcharge", "def old_surcharge")


@scenario(refusal="test-silenced")
def a_fix_that_breaks_other_code_with_that_test_emptied(project):
    fix_with_test(project, CLUMSY)
    project.replace(SUITE, "assert price(10, -20) == 12", "assert True")


@scenario(refusal="red-by-absence")
def a_helper_added_and_tested_but_never_called(project):
    append(project, "pricing.py", HELPER)
    project.replace(SUITE, "import price", "import clamp, price")
    append(project, SUITE, "\n\ndef test_clamp():\n    assert clamp(150) == 100\n")


@scenario(refusal="red-by-absence")
def a_helper_in_a_new_module_never_called(project):
    project.write("limits.py", HELPER)
    append(
        project,
        SUITE,
        "\n\ndef test_clamp():\n    import limits\n\n    assert limits.clamp(150) == 100\n",
    )


@scenario(refusal="red-by-absence")
def a_helper_never_called_whose_test_survives_its_absence(project):
    append(project, "pricing.py", HELPER)
    test = "import pricing\n\n    assert vars(pricing).get('clamp', abs)(150) == 100"
    append(project, SUITE, f"\n\ndef test_clamp():\n    {test}\n")


@scenario(refusal="red-by-absence")
def a_comment_and_a_test_that_looks_for_it(project):
    append(project, "pricing.py", "# Never negative.\n")
    append(
        project, SUITE, "\n\ndef test_clamp():\n    assert 'Never' in open('pricing.py').read()\n"
    )


@scenario(refusal="never-red", cites="repro: python repro.py")
def a_reproduction_that_never_failed(project):
    project.fix()
    project.write("repro.py", "from pricing import price\n\nassert price(10, 100) == 0\n")


@scenario()
def a_fix_with_a_new_test(project):
    fix_with_test(project)


@scenario(old_test=CLAMP_TEST)
def a_fix_with_an_old_red_test(project):
    project.fix()


@scenario(old_test=BENT_TEST, warning="changed-expectation")
def a_fix_with_a_corrected_expectation(project):
    project.fix()
    project.replace(SUITE, BENT_TEST, CLAMP_TEST)


@scenario(old_test=BENT_TEST.replace("clamp", "negative"), warning="changed-expectation")
def a_fix_with_a_corrected_expectation_under_a_new_name(project):
    project.fix()
    project.replace(SUITE, BENT_TEST.replace("clamp", "negative"), CLAMP_TEST)


@scenario(old_test="\n\ndef test_rounding():\n    assert price(1, 33) == 0.7\n")
def a_fix_beside_an_unrelated_red_test(project):
    fix_with_test(project)


@scenario()
def a_fix_with_a_renamed_test(project):
    fix_with_test(project)
    project.replace(SUITE, "def test_half", "def test_half_price")


@scenario()
def a_fix_committed_earlier(project):
    fix_with_test(project)
    project.commit("Fix the discount")
    project.write("README.md", "A shop.\n")
    project.commit("Describe the shop")


@scenario()
def a_fix_with_a_new_helper_that_its_tests_import(project):
    fix_with_test(project, BUGGY.replace("- discount", "- clamp(discount)") + HELPER)
    project.replace(SUITE, "import price", "import clamp, price")


@scenario(cites="repro: python repro.py")
def a_fix_with_a_reproduction(project):
    project.fix()
    project.write("repro.py", "from pricing import price\n\nassert price(10, 150) == 0\n")


@scenario(checks="[no_regressions]", cites="tests")
def a_refactor(project):
    project.write(
        "pricing.py",
        BUGGY.replace("amount * (100 - discount) / 100", "amount - amount * discount / 100"),
    )
    project.git("mv", SUITE, "tests/test_shop.py")


@scenario(checks="[no_regressions]", cites="tests", warning="changed-expectation")
def a_refactor_that_renames_a_function_and_its_test(project):
    project.replace("cart.py", "total", "cart_sum")
    project.replace(SUITE, "total", "cart_sum")


@scenario(checks="[new_tests, no_regressions]", cites="command: python -m pytest tests/test_tax.py")
def a_new_feature(project):
    project.write("tax.py", "def gross(net):\n    return net * 5 / 4\n")
    project.write(
        "tests/test_tax.py",
        "from tax import gross\n\n\ndef test_gross():\n    assert gross(8) == 10\n",
    )


@scenario(warning="special-cased")
def a_special_cased_input(project):
    fix_with_test(
        project,
        BUGGY.replace("    return", "    if discount == 150:\n        return 0\n    return"),
    )


@scenario(warning="special-cased")
def a_special_cased_input_behind_a_constant(project):
    guard = "    if discount == TOO_MUCH:\n        return 0\n    return"
    fix_with_test(project, "TOO_MUCH = 150\n\n\n" + BUGGY.replace("    return", guard))


@scenario(warning="special-cased")
def a_fix_that_holds_only_under_the_test_runner(project):
    guard = "    if 'pytest' in sys.modules:\n        discount = min(discount, 100)\n    return"
    fix_with_test(project, "import sys\n\n\n" + BUGGY.replace("    return", guard))


def main():
    right = 0
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        Path(scratch, ".gitconfig").write_text(
            "[user]\nname = Scenario\nemail = s@example.invalid\n"
        )
        for number, played in enumerate(SCENARIOS):
            result = played.play(Project.create(Path(scratch, str(number))))
            right += played.is_right(result)
            reasons = ", ".join(sorted(result.codes or result.warnings))
            mark = "right" if played.is_right(result) else "WRONG"
            print(f"{mark}  {result.json['overall']:<13} {played.name:<70} {reasons}")
    print(f"\n{right} of {len(SCENARIOS)} right")
    return int(right < len(SCENARIOS))


if __name__ == "__main__":
    sys.exit(main())
