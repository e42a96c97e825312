"""The tasks that this conversation closed, as against those that git brought in."""

from dataclasses import dataclass

from gptodo_proof.agents.sessions import SessionStart
from gptodo_proof.gate.closures import PolicyChange, closures
from gptodo_proof.model.policy import Policy
from gptodo_proof.model.task import Task
from gptodo_proof.system.git import Repo
from gptodo_proof.system.history import (
    head_moves,
    merge_base,
    own_commits_since,
    parents_of,
    unmerged_branch_tips,
)
from gptodo_proof.system.trees import GitTree, Tree

# While one of these exists, the work tree holds that commit's changes.
_INCOMING = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD")


@dataclass(frozen=True)
class Closure:
    task: Task
    commit: str | None  # None while it is uncommitted


def own_closures(
    start: Tree, now: Tree, session_start: SessionStart, policy: Policy
) -> list[Closure]:
    repo = now.repo
    candidates = closures([start], now, PolicyChange.none(policy)).gated
    if not candidates:
        return []
    incoming = filter(None, map(repo.commit, _INCOMING))
    steps: list[tuple[str | None, list[str | None]]] = [(None, [repo.head, *incoming])]
    commits = _own_commits(repo, session_start)
    steps += [(c, [*parents_of(repo, c), *old] or [None]) for c, old in commits]
    found: dict[Task, Closure] = {}
    for commit, parents in steps:
        if len(found) == len(candidates):
            break
        after = GitTree.of_commit(repo, commit) if commit else now
        befores = [GitTree.of_commit(repo, parent) for parent in dict.fromkeys(parents)]
        closed = {task.id for task in closures(befores, after, PolicyChange.none(policy)).done}
        found = {task: Closure(task, commit) for task in candidates if task.id in closed} | found
    own = [commit for commit, _ in commits]
    return [c for c in found.values() if not _taken_from_a_branch(c.task, now, own)]


def _own_commits(repo: Repo, session_start: SessionStart) -> list[tuple[str, list[str]]]:
    """Newest first, each with what HEAD was before it. A rebase leaves the originals here."""
    history = head_moves(repo)
    if not history and repo.head:
        mine = own_commits_since(repo, session_start.commit, session_start.began)
        return [(commit, []) for commit in mine]
    lines = [move.line for move in history]
    if session_start.last_move in lines:
        count = lines.index(session_start.last_move)
    else:
        count = sum(
            not session_start.last_move or move.time >= session_start.began for move in history
        )
    return [
        (move.commit, [earlier.commit for earlier in history[index + 1 : index + 2]])
        for index, move in enumerate(history[:count])
        if move.action.startswith("commit") and not move.action.startswith("commit (cherry-pick)")
    ]


def _taken_from_a_branch(task: Task, now: Tree, own: list[str]) -> bool:
    """`merge --squash`, `cherry-pick -n` and `checkout BRANCH -- PATH` leave no other trace."""
    repo, content = now.repo, now.read(task.path)
    if repo.head is None:
        return False
    tips = unmerged_branch_tips(repo, without=own)
    versions = repo.blobs(f"{tip}:{task.path}" for tip in tips)
    forks = [
        merge_base(repo, repo.head, tip)
        for tip, version in zip(tips, versions, strict=True)
        if version == content
    ]
    return any(GitTree.of_commit(repo, fork).read(task.path) != content for fork in forks)
