"""What changes in the checkout when a task closes."""

from gptodo_proof.gate.closures import with_gates_of
from gptodo_proof.gate.packets import resolve
from gptodo_proof.gate.project import Project
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.task import Task
from gptodo_proof.store.acceptances import acceptance_paths
from gptodo_proof.store.layout import receipt_path
from gptodo_proof.strategies.executor import Executor
from gptodo_proof.system.files import inside, write_atomic
from gptodo_proof.system.git import GitError
from gptodo_proof.trackers.changes import earlier_version
from gptodo_proof.trackers.edits import with_state


def mark_done_and_stage(project: Project, task: Task, paths: list[str]) -> None:
    """Both or neither: git may refuse, as when another process holds the index."""
    done_states, file = project.policy.done_states, inside(project.repo.root, task.path)
    before = file.read_bytes()
    if not task.is_done(done_states):
        write_atomic(file, with_state(task.path, before, done_states[0]))
    try:
        project.repo.stage(paths)
    except GitError as error:
        write_atomic(file, before)
        raise GitError(f"{task.path} is left as it was, since staging failed\n{error}") from error


def proof_files(project: Project, task: Task, receipt: Receipt, executor: Executor) -> list[str]:
    """What must be committed for the commit hook to see what close-check saw."""
    root = project.repo.root
    before = earlier_version(task, project.head, project.tree, project.policy)
    link_target = inside(root, task.path).relative_to(root).as_posix()
    paths = [task.path, link_target, (before or task).path]
    if receipt.gated:
        paths += resolve(with_gates_of(task, [before]), executor.manifests).paths
        paths += acceptance_paths(project.tree, task.id)
        paths += (receipt_path(task.id, suffix) for suffix in (".json", ".md"))
    return list(dict.fromkeys(paths))
