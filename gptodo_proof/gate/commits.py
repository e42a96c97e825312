"""What the commit being made closes. It runs on every commit to a task, so it loads no engine."""

from collections.abc import Sequence
from dataclasses import dataclass

from gptodo_proof.gate.closures import gates_dropped_in, with_gates_of
from gptodo_proof.gate.policy_change import PolicyChange
from gptodo_proof.model.findings import Finding
from gptodo_proof.model.task import Task
from gptodo_proof.system.git import Repo
from gptodo_proof.system.history import parents_of, tree_of
from gptodo_proof.system.pending_commit import is_amending, merged_commits
from gptodo_proof.system.trees import GitTree
from gptodo_proof.trackers.changes import task_changes


@dataclass(frozen=True)
class Change:
    """A commit, or a range of them, as far as the gate cares."""

    tree: GitTree
    policies: PolicyChange
    closures: list[Task]
    warnings: list[Finding]


def trees_of(repo: Repo, parents: Sequence[str]) -> list[GitTree]:
    """What comes before a first commit is the empty tree."""
    return [GitTree.of_commit(repo, commit) for commit in parents] or [GitTree(repo, None, None)]


def pending_change(repo: Repo) -> Change | None:
    """None for a reword, which changes no file."""
    index, head = GitTree.of_index(repo), GitTree.of_commit(repo, repo.head)
    replaced = repo.head if repo.head and is_amending(repo) else None
    if replaced and tree_of(repo, replaced) == index.oid:
        return None
    if replaced:
        parents = trees_of(repo, parents_of(repo, replaced))
        index = GitTree(repo, index.oid, parents[0].tip)
    else:
        parents = trees_of(repo, [repo.head, *merged_commits(repo)] if repo.head else [])

    policies = PolicyChange.of_change([*parents, head], index)
    changes = [task_changes(parent, index, policies.policy) for parent in parents]
    closed = policies.newly_done(changes)
    if replaced:  # an opt-in that came with the replaced commit counts too
        changes = [task_changes(head, index, policies.policy)]
        was = {change.after.path: change.before for change in changes[0] if change.after}
        closed = [with_gates_of(task, [was.get(task.path)]) for task in closed]

    # What a merge takes over from one parent was warned of when that parent was made.
    first, *others = (list(gates_dropped_in(each, policies.policy)) for each in changes)
    warnings = [finding for finding in first if all(finding in other for other in others)]
    return Change(index, policies, [task for task in closed if task.gated], warnings)
