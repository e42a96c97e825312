"""Node 24 with the newest mocha, vitest, Playwright, Deno, Turborepo and Nx."""

import json
import os
from pathlib import Path

import pytest

from judging import code_of, details, judged, statuses

MODULES = Path(__file__).parent.parent / "node" / "latest" / "node_modules"
OFFLINE = {
    "DO_NOT_TRACK": "1",
    "DENO_NO_UPDATE_CHECK": "1",
    "NX_DAEMON": "false",
    "NX_NO_CLOUD": "true",
    "NX_ISOLATE_PLUGINS": "false",
    "TURBO_DAEMON": "false",
    "TURBO_NO_UPDATE_NOTIFIER": "1",
    "TURBO_TELEMETRY_DISABLED": "1",
    "npm_config_update_notifier": "false",
}
NODE_TEST = 'const { it } = require("node:test");\n'

pytestmark = pytest.mark.skipif(not MODULES.exists(), reason="run `npm ci` in tests/node/latest")


@pytest.fixture(autouse=True)
def tools(scratch_home, project, monkeypatch):
    monkeypatch.setenv("PATH", str(MODULES / ".bin"), prepend=os.pathsep)
    for name, value in OFFLINE.items():
        monkeypatch.setenv(name, value)
    project.write("package.json", "{}")


@pytest.mark.parametrize(
    ("line", "source", "code"),
    [
        ("mocha", 'it("a", () => {});', "pass"),
        ("mocha", 'it.only("a", () => {}); it("b", () => {});', "tests-incomplete"),
        ("mocha --no-warnings", 'it.only("a", () => {}); it("b", () => {});', "tests-incomplete"),
        ("vitest run --globals", 'it("a", () => {});', "pass"),
        ("vitest --globals", 'it("a", () => {});', "pass"),
        ("vitest run --globals", 'it.fails("a", () => { throw Error(); });', "no-test-passed"),
        ("node --test --test-reporter=dot", NODE_TEST + 'it("a", () => {});', "pass"),
        ("node --test --test-reporter=dot", NODE_TEST + 'it.skip("a");', "no-test-passed"),
        ("deno test test/a.test.js", 'Deno.test("a", () => {});', "pass"),
        ("deno test test/a.test.js", 'Deno.test("a", () => { throw Error(); });', "command-failed"),
    ],
)
def test_runner(project, line, source, code):
    project.write("test/a.test.js", source)
    outcome = judged(project, line)
    assert (outcome.code or "pass") == code, outcome.output
    assert "did not attach" not in outcome.note


@pytest.mark.parametrize("script", ["node --test", "NODE_OPTIONS= node --test"])
def test_an_error_is_known_although_node_prints_it_after_the_summary(project, script):
    project.write("a.test.js", NODE_TEST + 'it("a", () => {}); it("b", () => absent());')
    project.write("ci.sh", script)
    outcome = judged(project, "sh ci.sh")
    assert list(details(outcome).values()) == ["", "ReferenceError: absent is not defined"]


def test_playwright(project):
    def write(tests):
        project.write("a.spec.js", f'const {{ test }} = require("@playwright/test");\n{tests}')

    (project.root / "node_modules").symlink_to(MODULES)
    write('test.skip("a", () => {});')
    assert code_of(project, "playwright test") == "no-test-passed"
    write('test.only("a", () => {}); test("b", () => {});')
    assert code_of(project, "playwright test") == "tests-incomplete"
    write('test("a", ({}, { retry }) => test.expect(retry).toBe(1)); test.skip("b", () => {});')
    outcome = judged(project, "playwright test --retries=1 --reporter=dot")
    assert outcome.passed
    assert statuses(outcome) == {"a.spec.js > a": "passed", "a.spec.js > b": "skipped"}


@pytest.fixture
def monorepo(project):
    """The test of package `a` reads a file that no cache knows to be its input."""
    root = {"name": "r", "packageManager": "npm@10.0.0", "workspaces": ["p/*"]}
    project.write("package.json", json.dumps(root))
    project.write("package-lock.json", '{"name": "r", "lockfileVersion": 3, "packages": {}}')
    project.write(".gitignore", "rate.js\n.turbo\n.nx\nnode_modules\n")
    project.write("turbo.json", '{"tasks": {"test": {}}}')
    project.write("nx.json", '{"analytics": false, "targetDefaults": {"test": {"cache": true}}}')
    project.write("p/a/package.json", '{"name": "a", "scripts": {"test": "node --test"}}')
    check = 'it("rate", () => require("assert").equal(require("../../rate.js"), 2));'
    project.write("p/a/a.test.js", NODE_TEST + check)
    project.write("rate.js", "module.exports = 2")
    return project


@pytest.mark.parametrize(
    ("line", "variable"),
    [("turbo run test", "TURBO_FORCE"), ("nx run-many -t test", "NX_SKIP_NX_CACHE")],
)
def test_a_cached_pass_is_no_run(monorepo, line, variable):
    if line.startswith("nx"):
        (monorepo.root / "node_modules").symlink_to(MODULES)
    assert monorepo.run(*line.split()).exit == 0
    assert code_of(monorepo, line) == "pass"
    monorepo.write("rate.js", "module.exports = 3")
    assert code_of(monorepo, f"env -u {variable} {line}") == "tests-not-run"
    assert statuses(judged(monorepo, line)) == {"p/a/a.test.js > rate": "failed"}


def test_output_is_read_behind_the_prefixes_of_turborepo(monorepo):
    monorepo.replace("p/a/package.json", "node --test", "NODE_OPTIONS= node --test")
    assert statuses(judged(monorepo, "turbo run test")) == {"rate": "passed"}
    assert code_of(monorepo, "env -u TURBO_FORCE turbo test --output-logs=none") == "tests-not-run"
