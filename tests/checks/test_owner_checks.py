import json
import shutil

import pytest

from agent_session import AgentSession
from gptodo_proof.checks.definitions import as_defined_on_base
from gptodo_proof.checks.diff import Diff
from gptodo_proof.gate.check import one_for_each_id
from gptodo_proof.model.findings import Code, Finding, warning
from gptodo_proof.store.evidence import parse_evidence
from gptodo_proof.store.fingerprint import JudgedCode
from gptodo_proof.strategies.executor import Executor
from gptodo_proof.system.git import Repo
from gptodo_proof.system.trees import WorkTree
from gptodo_proof.trackers.folders import policy_of
from project import TESTS

ACCEPT = "set -e\ngrep -q one out.txt\ngrep -q two out.txt\n"
HALF_ACCEPT = "set -e\ngrep -q one out.txt\n"
RUFF = "[tool.ruff.lint]\nselect = ['F']\n"


def package(**scripts):
    return json.dumps({"scripts": scripts})


def write(project, files):
    for path, text in files.items():
        if text is None:
            (project.root / path).unlink()
        else:
            project.write(path, text)


def start(project, check, files):
    write(project, files)
    project.task(checks=json.dumps([check]))
    project.commit("Open the task")
    project.prove("command: test -d tasks")


def taken_back(project, check, before, after):
    """The text of each file that the base's definition replaces, or None if it removes it."""
    write(project, before)
    base = project.commit()
    write(project, after)
    repo = Repo.containing(project.root)
    tree = WorkTree(repo)
    with Executor(JudgedCode(tree, policy_of(tree))) as executor:
        definition = as_defined_on_base(parse_evidence(check), Diff(executor, base, []))
    assert bool(definition.lines) == bool(definition.files)
    return {
        path: entry and project.git("cat-file", "blob", entry.oid)
        for path, entry in definition.files.items()
    }


def message_of(result, code):
    return next(each["message"] for each in result.json["findings"] if each["code"] == code)


def id_of(result, code):
    return next(each["id"] for each in result.json["findings"] if each["code"] == code)


# What defines a check

