"""The work tree's listing is right when it equals what `git add -A` would stage."""

import shutil

import pytest

from gptodo_proof.system.git import Repo
from gptodo_proof.system.listing import differences, digest, list_work_tree
from gptodo_proof.system.trees import GitTree
from project import Project
from snapshots import add_submodule, state_of

ODD_NAMES = [
    "a b",
    'say "hi"',
    "two\nlines",
    "tab\there",
    "back\\slash",
    "café/日本",
    ":(x)*",
    "cr\r",
]
FORMATS = {
    "plain": [],
    "split": ["update-index", "--split-index"],
    "v4": ["update-index", "--index-version", "4"],
}


def listed(project, skip=()):
    return list_work_tree(Repo.containing(project.root), skip)


def staged(project):
    return GitTree.of_index(Repo.containing(project.root)).listing()


def assert_like_git(project, unstaged):
    before = state_of(project.root)
    listing = listed(project)
    assert state_of(project.root) == before
    assert listing.unstaged == set(unstaged)
    project.git("add", "-A")
    assert listing == staged(project)


@pytest.fixture
def filled(project):
    for name in ("a.txt", "folder/b.txt", "other/b.txt"):
        project.write(name, "one\n")
    project.commit()
    return project


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
@pytest.mark.parametrize("index_format", FORMATS)
def test_odd_names_in_every_format(tmp_path, object_format, index_format):
    project = Project(tmp_path.resolve())
    project.git("init", "-q", f"--object-format={object_format}")
    for name in ODD_NAMES:
        project.write(name, "one\n")
    (project.root / "link").symlink_to("nowhere")
    assert_like_git(project, [*ODD_NAMES, "link"])
    head = project.commit()
    if FORMATS[index_format]:
        project.git(*FORMATS[index_format])
    committed = GitTree.of_commit(Repo.containing(project.root), head).listing()
    assert listed(project) == staged(project) == committed
    for name in ODD_NAMES:
        project.write(name, "second\n")
    assert differences(listed(project), committed) == sorted(ODD_NAMES)
    assert digest(listed(project)) != digest(committed)
    assert_like_git(project, ODD_NAMES)


@pytest.mark.parametrize(
    ("change", "unstaged"),
    [
        ("touch a.txt", []),
        ("rm a.txt", ["a.txt"]),
        ("chmod +x a.txt", ["a.txt"]),
        ("git config core.filemode false; chmod +x a.txt; echo more >> a.txt", ["a.txt"]),
        ("ln -sf folder a.txt", ["a.txt"]),
        ("rm a.txt; mkdir a.txt; echo > a.txt/c", ["a.txt", "a.txt/c"]),
        ("rm -r folder; echo > folder", ["folder", "folder/b.txt"]),
        ("rm -r folder; ln -s other folder", ["folder", "folder/b.txt"]),
        ("echo > new; touch empty; git add -N new empty", ["new", "empty"]),
        ("touch empty; git add empty; touch -t 200001010000 empty", []),
        ("git rm -q --cached a.txt", ["a.txt"]),
        ("git config core.autocrlf true; printf 'two\\r\\n' > a.txt", ["a.txt"]),
        ("git config core.autocrlf true; rm a.txt; git checkout a.txt; touch a.txt", []),
        ("mkfifo pipe", []),
    ],
)
def test_changes(filled, change, unstaged):
    assert filled.run("sh", "-ec", change).exit == 0
    assert_like_git(filled, unstaged)


@pytest.mark.parametrize("flag", ["assume-unchanged", "skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook(filled, flag):
    filled.git("update-index", f"--{flag}", "a.txt")
    assert listed(filled).unstaged == set()
    filled.write("a.txt", "hidden\n")
    assert listed(filled).unstaged == {"a.txt"}
    assert listed(filled)["a.txt"].oid == filled.git("hash-object", "a.txt")


@pytest.mark.parametrize("resolution", ["true", "git checkout --theirs a.txt"])
def test_a_conflict_is_listed_as_it_is_on_disk(filled, resolution):
    for branch in ("left", "right"):
        filled.git("switch", "-q", "-c", branch, "main")
        filled.write("a.txt", f"{branch}\n")
        filled.commit()
    assert filled.run("git", "merge", "left").exit == 1
    filled.run("sh", "-c", resolution)
    assert_like_git(filled, ["a.txt"])


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_files_outside_a_sparse_checkout_are_not_deleted(filled, index):
    whole = listed(filled)
    filled.git("sparse-checkout", "set", "--cone", index, "folder")
    assert not (filled.root / "other").exists()
    assert listed(filled) == staged(filled) == whole


def test_ignored_files_and_leftovers_are_left_out(filled):
    filled.write(".gitignore", "*.log\n")
    for name in ("a.log", ".coverage", "folder/__pycache__/b.pyc", "node_modules/x/index.js"):
        filled.write(name, "")
    assert listed(filled).untracked == {".gitignore"}


@pytest.mark.parametrize("ignored", ["", "state/\n"])
def test_skipped_globs(filled, ignored):
    filled.write(".git/info/exclude", ignored)
    filled.write("state/deep/1.json", "{}")
    assert set(listed(filled, ["state/**/*.json", "other/**"])) == {"a.txt", "folder/b.txt"}


def test_a_hooks_index_is_followed(filled, monkeypatch):
    shutil.copy(filled.root / ".git/index", filled.root / ".git/next-index")
    filled.write("a.txt", "changed\n")
    filled.git("add", "a.txt", env={"GIT_INDEX_FILE": ".git/next-index"})
    assert listed(filled).unstaged == {"a.txt"}
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/next-index")
    assert listed(filled).unstaged == set()
    assert staged(filled) == listed(filled)


def test_submodules(filled, tmp_path, monkeypatch):
    inner, library = (Project.create(tmp_path / name) for name in ("inner", "library"))
    inner.write("deep.txt", "one\n")
    inner.commit()
    add_submodule(library, inner, "inner")
    add_submodule(filled, library, "library")
    monkeypatch.setenv("GIT_INDEX_FILE", str(filled.root / ".git/index"))
    filled.write("library/leftover.log", "")
    filled.write("library/inner/deep.txt", "one\n")
    assert listed(filled) == staged(filled)

    seen = set()
    for content in ("two\n", "three\n"):
        filled.write("library/inner/deep.txt", content)
        assert listed(filled).unstaged == {"library"}
        seen.add(listed(filled)["library"])
    assert len(seen) == 2

    shutil.rmtree(filled.root / "library")
    (filled.root / "library").mkdir()
    assert listed(filled) == staged(filled)
