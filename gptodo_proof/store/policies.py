"""The policy of a tree or a folder."""

import dataclasses
import os
from pathlib import Path

from gptodo_proof.formats.config import parse_policy
from gptodo_proof.model.policy import POLICY_FILE, Policy
from gptodo_proof.store.vetted import is_vetted, note_vetted
from gptodo_proof.system.trees import GitTree, Tree


def tasks_dir_override(root: Path) -> str | None:
    """GPTODO_TASKS_DIR relative to `root`, if it is set and inside."""
    setting = os.environ.get("GPTODO_TASKS_DIR")
    folder = Path(setting).expanduser().resolve() if setting else None
    return folder.relative_to(root).as_posix() if folder and folder.is_relative_to(root) else None


def real_folder(root: Path, folder: str) -> str:
    """The name under which git knows a folder that is a link within the repository."""
    real = Path(os.path.realpath(root / folder))
    return real.relative_to(root).as_posix() if real.is_relative_to(root) else folder


def policy_of(tree: Tree) -> Policy:
    """GPTODO_TASKS_DIR and links can only add folders here, so that neither can hide a closure."""
    commit = tree.tip if isinstance(tree, GitTree) and tree.oid == tree.tip else None
    place = f"{commit[:10]}:{POLICY_FILE}" if commit else POLICY_FILE
    data = tree.read(POLICY_FILE) or b""
    is_new = bool(data) and not is_vetted(tree.repo, "config", data)
    policy = parse_policy(data, place, validate=is_new)
    if is_new and not tree.read_only:
        note_vetted(tree.repo, "config", data)
    root, named = tree.repo.root, policy.task_dirs
    folders = (*named, *(real_folder(root, folder) for folder in named), tasks_dir_override(root))
    return dataclasses.replace(policy, task_dirs=tuple(dict.fromkeys(filter(None, folders))))


def policy_in(folder: Path) -> Policy:
    file = folder / POLICY_FILE
    return parse_policy(file.read_bytes() if file.is_file() else None)
