"""Where the tasks are: by the policy, by links, and by the trackers' environment variables."""

import dataclasses
import os
from collections.abc import Iterable
from pathlib import Path

from gptodo_proof.model.policy import Policy
from gptodo_proof.store.config import declared_policy
from gptodo_proof.system.trees import Tree
from gptodo_proof.trackers.table import TRACKERS

_FOLDER_VARIABLES = [tracker.FOLDER_VARIABLE for tracker in TRACKERS]
_ROOT_VARIABLES = [tracker.ROOT_VARIABLE for tracker in TRACKERS]


def policy_of(tree: Tree) -> Policy:
    """Links and variables can only add task folders here, so that neither can hide a closure."""
    policy = declared_policy(tree)
    root = tree.repo.root
    folders = list(policy.task_dirs)
    folders += [real_folder(root, folder) for folder in policy.task_dirs]
    override = tasks_dir_override(root)
    if override:
        folders.append(override)
    return dataclasses.replace(policy, task_dirs=tuple(dict.fromkeys(folders)))


def named_workspace() -> str | None:
    """The folder that a tracker's variables tell it to work in."""
    return _first_setting([*_FOLDER_VARIABLES, *_ROOT_VARIABLES])


def tasks_dir_override(root: Path) -> str | None:
    """The tasks folder that a tracker's variable names, relative to `root`, if it is inside."""
    setting = _first_setting(_FOLDER_VARIABLES)
    if setting is None:
        return None
    folder = Path(setting).expanduser().resolve()
    return folder.relative_to(root).as_posix() if folder.is_relative_to(root) else None


def real_folder(root: Path, folder: str) -> str:
    """The name under which git knows a folder that is a link within the repository."""
    real = Path(os.path.realpath(root / folder))
    return real.relative_to(root).as_posix() if real.is_relative_to(root) else folder


def _first_setting(variables: Iterable[str]) -> str | None:
    return next((os.environ[name] for name in variables if os.environ.get(name)), None)
