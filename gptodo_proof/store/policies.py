"""The policy of a tree or a folder."""

import dataclasses
import os
from pathlib import Path

from gptodo_proof.formats.config import parse_policy
from gptodo_proof.model.policy import POLICY_FILE, Policy
from gptodo_proof.system.trees import GitTree, Tree


def tasks_dir_override(root: Path) -> str | None:
    """GPTODO_TASKS_DIR relative to `root`, if it is set and inside."""
    setting = os.environ.get("GPTODO_TASKS_DIR")
    folder = Path(setting).expanduser().resolve() if setting else None
    return folder.relative_to(root).as_posix() if folder and folder.is_relative_to(root) else None


def policy_of(tree: Tree) -> Policy:
    """GPTODO_TASKS_DIR can only add a folder here, so that a variable cannot hide a closure."""
    commit = tree.tip if isinstance(tree, GitTree) and tree.oid == tree.tip else None
    place = f"{commit[:10]}:{POLICY_FILE}" if commit else POLICY_FILE
    policy = parse_policy(tree.read(POLICY_FILE), place)
    extra = tasks_dir_override(tree.repo.root)
    if extra is None or extra in policy.task_dirs:
        return policy
    return dataclasses.replace(policy, task_dirs=(*policy.task_dirs, extra))


def policy_in(folder: Path) -> Policy:
    file = folder / POLICY_FILE
    return parse_policy(file.read_bytes() if file.is_file() else None)
