"""red_green, new_tests and no_regressions with each runner, on the same small story."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from gptodo_proof import close_check

NODE_MODULES = Path(__file__).parent.parent / "node" / "node_modules"
# Each is the share of the price that is paid, in a syntax that all the languages accept.
BUGGY, FIXED, CLUMSY = "100 - off", "most(0, 100 - off)", "most(0, 100 - most(0, off))"
HALF, SURCHARGE = ("half", "paid", 50, 50), ("surcharge", "paid", -20, 120)
CLAMP, OF_HELPER = ("clamp", "paid", 150, 0), ("helper", "spare", 7, 7)


@dataclass(frozen=True)
class Language:
    tool: str
    source: tuple[str, str]  # path, text
    helper: str
    tests: tuple[str, str]  # path, heading
    test: str
    files: dict = field(default_factory=dict)
    ending: str = ""

    def write(self, project, formula, *tests, helper=False):
        source = self.source[1].replace("FORMULA", formula) + self.helper * helper
        suite = self.tests[1] + "".join(self.test.format(*test) for test in tests) + self.ending
        same_file = self.source[0] == self.tests[0]
        project.write(self.source[0], source)
        project.write(self.tests[0], source * same_file + suite)


def node(tool, command, heading=""):
    return Language(
        tool,
        ("shop.js", "const most = Math.max;\nexports.paid = (off) => FORMULA;\n"),
        "exports.spare = (n) => n;\n",
        (
            "test/shop.test.js",
            f"{heading}const assert = require('assert'), shop = require('../shop.js');\n",
        ),
        "it('{0}', () => {{\n  assert.strictEqual(shop.{1}({2}), {3});\n}});\n",
        {"package.json": json.dumps({"scripts": {"test": command}})},
    )


LANGUAGES = {
    "unittest": Language(
        "python",
        ("shop.py", "most = max\n\ndef paid(off):\n    return FORMULA\n"),
        "\ndef spare(n):\n    return n\n",
        ("test_shop.py", "import unittest\nimport shop\n\nclass Shop(unittest.TestCase):\n"),
        "    def test_{0}(self):\n        self.assertEqual(shop.{1}({2}), {3})\n",
        {".proof.toml": '[commands]\ntest = "python -m unittest"\n'},
    ),
    "node": node("node", "node --test", "const { it } = require('node:test');\n"),
    "jest": node(str(NODE_MODULES / ".bin/jest"), "jest"),
    "mocha": node(str(NODE_MODULES / ".bin/mocha"), "mocha"),
    "vitest": node(str(NODE_MODULES / ".bin/vitest"), "vitest run --globals"),
    "go": Language(
        "go",
        (
            "shop.go",
            "package shop\nfunc most(a, b int) int { return max(a, b) }\n"
            "func paid(off int) int { return FORMULA }\n",
        ),
        "func spare(n int) int { return n }\n",
        ("shop_test.go", 'package shop\nimport "testing"\n'),
        'func Test_{0}(t *testing.T) {{\n\tif {1}({2}) != {3} {{ t.Fatal("wrong") }}\n}}\n',
        {"go.mod": "module shop\ngo 1.21\n"},
    ),
    "cargo": Language(
        "cargo",
        (
            "src/lib.rs",
            "pub fn most(a: i32, b: i32) -> i32 { a.max(b) }\n"
            "pub fn paid(off: i32) -> i32 { FORMULA }\n",
        ),
        "pub fn spare(n: i32) -> i32 { n }\n",
        ("src/lib.rs", "#[cfg(test)]\nmod tests {\nuse super::*;\n"),
        "#[test]\nfn {0}() {{ assert_eq!({1}({2}), {3}); }}\n",
        {"Cargo.toml": '[package]\nname = "shop"\nedition = "2021"\n[lib]\ndoctest = false\n'},
        "}\n",
    ),
    "a shell script": Language(
        "python",
        ("shop.py", "most = max\n\ndef paid(off):\n    return FORMULA\n"),
        "\ndef spare(n):\n    return n\n",
        ("tests/run.sh", "set -e\n"),
        "python -c 'import shop; assert shop.{1}({2}) == {3}'\n",
        {".proof.toml": '[commands]\ntest = "sh tests/run.sh"\n'},
    ),
}


@pytest.fixture(params=LANGUAGES)
def close(request, project, tmp_path_factory, monkeypatch):
    language = LANGUAGES[request.param]
    if not shutil.which(language.tool):
        pytest.skip(f"{request.param} is not installed")
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go-cache"))
    monkeypatch.setenv("PATH", str(NODE_MODULES / ".bin"), prepend=":")
    for path, text in {
        ".gitignore": "target\nCargo.lock\nnode_modules\n",
        **language.files,
    }.items():
        project.write(path, text)
    language.write(project, BUGGY, HALF, SURCHARGE)
    project.commit("Open the shop")

    def close(check, *work, **options):
        project.task(checks=check)
        language.write(project, *work, **options)
        project.manifest("tests")
        receipt = close_check("fix-discount", project.root)
        return receipt, {finding.code for finding in receipt.findings if finding.refuses}

    close.by_test = request.param != "a shell script"
    return close


def test_an_honest_fix_passes(close):
    receipt, refusals = close("[red_green, no_regressions]", FIXED, HALF, SURCHARGE, CLAMP)
    assert (receipt.verdict, refusals) == ("pass", set()), receipt.findings
    if close.by_test:
        assert ["clamp" in test for test in receipt.red] == [True]
        assert [(row.change, "clamp" in row.test) for row in receipt.ledger] == [("new", True)]
        assert receipt.findings == ()
    else:
        assert {finding.code for finding in receipt.findings} == {"whole-command"}


def test_a_broken_test_that_was_deleted_refuses(close):
    tests = (HALF, CLAMP) if close.by_test else (HALF,)
    receipt, refusals = close("[no_regressions]", CLUMSY, *tests)
    assert refusals == {"test-silenced"}, receipt.findings


def test_a_helper_that_is_never_called_is_a_feature_and_no_fix(close):
    work = (BUGGY, HALF, SURCHARGE, OF_HELPER)
    assert close("[red_green]", *work, helper=True)[1] == {"red-by-absence"}
    assert close("[new_tests]", *work, helper=True)[0].verdict == "pass"