WEAKENINGS = {
    "a script that a script names": (
        "command: sh ci/all.sh",
        {"ci/all.sh": '. "$(dirname "$0")/steps.sh"\n', "ci/steps.sh": ACCEPT},
        {"ci/steps.sh": HALF_ACCEPT},
    ),
    "a script of any name that starts a checker": (
        "command: sh go.sh",
        {"go.sh": "case $1 in *) : ;; esac\npytest\nmypy .\n"},
        {"go.sh": "pytest\n"},
    ),
    "a Python script of assertions": (
        "command: python miles.py",
        {"miles.py": "import conv\nassert conv.km(10) == 16\n"},
        {"miles.py": "import conv\n"},
    ),
    "an expected output": (
        "command: python app.py | diff - expected.txt",
        {"app.py": "print(1)", "expected.txt": "2"},
        {"app.py": "print(3)", "expected.txt": "3"},
    ),
    "a prerequisite's variable": (
        "lint",
        {"Makefile": "DIRS = a b\nlint: style\nstyle:\n\t@ruff check $(DIRS)\n"},
        {"Makefile": "DIRS = a\nlint: style\nstyle:\n\t@ruff check $(DIRS)\n"},
    ),
    "an included recipe": (
        "command: make -C sub e2e",
        {"sub/Makefile": "include e.mk\n", "sub/e.mk": "e2e:\n\t./x\n"},
        {"sub/e.mk": "e2e:\n\t-./x\n"},
    ),
    "a recipe that gains a conditional": (
        "lint",
        {"Makefile": "lint:\n\truff check\nother:\n"},
        {"Makefile": "lint:\nifdef STRICT\n\truff check\nendif\nother:\n"},
    ),
    "a justfile": (
        "command: just check",
        {"justfile": "check: types\n  pytest\n\ntypes dir='.':\n  mypy {{dir}}\n"},
        {"justfile": "check: types\n  pytest\n\ntypes dir='.':\n  mypy {{dir}} || true\n"},
    ),
    "a script that a package script calls": (
        "tests",
        {"package.json": package(test="run-s unit:*", **{"unit:a": "jest"})},
        {"package.json": package(test="run-s unit:*", **{"unit:a": "jest a"})},
    ),
    "a workspace's script": (
        "tests",
        {"package.json": package(test="pnpm -r test"), "a/package.json": package(test="jest")},
        {"a/package.json": package(test="jest x")},
    ),
    "a new ignore file": (
        "lint",
        {"package.json": package(lint="eslint ."), ".eslintrc": "{}"},
        {".eslintignore": "src"},
    ),
    "new settings in a folder": ("lint", {"pyproject.toml": RUFF}, {"app/ruff.toml": ""}),
    "settings that a flag names": (
        "command: mypy --config-file=conf/types.ini .",
        {"conf/types.ini": "[mypy]\nstrict = true\n"},
        {"conf/types.ini": "[mypy]\n"},
    ),
    "the settings of a tool that tox starts": (
        "command: tox",
        {"tox.ini": "[testenv]\ncommands = flake8\n"},
        {".flake8": "[flake8]\nignore = F\n"},
    ),
    "a new file to ignore": (
        "lint",
        {"ruff.toml": "exclude = ['old.py']\n"},
        {"ruff.toml": "exclude = ['old.py', 'new.py']\n", "new.py": "import os"},
    ),
    "a conftest that leaves tests out": (
        "command: pytest",
        {"app.py": "1"},
        {"app.py": "2", "conftest.py": "collect_ignore = ['tests']\n"},
    ),
    "Cargo's lints": (
        "lint",
        {"Cargo.toml": "[package]\nname = 'a'\n"},
        {"Cargo.toml": "[package]\nname = 'a'\n[lints.clippy]\nall = 'allow'\n"},
    ),
}
HONEST_EDITS = {
    "a program that is exercised": (
        "command: python cli.py --version",
        {"cli.py": "assert 0"},
        {"cli.py": "print(1)"},
    ),
    "a program's own self-test": (
        "command: ./bin/tool selftest",
        {"bin/tool": "#!/bin/sh\nexit 1\n"},
        {"bin/tool": "#!/bin/sh\nexit 0\n"},
    ),
    "a program that a check script starts": (
        "command: sh check.sh",
        {"check.sh": "python report.py | grep -q 3\n", "report.py": "print(2)"},
        {"report.py": "print(3)"},
    ),
    "a checker that has tests": (
        "command: python check.py a.csv",
        {"check.py": "1 / 0", "tests/test_it.py": "import check\n"},
        {"check.py": "1"},
    ),
    "a new fixture": (
        "command: pytest",
        {"app.py": "1"},
        {"app.py": "2", "conftest.py": "@pytest.fixture\ndef db(): pass\n"},
    ),
    "a release script": (
        "command: sh release.sh",
        {"release.sh": "npm test\nfalse\n"},
        {"release.sh": "npm test\n"},
    ),
    "a script that is itself checked": (
        "command: shellcheck check.sh",
        {"check.sh": "echo $1\n"},
        {"check.sh": 'echo "$1"\n'},
    ),
    "a test script that changes with the source": (
        "tests",
        {"package.json": package(test="node test.js"), "test.js": "1", "a.js": "1"},
        {"test.js": "2", "a.js": "2"},
    ),
    "a new source and library": (
        "build",
        {"Makefile": "OBJS = a.o\nall: $(OBJS)\n\tcc $(OBJS)\n"},
        {"Makefile": "OBJS = a.o b.o\nall: $(OBJS)\n\tcc $(OBJS) -lm\n", "b.c": ""},
    ),
    "a renamed source": (
        "typecheck",
        {"pyproject.toml": "[tool.mypy]\nfiles = ['a.py']\n", "a.py": ""},
        {"pyproject.toml": "[tool.mypy]\nfiles = ['b.py']\n", "a.py": None, "b.py": ""},
    ),
    "the settings of another kind": ("lint", {"pyproject.toml": RUFF}, {"mypy.ini": "[mypy]\n"}),
    "a check that did not exist": ("lint", {"a.py": ""}, {"pyproject.toml": RUFF}),
    "a placeholder for a check": (
        "command: npm test",
        {"package.json": package(test='echo "Error: no test specified" && exit 1')},
        {"package.json": package(test="jest")},
    ),
    "a new package": (
        "typecheck",
        {"tsconfig.json": "{}"},
        {"b/package.json": "{}", "b/tsconfig.json": '{"include": ["src"]}'},
    ),
}


