"""From `BASE..HEAD`, in any of its spellings, to commits."""

import os
import re
from dataclasses import dataclass

from gptodo_proof.model.errors import GateError
from gptodo_proof.system.git import Repo
from gptodo_proof.system.history import (
    commits_between,
    current_branch,
    default_branch,
    merge_bases,
    shallow_boundary,
)

_DEEPEN = "run git fetch --unshallow (in GitHub Actions, check out with fetch-depth: 0)"


@dataclass(frozen=True)
class Range:
    head: str
    bases: tuple[str, ...]  # the merge bases; none if the range is the whole history
    parents: dict[str, list[str]]  # of each commit in it, oldest first


def resolve_range(repo: Repo, spelling: str) -> Range:
    base_name, head_name = [*re.split(r"\.\.\.?", spelling, maxsplit=1), ""][:2]
    if not base_name:
        raise GateError(f'"{spelling}" names no base; give a range such as origin/main..HEAD')
    boundary = shallow_boundary(repo)
    head = _commit(repo, head_name or "HEAD", boundary)
    # A forge reports all zeros as the old tip of a branch that is pushed for the first time.
    is_new = re.fullmatch("0{7,64}", base_name)
    base = _default_tip(repo, head) if is_new else _commit(repo, base_name, boundary)
    bases = merge_bases(repo, base, head) if base else []
    if base and not (bases or boundary or is_new):
        raise GateError(f"{base_name} and {head_name or 'HEAD'} have no commit in common")
    parents = commits_between(repo, bases, head)
    if boundary & parents.keys():
        raise GateError(f"this clone is too shallow to hold all of {spelling}; {_DEEPEN}")
    return Range(head, tuple(bases), parents)


def _commit(repo: Repo, name: str, boundary: set[str]) -> str:
    if commit := repo.commit(name):
        return commit
    if boundary:
        raise GateError(f"{name} is not in this shallow clone; {_DEEPEN}")
    raise GateError(f"{name} names no commit here; check the spelling, or git fetch it")


def _default_tip(repo: Repo, head: str) -> str | None:
    """The tip of the default branch, unless that is the branch that was pushed."""
    branch = default_branch(repo)
    if branch is None:
        return None
    pushed = os.environ.get("GITHUB_REF_NAME") or current_branch(repo)
    tip = branch.tips[0]
    return None if tip == head and pushed in (branch.name, "") else tip
