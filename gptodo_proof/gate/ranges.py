"""From `BASE..HEAD`, in any of its spellings, to commits."""

import os
import re
from dataclasses import dataclass

from gptodo_proof.model.errors import GateError
from gptodo_proof.system.git import Repo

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
    boundary = _shallow_boundary(repo)
    head = _commit(repo, head_name or "HEAD", boundary)
    # A forge reports all zeros as the old tip of a branch that is pushed for the first time.
    is_new = re.fullmatch("0{7,64}", base_name)
    base = _default_branch(repo, head) if is_new else _commit(repo, base_name, boundary)
    bases = repo.text("merge-base", "--all", base, head, ok=(0, 1)).split() if base else []
    if base and not (bases or boundary or is_new):
        raise GateError(f"{base_name} and {head_name or 'HEAD'} have no commit in common")
    walk = ("rev-list", "--topo-order", "--reverse", "--parents", head, "--not", *bases, "--")
    rows = (row.split() for row in repo.text(*walk).splitlines())
    parents = {commit: its_parents for commit, *its_parents in rows}
    if boundary & parents.keys():
        raise GateError(f"this clone is too shallow to hold all of {spelling}; {_DEEPEN}")
    return Range(head, tuple(bases), parents)


def _shallow_boundary(repo: Repo) -> set[str]:
    """The commits whose parents were not fetched. Git also lists a root commit that it reached."""
    file = repo.common_dir / "shallow"
    listed = file.read_text().split() if file.exists() else []
    return {c for c in listed if "\nparent " in repo.text("cat-file", "commit", c).split("\n\n")[0]}


def _commit(repo: Repo, name: str, boundary: set[str]) -> str:
    if commit := repo.commit(name):
        return commit
    if boundary:
        raise GateError(f"{name} is not in this shallow clone; {_DEEPEN}")
    raise GateError(f"{name} names no commit here; check the spelling, or git fetch it")


def _default_branch(repo: Repo, head: str) -> str | None:
    """Its tip, unless it is the branch that was pushed."""
    named = repo.text("symbolic-ref", "-q", "--short", "refs/remotes/origin/HEAD", ok=(0, 1))
    pushed = os.environ.get("GITHUB_REF_NAME") or repo.text("branch", "--show-current")
    for name in filter(None, (named.removeprefix("origin/"), "main", "master", "trunk")):
        tip = repo.commit(f"refs/remotes/origin/{name}") or repo.commit(f"refs/heads/{name}")
        if tip:
            return None if tip == head and pushed in (name, "") else tip
    return None
