"""A task's packet, judged by what the hook may run."""

from gptodo_proof.gate.check import Occasion, check
from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.evidence import Evidence, Outcome
from gptodo_proof.model.policy import Policy
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.task import Task
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.store.fingerprint import JudgedCode
from gptodo_proof.strategies.executor import Executor, allow_only_reading
from gptodo_proof.system.trees import GitTree, Tree
from gptodo_proof.trackers.folders import policy_of


def prove(task: Task, executor: Executor) -> Receipt:
    receipt = check(task, executor, Occasion.STOP)
    if receipt.verdict is Verdict.FAIL or not any(ran.withheld for ran in receipt.outcomes):
        return receipt
    # close-check goes by the policy on disk, so its PASS may be filed under that one.
    tree = executor.code.tree
    try:
        on_disk = policy_of(tree)
    except FormatError:
        return receipt
    if on_disk == executor.code.policy:
        return receipt
    return _earlier_pass(task, tree, on_disk) or receipt


def passed_as_committed(task: Task, commit: str, code: JudgedCode) -> Receipt | None:
    """The PASS that the closing commit got, which later work does not undo."""
    return _earlier_pass(task, GitTree.of_commit(code.repo, commit), code.policy)


def run_claimed(executor: Executor, evidence: Evidence) -> Outcome:
    """Run one check, or reuse its PASS on this code."""
    executor.recall(evidence)
    with executor.logging() as log:
        outcome = executor.run(evidence)
    # The fingerprint does not cover an ignored folder or a nested repository.
    inside = f"{evidence.cwd}/" if evidence.cwd else ""
    covered = not inside or any(path.startswith(inside) for path in executor.code.files)
    executor.remember(evidence, log, passed=outcome.passed and covered)
    return outcome


def _earlier_pass(task: Task, tree: Tree, policy: Policy) -> Receipt | None:
    with Executor(JudgedCode(tree, policy), allows=allow_only_reading, reuse=True) as executor:
        receipt = check(task, executor, Occasion.STOP)
    return receipt if receipt.verdict is Verdict.PASS else None
