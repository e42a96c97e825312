import pytest

from gptodo_proof.snapshot import missing_ignored_files
from gptodo_proof.system.git import Repo
from snapshots import attempt, of_index, output

WELL_KNOWN = ["pkg/_version.py", "pkg/about.py", ".env", "pkg.egg-info/PKG-INFO"]
OTHERS = ["pkg/fix.py", "generated/api.py", "data/my table.csv", "build/out.js", "pkg/c.abi3.so"]


@pytest.fixture
def littered(project):
    project.write("pkg/__init__.py", "")
    project.write("pyproject.toml", '[tool.setuptools_scm]\nversion_file = "pkg/about.py"\n')
    rules = "_version.py about.py .env fix.py generated/ *.csv /build *.so"
    project.write(".gitignore", rules.replace(" ", "\n"))
    project.commit()
    for path in (*WELL_KNOWN, *OTHERS, "pkg/unstaged.py"):
        project.write(path, "")
    return project


def present(taken):
    return {p for p in (*WELL_KNOWN, *OTHERS, "pkg/unstaged.py") if (taken.root / p).exists()}


@pytest.mark.parametrize(
    ("patterns", "carried"),
    [
        ((), []),
        (("generated/", "*.csv"), ["generated/api.py", "data/my table.csv"]),
        (("pkg/", "!*.so"), ["pkg/fix.py"]),
    ],
)
def test_only_well_known_and_listed_ignored_files_are_carried(littered, patterns, carried):
    with of_index(littered, carry=patterns) as taken:
        assert present(taken) == {*WELL_KNOWN, *carried}
        output(taken, "echo changed > .env")
    assert littered.read(".env") == ""


@pytest.mark.parametrize(
    ("command", "needed"),
    [
        ("python -c 'import pkg.fix'", ["pkg/fix.py"]),
        ("python -c 'from pkg import c'", ["pkg/c.abi3.so"]),
        ("python -c 'import generated.api'", ["generated/"]),
        ("python -c 'open(\"data/my table.csv\")'", ["data/my table.csv"]),
        ("cat $PWD/build/out.js", ["build/out.js"]),
        ("python -c 'import pkg.unstaged'", []),
        ("python -c 'import requests_of_ours'", []),
        ("echo build failed: cannot find a fix; echo see build/out.js; false", []),
    ],
)
def test_a_failure_names_the_ignored_file_that_mends_it(littered, command, needed):
    with of_index(littered) as taken:
        failed = attempt(taken, command)
        repo = Repo.containing(littered.root)
        assert missing_ignored_files(repo, taken.root, failed.output) == needed
    with of_index(littered, carry=tuple(needed)) as taken:
        assert all((taken.root / path).exists() for path in needed)


def test_setup_runs_in_the_snapshot_after_the_files_are_carried(littered):
    with of_index(littered, setup="cp .env made") as taken:
        assert (taken.root / "made").exists()
        assert taken.doubts() == []
    assert not (littered.root / "made").exists()


def test_a_failed_setup_is_doubted(littered):
    with of_index(littered, setup="echo no compiler; exit 7") as taken:
        (doubt,) = taken.doubts()
    assert doubt.message == "the snapshot's setup command exited 7\nno compiler"
