"""Tests that load an ignored build get the build of the code that they are run on."""

import json
import shutil
import sys

import pytest

from editable import Venv

needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
needs_cc = pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler is installed")

BUGGY = "exports.price = (n) => n;\n"
FIXED = "exports.price = (n) => Math.max(n, 0);\n"
TEST = 'require("node:test")("floor", () => require("assert").equal({}.price(-5), 0));\n'
RUN = "node --test test/price.test.js"
BUILD = "mkdir -p dist && cp src/*.js dist"


def start(project, files):
    for path, text in files.items():
        project.write(path, text)
    project.commit()
    project.task(checks="[red_green]")
    project.commit()


def shell(project, line):
    ended = project.run("sh", "-c", line)
    assert ended.exit == 0, ended.text


def judged(project, command):
    project.manifest(f"command: {command}")
    return project.close_check()


def start_package(project, build=BUILD, source=BUGGY, **others):
    package = {"name": "shop", "main": "dist/index.js", "scripts": {"build": build}}
    files = {"package.json": json.dumps(package), ".gitignore": "dist\n", "src/index.js": source}
    start(project, files | others)


def fix_package(project, load='require("..")'):
    project.write("src/index.js", FIXED)
    project.write("test/price.test.js", TEST.format(load))
    shell(project, BUILD)


@needs_npm
@pytest.mark.parametrize(
    ("source", "settings", "codes"),
    [
        (BUGGY, "", set()),
        (BUGGY, '[snapshot]\ncarry = ["dist/"]\n', set()),
        (FIXED.replace("n,", "+n,"), "", {"never-red"}),
    ],
)
def test_the_declared_build_runs_on_the_old_code(project, source, settings, codes):
    start_package(project, source=source, **{".proof.toml": settings})
    fix_package(project)
    assert judged(project, RUN).codes == codes


@needs_npm
def test_a_build_that_no_probe_saw_is_found_by_the_failure(project):
    start_package(project)
    fix_package(project)
    assert judged(project, f"env -u NODE_OPTIONS {RUN}").codes == set()


@needs_npm
def test_a_stale_build_is_not_made(project, tmp_path):
    start_package(project, build=f"touch {tmp_path}/built; false")
    fix_package(project, load='require("../src")')
    assert judged(project, RUN).codes == set()
    assert not (tmp_path / "built").exists()


@needs_npm
def test_a_build_that_fails_on_all_code_shows_nothing(project):
    start_package(project, build="no-such-bundler")
    fix_package(project)
    (finding,) = judged(project, RUN).json["findings"]
    assert finding["code"] == "snapshot-unreliable"
    assert "npm run build" in finding["message"]


@needs_npm
def test_without_a_build_the_remedy_is_setup(project):
    start_package(project, build="")
    fix_package(project)
    (finding,) = judged(project, RUN).json["findings"]
    assert "[snapshot] setup" in finding["remedy"]
    assert "carry" not in finding["remedy"]
    project.write(".proof.toml", f'[snapshot]\nsetup = "{BUILD}"\n')
    assert project.close_check().codes == set()


@needs_npm
def test_a_workspace_is_built_after_those_it_depends_on(project):
    def package(name, build, **others):
        scripts = {"build": build}
        return json.dumps({"name": name, "main": "dist/index.js", "scripts": scripts, **others})

    bundle = "mkdir -p dist && cp ../core/dist/index.js dist"
    files = {
        "package.json": '{"workspaces": ["core", "till"]}',
        ".gitignore": "dist\nnode_modules\npackage-lock.json\n",
        "core/package.json": package("core", BUILD),
        "core/src/index.js": BUGGY,
        "till/package.json": package("till", bundle, dependencies={"core": "*"}),
    }
    start(project, files)
    project.write("core/src/index.js", FIXED)
    project.write("test/price.test.js", TEST.format('require("till")'))
    shell(project, "npm install --offline --no-audit && npm run build --workspaces")
    assert judged(project, RUN).codes == set()
    assert judged(project, f"env -u NODE_OPTIONS {RUN}").codes == set()


@needs_cc
@pytest.mark.parametrize("old", ["return 1;", "it does not compile"])
def test_a_program_that_a_script_starts_is_made(project, old):
    program = "int main(void) {{ {} }}\n"
    makefile = "app: app.c\n\tcc -o app app.c\n"
    start(project, {"Makefile": makefile, ".gitignore": "/app\n", "app.c": program.format(old)})
    project.write("app.c", program.format("return 0;"))
    project.write("tests/run.sh", "./app 2>/dev/null\n")
    shell(project, "make")
    assert judged(project, "sh tests/run.sh").codes == set()


EXTENSION = """\
#include <Python.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast"};
PyMODINIT_FUNC PyInit_fast(void) {
    PyObject *made = PyModule_Create(&module);
    PyModule_AddIntConstant(made, "RATE", 3);
    return made;
}
"""
SETUP = """\
from setuptools import Extension, setup
setup(name="tally", packages=["tally"], ext_modules=[Extension("tally.fast", ["tally/fast.c"])])
"""
WITH_FALLBACK = "try:\n    from .fast import RATE\nexcept ImportError:\n    RATE = 2\n"
TALLY = {
    ".gitignore": "*.so\nbuild\n*.egg-info\n",
    "tally/fast.c": EXTENSION,
    "tally/__init__.py": WITH_FALLBACK,
}
CHECK_RATE = "import tally\n\nassert tally.RATE == 2\n"


def compile_extension(project):
    project.write("../setup.py", SETUP)
    shell(project, f"{sys.executable} ../setup.py -q build_ext --inplace")


@needs_cc
@pytest.mark.parametrize("installed", [False, True])
def test_an_extension_is_compiled_from_the_old_code(project, installed):
    start(project, TALLY | {"setup.py": SETUP})
    project.replace("tally/fast.c", "3", "2")
    project.write("tests/check.py", CHECK_RATE)
    if installed:
        Venv.create(project.root / ".venv").install(project.root)
        assert judged(project, ".venv/bin/python tests/check.py").codes == set()
    else:
        compile_extension(project)
        assert judged(project, "python -m tests.check").codes == set()


@needs_cc
def test_an_extension_with_no_declared_build_is_named_although_its_fallback_passes(project):
    start(project, TALLY)
    project.replace("tally/fast.c", "3", "2")
    project.write("tests/check.py", CHECK_RATE)
    compile_extension(project)
    (finding,) = judged(project, "python -m tests.check").json["findings"]
    assert finding["code"] == "snapshot-unreliable"
    assert "tally/fast." in finding["message"]
    assert "[snapshot] setup" in finding["remedy"]


@needs_cc
def test_an_extension_whose_sources_are_the_same_is_used_as_it_is(project):
    start(project, TALLY | {"tally/__init__.py": "from .fast import RATE\n"})
    project.write("tally/__init__.py", "from . import fast\n\nRATE = fast.RATE - 1\n")
    project.write("tests/check.py", CHECK_RATE)
    compile_extension(project)
    assert judged(project, "python -m tests.check").codes == set()
