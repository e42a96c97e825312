"""The tasks that this conversation closed, and not those that came with a pull or a merge."""

from dataclasses import dataclass

from gptodo_proof.agents.sessions import SessionStart
from gptodo_proof.gate.closures import PolicyChange, closures
from gptodo_proof.model.policy import Policy
from gptodo_proof.model.task import Task
from gptodo_proof.system.git import Repo
from gptodo_proof.system.history import (
    HeadMove,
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
class OwnClosure:
    task: Task
    commit: str | None  # None while it is uncommitted


@dataclass(frozen=True)
class _OwnCommit:
    id: str
    previous_head: str | None = None  # not a parent, if the commit was an amend


def own_closures(
    start_tree: Tree, now: Tree, start: SessionStart, policy: Policy
) -> list[OwnClosure]:
    done_since = closures([start_tree], now, PolicyChange.none(policy)).gated
    if not done_since:
        return []
    commits = _own_commits(now.repo, start)
    own_ids = [commit.id for commit in commits]
    found = _newest_closures(done_since, now, commits, policy)
    return [closure for closure in found if not _taken_from_a_branch(closure.task, now, own_ids)]


def _newest_closures(
    tasks: list[Task], now: Tree, commits: list[_OwnCommit], policy: Policy
) -> list[OwnClosure]:
    """Where each task was last closed: in the work tree, or by one of `commits`."""
    repo = now.repo
    incoming = filter(None, map(repo.commit, _INCOMING))
    uncommitted = _closed_in(now, [repo.head, *incoming], policy)
    found = {task: OwnClosure(task, None) for task in tasks if task.id in uncommitted}
    for commit in commits:
        if len(found) == len(tasks):
            break
        closed = _closed_by(commit, repo, policy)
        older = {task: OwnClosure(task, commit.id) for task in tasks if task.id in closed}
        found = older | found
    return list(found.values())


def _closed_by(commit: _OwnCommit, repo: Repo, policy: Policy) -> set[str]:
    before: list[str | None] = [*parents_of(repo, commit.id)]
    if commit.previous_head:
        before.append(commit.previous_head)
    return _closed_in(GitTree.of_commit(repo, commit.id), before or [None], policy)


def _closed_in(tree: Tree, before: list[str | None], policy: Policy) -> set[str]:
    """The ids of the tasks that are done in `tree` and in none of those commits."""
    earlier = [GitTree.of_commit(tree.repo, commit) for commit in dict.fromkeys(before)]
    return {task.id for task in closures(earlier, tree, PolicyChange.none(policy)).done}


def _own_commits(repo: Repo, start: SessionStart) -> list[_OwnCommit]:
    """Newest first. Of commits that were rebased later, the reflog still has the originals."""
    moves = head_moves(repo)
    if not moves and repo.head:  # reflogs are off
        return [_OwnCommit(made) for made in own_commits_since(repo, start.commit, start.began)]
    commits = []
    for index, move in enumerate(moves[: _count_moves_since(start, moves)]):
        if move.action.startswith("commit") and not move.action.startswith("commit (cherry-pick)"):
            previous_head = moves[index + 1].commit if index + 1 < len(moves) else None
            commits.append(_OwnCommit(move.commit, previous_head))
    return commits


def _count_moves_since(start: SessionStart, moves: list[HeadMove]) -> int:
    if not start.last_move:
        return len(moves)
    lines = [move.line for move in moves]
    if start.last_move in lines:
        return lines.index(start.last_move)
    return sum(move.time >= start.began for move in moves)  # that line has expired


def _taken_from_a_branch(task: Task, now: Tree, own_commits: list[str]) -> bool:
    """True if an unmerged branch changed the task's file to exactly what it is now.

    `merge --squash`, `cherry-pick -n` and `checkout BRANCH -- PATH` leave no other trace.
    """
    repo = now.repo
    if repo.head is None:
        return False
    content = now.read(task.path)
    tips = unmerged_branch_tips(repo, without=own_commits)
    versions = repo.blobs(f"{tip}:{task.path}" for tip in tips)
    forks = [
        merge_base(repo, repo.head, tip)
        for tip, version in zip(tips, versions, strict=True)
        if version == content
    ]
    return any(GitTree.of_commit(repo, fork).read(task.path) != content for fork in forks)
