import os
import shutil
import tracemalloc

import pytest

from gptodo_proof.model.evidence import Evidence, Kind
from gptodo_proof.model.findings import Code
from gptodo_proof.model.policy import Policy
from gptodo_proof.strategies.context import RunContext
from gptodo_proof.strategies.filecheck import CHUNK_CHARACTERS
from gptodo_proof.strategies.table import judge
from gptodo_proof.system.git import Repo


def check(project, path, text, root=None, **fields):
    site = RunContext(root or project.root, Policy(), Repo.containing(project.root))
    return judge(Evidence(Kind.FILECHECK, path=str(path), text=text, **fields), site)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_any_encoding_and_line_end(project, encoding, newline):
    project.write("menu.txt", newline.join(["menu", "café", "thé"]).encode(encoding))
    outcome = check(project, "menu.txt", "café\nthé")
    assert outcome.passed and outcome.confidence < 1
    assert outcome.output == "found at menu.txt:2"
    assert check(project, "menu.txt", "cafè").code is Code.FILE_MISMATCH


def test_a_stray_byte_in_a_log_hides_no_text(project):
    project.write("run.log", b"\xff\xfd\n" + "Größe ✓\n".encode())
    assert check(project, "run.log", "Größe ✓").output == "found at run.log:2"


def test_a_big_file_is_read_in_pieces(project):
    lines = 24 * CHUNK_CHARACTERS - 3
    project.write("big.txt", b"\n" * lines + b"needle")
    tracemalloc.start()
    outcome = check(project, "big.txt", "needle")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert outcome.output == f"found at big.txt:{lines + 1}"
    assert peak < lines / 2


@pytest.mark.parametrize(
    ("path", "text", "code"),
    [
        ("src/app.py", "", Code.BAD_EVIDENCE),
        ("src/app.py", " ", Code.BAD_EVIDENCE),
        ("", "foo", Code.BAD_EVIDENCE),
        ("a\0", "foo", Code.BAD_EVIDENCE),
        ("../beside.py", "foo", Code.BAD_EVIDENCE),
        ("src/link.py", "foo", Code.BAD_EVIDENCE),
        ("link.py", "foo", Code.FILE_MISMATCH),
        ("src", "foo", Code.FILE_MISMATCH),
        ("pipe", "foo", Code.FILE_MISMATCH),
        ("lib/app.py", "foo", Code.FILE_MISMATCH),
        ("src/app.py", "Foo", Code.FILE_MISMATCH),
        pytest.param("x" * 5000, "foo", Code.FILE_MISMATCH, id="long name"),
    ],
)
def test_refusals(project, path, text, code):
    project.write("src/app.py", "def foo(): ...")
    (project.root / "src/link.py").symlink_to(project.write("../beside.py", "foo"))
    os.mkfifo(project.root / "pipe")
    outcome = check(project, path, text)
    assert outcome.code is code and outcome.reason and outcome.remedy


@pytest.mark.parametrize("with_git", [True, False])
def test_a_bare_name_is_looked_for_in_the_project(project, with_git):
    project.write(".gitignore", "node_modules/\n")
    project.write("a/utils.py", "")
    project.write("b/utils.py", "def foo(): ...")
    project.write("node_modules/utils.py", "def bar(): ...")
    if not with_git:
        shutil.rmtree(project.root / ".git")
    assert check(project, "utils.py", "foo").output == "found at b/utils.py:1"
    assert "any of the 2 files" in check(project, "utils.py", "bar").reason
    assert check(project, "utils.py", "foo", cwd="b").passed
    assert not check(project, "utils.py", "foo", cwd="a").passed
    project.write("utils.py", "")
    assert not check(project, "utils.py", "foo").passed


def test_the_snapshot_is_judged_and_not_the_checkout(project, tmp_path):
    project.write("src/app.py", "committed")
    project.commit()
    project.git("clone", "-q", ".", tmp_path / "snapshot")
    edited = project.write("src/app.py", "edited")
    for path in ("src/app.py", "app.py", edited):
        assert check(project, path, "committed", tmp_path / "snapshot").passed
        assert not check(project, path, "edited", tmp_path / "snapshot").passed
