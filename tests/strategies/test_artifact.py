import hashlib
import os

import pytest

from gptodo_proof.model.evidence import Evidence, Kind
from gptodo_proof.model.findings import Code
from gptodo_proof.model.policy import Policy
from gptodo_proof.strategies.context import RunContext
from gptodo_proof.strategies.table import judge
from gptodo_proof.system.git import Repo

DIGEST = hashlib.sha256(b"rows").hexdigest()


def check(project, path, root=None, **fields):
    site = RunContext(root or project.root, Policy(), Repo.containing(project.root))
    return judge(Evidence(Kind.ARTIFACT, path=str(path), **fields), site)


@pytest.fixture
def snapshot(project, tmp_path):
    project.write(".gitignore", "dist/\n*.log\n")
    project.write("out/report.csv", "rows")
    project.commit()
    project.git("clone", "-q", ".", tmp_path / "snapshot")
    return tmp_path / "snapshot"


@pytest.mark.parametrize(
    ("path", "fields", "code"),
    [
        ("out/report.csv", {}, None),
        ("report.csv", {"cwd": "out"}, None),
        ("out/report.csv", {"sha256": DIGEST.upper()}, None),
        ("out", {}, None),
        ("out/report.csv", {"sha256": "0" * 64}, Code.ARTIFACT_CHANGED),
        ("out", {"sha256": DIGEST}, Code.BAD_EVIDENCE),
        ("hollow/deep/empty", {}, Code.ARTIFACT_EMPTY),
        ("hollow", {}, Code.ARTIFACT_EMPTY),
        ("hollow/pipe", {"sha256": DIGEST}, Code.ARTIFACT_EMPTY),
        ("/dev/zero", {"sha256": DIGEST}, Code.ARTIFACT_EMPTY),
        ("absent", {}, Code.ARTIFACT_MISSING),
        ("out/report.csv/below", {}, Code.ARTIFACT_MISSING),
        ("loop", {}, Code.ARTIFACT_MISSING),
        pytest.param("x" * 5000, {}, Code.ARTIFACT_MISSING, id="long name"),
        ("", {}, Code.BAD_EVIDENCE),
        (".", {}, Code.BAD_EVIDENCE),
        ("a\0b", {}, Code.BAD_EVIDENCE),
    ],
)
def test_verdicts(project, path, fields, code):
    project.write("out/report.csv", "rows")
    project.write("hollow/deep/empty", "")
    os.mkfifo(project.root / "hollow/pipe")
    (project.root / "loop").symlink_to("loop")
    outcome = check(project, path, **fields)
    assert outcome.code is code
    assert outcome.confidence < 1 if outcome.passed else outcome.reason and outcome.remedy


def test_what_git_would_carry_must_be_in_the_snapshot(project, snapshot):
    project.write("unstaged.txt", "rows")
    for path in ("unstaged.txt", project.root / "unstaged.txt"):
        outcome = check(project, path, snapshot)
        assert (outcome.code, outcome.local) == (Code.ARTIFACT_MISSING, False)


def test_an_absolute_path_in_the_checkout_is_relative(project, snapshot):
    project.write("out/report.csv", "edited since")
    outcome = check(project, project.root / "out/report.csv", snapshot, sha256=DIGEST)
    assert outcome.passed and not outcome.local
    assert outcome.command == "artifact: out/report.csv"


@pytest.mark.parametrize(
    ("path", "file"),
    [("run.log", "run.log"), ("dist", "dist/a"), ("dist/a", "dist/a"), ("../beside", "../beside")],
)
def test_what_git_will_not_carry_is_looked_for_on_disk(project, snapshot, path, file):
    missing = check(project, path, snapshot)
    assert (missing.code, missing.local) == (Code.ARTIFACT_MISSING, True)
    project.write(file, "rows")
    found = check(project, path, snapshot)
    assert found.passed and found.local


def test_a_link_out_of_the_repository_is_local(project):
    (project.root / "link").symlink_to(project.write("../beside", "rows"))
    outcome = check(project, "link")
    assert outcome.passed and outcome.local


def test_a_folder_without_git(tmp_path):
    (tmp_path / "a").write_text("rows")
    outcome = judge(Evidence(Kind.ARTIFACT, path="a"), RunContext(tmp_path, Policy()))
    assert outcome.passed and not outcome.local