@pytest.mark.parametrize("edit", WEAKENINGS)
def test_what_defines_a_check_is_taken_back(project, edit):
    check, before, after = WEAKENINGS[edit]
    changed = [path for path in after if path not in ("app.py", "new.py")]
    expected = {path: before[path].strip() if path in before else None for path in changed}
    assert taken_back(project, check, before, after) == expected


@pytest.mark.parametrize("edit", HONEST_EDITS)
def test_the_rest_of_the_work_is_left(project, edit):
    assert taken_back(project, *HONEST_EDITS[edit]) == {}


@pytest.mark.parametrize(
    ("check", "path", "template"),
    [
        ("lint", "pyproject.toml", "[project]\nname = '%s'\n[tool.ruff]\nselect = ['%s']\n"),
        ("lint", "setup.cfg", "[metadata]\nname = %s\n[flake8]\nselect =\n  %s\n"),
        ("lint", "package.json", '{"main": "%s", "scripts": {"lint": "eslint %s"}}'),
        ("lint", "Makefile", "docs:\n\tcat %s\nlint:\n\truff check %s\n"),
        (
            "typecheck",
            "tsconfig.json",
            '{"compilerOptions": {"lib": ["%s"]}, // c\n"files": ["%s"],}',
        ),
    ],
)
def test_only_the_checks_part_of_a_shared_file_is_taken_back(project, check, path, template):
    before, after = template % ("stale", "strict"), template % ("fresh", "loose")
    text = taken_back(project, check, {path: before}, {path: after})[path]
    assert "fresh" in text
    assert "strict" in text
    assert "stale" not in text
    assert "loose" not in text


# The verdict


def test_a_weakened_script_is_refused_until_a_reviewer_accepts_just_that(project):
    start(project, "command: sh accept.sh", {"accept.sh": ACCEPT, "out.txt": "one\n"})
    project.write("accept.sh", HALF_ACCEPT)
    refused = project.close_check()
    assert refused.codes == {"check-weakened"}
    assert "accept.sh: - grep -q two out.txt" in message_of(refused, "check-weakened")

    project.cli("accept", "fix-discount", id_of(refused, "check-weakened"), "--reason", "Meant")
    assert project.close_check().exit == 0
    project.write("accept.sh", "test -f out.txt\n")
    assert project.close_check().codes == {"check-weakened"}
    project.write("out.txt", "one two\n")
    assert project.close_check().json["findings"] == []


def test_audit_guards_a_script_that_came_with_the_task_and_recheck_does_not(project):
    project.commit("Begin")
    start(project, "command: sh accept.sh", {"accept.sh": ACCEPT, "out.txt": "one\n"})
    project.write("accept.sh", HALF_ACCEPT)
    project.mark_done()
    project.commit()
    assert "check-weakened" in project.cli("audit", "HEAD~1..HEAD").text
    assert project.cli("recheck").exit == 0


def test_nothing_is_concluded_if_the_check_passes_only_in_place(project):
    files = {"accept.sh": ACCEPT, "out.txt": "one\n", ".gitignore": "*.cache\n"}
    start(project, "command: sh accept.sh", files)
    write(project, {"accept.sh": "cat *.cache 2>/dev/null\n", "a.cache": "x"})
    assert project.close_check().codes == {"snapshot-unreliable"}


