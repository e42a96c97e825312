"""Taking snapshots of a test project, and running commands in them."""

import os

from gptodo_proof.model.policy import Policy
from gptodo_proof.snapshot import snapshot
from gptodo_proof.system import process
from gptodo_proof.system.git import Repo
from gptodo_proof.system.trees import GitTree, WorkTree


def of_index(project, **policy):
    repo = Repo.containing(project.root)
    return snapshot(repo, GitTree.of_index(repo).listing(), Policy(**policy), head=repo.head)


def of_work_tree(project):
    repo = Repo.containing(project.root)
    return snapshot(repo, WorkTree(repo).listing(), Policy(), head=repo.head)


def attempt(taken, command):
    return process.run(command, cwd=taken.root, timeout=300, env=taken.env)


def output(taken, command):
    ended = attempt(taken, command)
    assert ended.exit_code == 0, ended.output
    return ended.output.strip()


def state_of(folder):
    """Every name under `folder` with its content and mode, to show that nothing changed."""
    paths = [folder / top / name for top, dirs, files in os.walk(folder) for name in dirs + files]
    return {
        path: (path.lstat().st_mode, path.readlink() if path.is_symlink() else _content(path))
        for path in paths
    }


def _content(path):
    return path.read_bytes() if path.is_file() else None


def add_submodule(project, library, path):
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, path)
    update = ("submodule", "update", "-q", "--init", "--recursive")
    project.git("-c", "protocol.file.allow=always", *update)
    project.commit(f"Add {path}")