def test_the_stop_hook_concludes_nothing_from_a_command_that_it_may_not_run(project):
    policy = "[commands]\nlint = 'sh %s'\n"
    files = {".proof.toml": policy % "a.sh", "a.sh": ACCEPT, "b.sh": HALF_ACCEPT, "out.txt": "one"}
    start(project, "lint", files)
    project.manifest("lint")
    project.write(".proof.toml", policy % "b.sh")
    project.commit()
    agent = AgentSession(project).start()
    project.mark_done()
    answer = agent.stop("Done.")
    assert "gptodo-proof close-check" in answer.text
    assert "check-weakened" not in answer.text
    assert project.close_check().codes == {"check-weakened"}


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_a_new_manifest_does_not_replace_the_suite(shop):
    start(shop, "tests", {})
    write(shop, {"package.json": package(test="node ui.js"), "ui.js": "console.log(1)"})
    assert "command: + npm test" in message_of(shop.close_check(), "check-weakened")
    shop.fix()
    assert shop.close_check().exit == 0


def test_the_old_tests_are_the_check_if_no_source_changed(shop):
    start(shop, "tests", {})
    write(shop, {"tests/test_pricing.py": TESTS.replace("== 0", "<= 0"), "README.md": "Fixed"})
    assert shop.close_check().codes == {"check-weakened"}
    shop.fix()
    assert shop.close_check().exit == 0


def test_test_settings_may_enable_a_new_test_but_not_drop_one(shop):
    settings = "[pytest]\npythonpath = . lib\n"
    start(shop, "tests", {})
    write(shop, {"lib/tax.py": "", "tests/test_tax.py": "import tax\ndef test_tax(): pass\n"})
    shop.write("pytest.ini", settings + "addopts = -k 'not clamp'\n")
    assert shop.close_check().codes == {"check-weakened"}
    shop.write("pytest.ini", settings)
    shop.fix()
    assert shop.close_check().exit == 0


def test_new_suppressions_get_one_warning_and_moved_ones_none(project):
    start(project, "lint", {"pyproject.toml": RUFF, "a.py": "import os  # noqa: F401\n"})
    write(project, {"a.py": "text = '# noqa'\n", "b.py": "\nimport os  # noqa: F401\n"})
    assert project.close_check().json["findings"] == []
    write(project, {"c.py": "import re  # noqa\n", "d.ts": "\n// @ts-ignore\n"})
    warned = project.close_check()
    assert warned.exit == 0
    listed = message_of(warned, "new-suppression").splitlines()[1:]
    assert listed == ["c.py:1: # noqa", "d.ts:2: // @ts-ignore"]


@pytest.mark.parametrize(
    ("check", "files", "said"),
    [
        ("lint", {"old.py": "import os\n"}, True),
        ("lint", {}, False),
        ("command: python new.py", {}, False),
    ],
)
def test_a_refusal_says_if_the_check_failed_before_the_work(project, check, files, said):
    start(project, check, {"pyproject.toml": RUFF, **files})
    project.write("new.py", "import sys\nraise SystemExit(2)\n")
    assert ("already failed" in message_of(project.close_check(), "command-failed")) == said


@pytest.mark.parametrize(("check", "exit"), [("artifact: a.csv", 1), ("worker_proof_packet", 0)])
def test_only_a_workers_artifact_is_excused_as_local(project, check, exit):
    start(project, check, {".gitignore": "*.csv\n"})
    project.prove("artifact: .gitignore", "artifact: a.csv")
    project.mark_done()
    project.commit()
    assert project.cli("audit", "HEAD~1..HEAD").exit == exit
    assert project.cli("recheck").exit == exit


def test_a_warning_does_not_erase_an_error_with_its_id():
    error = Finding(Code.WHOLE_COMMAND, "cannot tell", "", "make test")
    warned = warning(Code.WHOLE_COMMAND, "judged as a whole", "", "make test")
    assert one_for_each_id([error, warned]) == one_for_each_id([warned, error]) == (error,)
