"""Everything that is checked when an agent stops: its words, its packet and its closures."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from gptodo_proof.agents import packets
from gptodo_proof.agents.allowed import AllowedCommands
from gptodo_proof.agents.clients.base import HookInput
from gptodo_proof.agents.own_closures import OwnClosure, own_closures
from gptodo_proof.agents.replay import EvidenceFinder
from gptodo_proof.agents.sessions import SessionStart, StartTree, TurnState
from gptodo_proof.agents.task_link import TaskHints, TaskMatch, match_task
from gptodo_proof.agents.transcript import Activity, read_activity
from gptodo_proof.checks.remedies import record_again
from gptodo_proof.claims.message import backs_down, read_claim, says_finished
from gptodo_proof.gate.check import Occasion, check
from gptodo_proof.gate.free_claims import check_claim
from gptodo_proof.gate.receipts import publishable
from gptodo_proof.gate.rules import checkable
from gptodo_proof.model.claim import Claim
from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.evidence import Evidence, Kind, Outcome
from gptodo_proof.model.packet import Packet
from gptodo_proof.model.policy import POLICY_FILE, Policy
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.task import Task
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.store.evidence import parse_evidence
from gptodo_proof.store.fingerprint import JudgedCode
from gptodo_proof.strategies.context import RunContext
from gptodo_proof.strategies.executor import Executor, allow_only_reading, not_run
from gptodo_proof.strategies.table import judge
from gptodo_proof.system.git import Repo
from gptodo_proof.system.listing import WorkListing
from gptodo_proof.system.trees import GitTree, Tree, WorkTree
from gptodo_proof.trackers.changes import earlier_version
from gptodo_proof.trackers.folders import policy_of

# What "Fixed it." asserts: that some reproduction, which it does not name, now passes.
_UNNAMED_REPRO = Evidence(Kind.REPRO)


@dataclass(frozen=True)
class Turn:
    """The turn that an agent wants to end."""

    given: HookInput
    message: str
    deadline: float  # on time.monotonic()
    hook: str  # "settings" or "plugin": both may be installed


@dataclass(frozen=True)
class TurnResult:
    claim: Receipt | None = None  # for what the message asserts
    packet: Receipt | None = None  # for the worker's own packet for an open task
    closed: tuple[Receipt, ...] = ()  # for the tasks that it closed, unless proven earlier
    proven: tuple[str, ...] = ()  # the paths of closed tasks that have passed, now or earlier
    task: str = ""  # the path of the task that the message is surely about
    admits_failure: bool = False
    conceded: bool = False  # a check failed, but the message backs down and does not assert it
    made_packet: bool = False  # out of the agent's words
    notes: tuple[str, ...] = ()  # for the person
    advice: tuple[str, ...] = ()  # the same, but worth saying only once

    @property
    def receipts(self) -> list[Receipt]:
        return [receipt for receipt in (self.claim, self.packet, *self.closed) if receipt]

    @property
    def unproven(self) -> list[Receipt]:
        return [receipt for receipt in self.closed if receipt.verdict is not Verdict.PASS]

    @property
    def worth_showing(self) -> list[Receipt]:
        """A claim with nothing to check, such as "Done.", is no news."""
        return [receipt for receipt in self.receipts if receipt.outcomes or receipt.findings]


@dataclass(frozen=True)
class _Statement:
    """What the agent says now, with what it said earlier in the turn and has not taken back."""

    message: str
    claim: Claim
    block: packets.ProofBlock | None
    refuted: tuple[Evidence, ...]  # what failed at its last stop
    refuted_task: str  # the path of the task that those checks were about

    @property
    def needs_checking(self) -> bool:
        return self.claim.is_claim or self.block is not None

    @property
    def fenced_packet(self) -> Packet | None:
        return self.block.packet if self.block else None


@dataclass(frozen=True)
class _TurnInput:
    """What the checks of one stop are given."""

    turn: Turn
    said: _Statement
    activity: Activity
    root: Path
    policy: Policy  # as the conversation found it

    def finder(self, allowed: AllowedCommands) -> EvidenceFinder:
        return EvidenceFinder(allowed, self.activity, Path(self.turn.given.cwd))


class _ListedOnce(WorkTree):
    """The work tree for the questions about tasks, which are all asked before anything runs."""

    def listing(self, skip: Iterable[str] = ()) -> WorkListing:
        return self._listing

    @cached_property
    def _listing(self) -> WorkListing:
        return super().listing()


def check_turn(
    turn: Turn, repo: Repo | None, start: SessionStart, earlier: TurnState, proven: Sequence[str]
) -> TurnResult:
    """`proven` holds the paths of closed tasks that passed at an earlier stop."""
    root = Path(start.root)
    said = _read_statement(turn.message, earlier, root)
    activity = Activity()
    if said.needs_checking:
        activity = read_activity(turn.given.transcript, Path(turn.given.cwd))
    advice = []
    if said.claim.assertions and start.policy_was_edited():
        advice.append(f"The edit to {POLICY_FILE} applies from the next session.")

    this = _TurnInput(turn, said, activity, root, start.read_policy())
    result = _check_in_repository(this, repo, start, proven) if repo else _check_without_git(this)
    return replace(
        result, admits_failure=said.claim.admits_failure, advice=(*advice, *result.advice)
    )


def _read_statement(message: str, earlier: TurnState, root: Path) -> _Statement:
    """A refuted claim stands, whatever the agent says next, until it admits a failure."""
    claim = read_claim(message)
    block = packets.last_proof_block(message, root)
    if claim.admits_failure or not earlier.refuted:
        return _Statement(message, claim, block, refuted=(), refuted_task="")
    if not claim.is_claim:
        claim = replace(claim, sentences=(earlier.claim,))
    refuted = tuple(map(parse_evidence, earlier.refuted))
    return _Statement(message, claim, block, refuted, earlier.task)


def _check_without_git(this: _TurnInput) -> TurnResult:
    if not this.said.needs_checking:
        return TurnResult()
    allowed = AllowedCommands(this.root, this.policy)
    context = RunContext(this.root, this.policy, deadline=this.turn.deadline)

    def run(evidence: Evidence) -> Outcome:
        return judge(evidence, context) if allowed.allows(evidence) else not_run(evidence)

    return _check_message(this, this.finder(allowed), run, _offered_evidence(this.said))


def _check_in_repository(
    this: _TurnInput, repo: Repo, start: SessionStart, proven: Sequence[str]
) -> TurnResult:
    start_tree = StartTree(repo, start)
    tree = _ListedOnce(repo)
    policy = this.policy

    # 1. The tasks in question. A subagent answers for its words alone.
    closures = own_closures(start_tree, tree, start, policy)
    still_proven = [closure.task.path for closure in closures if closure.task.path in proven]
    due = {} if this.turn.given.agent else _not_yet_proven(closures, proven)
    match = _task_spoken_of(this, list(due), start_tree, tree)

    # 2. What may be run for them.
    tasks = [*due, match.task] if match else [*due]
    allowed = AllowedCommands(this.root, policy, _checks_at_start(tasks, start_tree, tree, policy))
    code = JudgedCode(WorkTree(repo), policy)

    # 3. The checks. They share one executor, so the code is listed once.
    with Executor(code, allows=allowed.allows, reuse=True, deadline=this.turn.deadline) as executor:
        result = _check_closures_and_words(this, due, match, allowed, executor, start_tree)
    return replace(
        result,
        proven=(*still_proven, *result.proven),
        task=match.task.path if match and match.certain else "",
    )


def _not_yet_proven(closures: list[OwnClosure], proven: Sequence[str]) -> dict[Task, OwnClosure]:
    return {closure.task: closure for closure in closures if closure.task.path not in proven}


def _check_closures_and_words(
    this: _TurnInput,
    due: dict[Task, OwnClosure],
    match: TaskMatch | None,
    allowed: AllowedCommands,
    executor: Executor,
    start_tree: Tree,
) -> TurnResult:
    # The closures come first, on the packets that there are.
    notes = _file_fenced_packet(this, match, executor.code)
    closed = {task: _prove_closure(closure, executor) for task, closure in due.items()}
    if match and match.task in _passing(closed):
        match = None  # it needs no other packet

    # The message may then give a closure the packet that it lacked.
    result = _check_words(this, match, this.finder(allowed), executor, start_tree)
    if match and match.task in due and result.made_packet:
        closed[match.task] = _prove_closure(due[match.task], executor)
    return replace(
        result,
        closed=tuple(closed.values()),
        proven=tuple(task.path for task in _passing(closed)),
        notes=(*notes, *result.notes),
    )


def _file_fenced_packet(this: _TurnInput, match: TaskMatch | None, code: JudgedCode) -> list[str]:
    """Returns the notes for the person."""
    packet = this.said.fenced_packet
    if match is None or packet is None:
        return []
    return [packets.file_packet(match, packet, code, this.turn.given.session, automatic=False)]


def _passing(receipts: dict[Task, Receipt]) -> list[Task]:
    return [task for task, receipt in receipts.items() if receipt.verdict is Verdict.PASS]


def _task_spoken_of(
    this: _TurnInput, closed: list[Task], start_tree: Tree, tree: Tree
) -> TaskMatch | None:
    said = this.said
    # A subagent's words make no packet, unless it writes one out.
    if not said.needs_checking or (this.turn.given.agent and not said.block):
        return None
    declared = said.block.task_id if said.block else ""
    hints = TaskHints(said.message, this.activity, closed, declared, said.refuted_task)
    return match_task(hints, start_tree, tree, this.policy)


def _checks_at_start(
    tasks: list[Task], start_tree: Tree, tree: Tree, policy: Policy
) -> tuple[str, ...]:
    checks: list[str] = []
    for task in tasks:
        before = earlier_version(task, start_tree, tree, policy)
        if before:
            checks += before.checks
    return tuple(checks)


# The message


def _check_words(
    this: _TurnInput,
    match: TaskMatch | None,
    finder: EvidenceFinder,
    executor: Executor,
    start_tree: Tree,
) -> TurnResult:
    """Check the message and its task's packet. If the task has no packet, make one."""
    said = this.said
    if not said.needs_checking:
        return TurnResult()
    run = partial(_run_or_reuse, executor)
    if match is None or (said.block and not match.certain):
        return _check_message(this, finder, run, _offered_evidence(said))

    has_packet = packets.has_own_packet(match.task, executor.code, start_tree)
    if not has_packet and not said.block:
        return _check_and_make_packet(this, match, finder, executor)
    packet = None
    if has_packet and match.certain and not match.task.is_done(this.policy.done_states):
        packet = _prove(match.task, executor)
    return replace(_check_message(this, finder, run), packet=packet)


def _offered_evidence(said: _Statement) -> list[Evidence]:
    """The evidence of a fenced packet, for when no task's gate will judge it."""
    packet = said.fenced_packet
    return checkable(packet) if packet and packet.review_ready else []


def _check_message(
    this: _TurnInput,
    finder: EvidenceFinder,
    run: Callable[[Evidence], Outcome],
    extra: Sequence[Evidence] = (),
) -> TurnResult:
    said = this.said
    asserted = finder.claimed(said.claim)
    evidence = _evidence_to_check(this, [*asserted, *extra])
    receipt = check_claim(said.claim, evidence, run, this.root)
    if said.block:
        receipt = publishable(_with_block(receipt, said.block), this.root)

    failed = {ran.evidence for ran in receipt.outcomes if ran.verdict is Verdict.FAIL}
    only_unasserted_failed = bool(failed) and failed.isdisjoint(asserted) and not said.block
    notes = []
    if said.claim.assertions and not evidence:
        notes.append("Not checked: the claim is about work outside this checkout.")
    return TurnResult(
        claim=receipt,
        conceded=only_unasserted_failed and backs_down(said.message),
        notes=tuple(notes),
    )


def _evidence_to_check(this: _TurnInput, claimed: list[Evidence]) -> list[Evidence]:
    """What is claimed now, and what was refuted of the kinds that are not claimed again."""
    kinds = {item.kind for item in claimed}
    outstanding = [item for item in this.said.refuted if item.kind not in kinds]
    evidence = list(dict.fromkeys([*claimed, *outstanding]))
    # Where no reproduction is known, "fixed" stands on the other checks.
    if len(evidence) > 1 and Kind.REPRO not in this.policy.commands:
        return [item for item in evidence if item != _UNNAMED_REPRO]
    return evidence


def _with_block(receipt: Receipt, block: packets.ProofBlock) -> Receipt:
    if block.packet is None:
        return replace(receipt, findings=(*receipt.findings, *block.findings))
    return replace(receipt, claim=receipt.claim or block.packet.claim)


def _check_and_make_packet(
    this: _TurnInput, match: TaskMatch, finder: EvidenceFinder, executor: Executor
) -> TurnResult:
    claim, code = this.said.claim, executor.code
    run = partial(_run_or_reuse, executor)
    is_bare = all(assertion.evidence == _UNNAMED_REPRO for assertion in claim.assertions)
    implied = _implied_tests(this.said, finder, run) if is_bare and match.certain else []
    result = _check_message(this, finder, run, implied)

    # The packet also cites the checks that the agent ran and did not mention.
    claimed = _evidence_to_check(this, [*finder.claimed(claim), *implied])
    outcomes = [run(item) for item in (*claimed, *finder.unclaimed(claimed))]
    packet = packets.automatic_packet(claim, outcomes)
    if packet:
        packet = packets.fuller_packet(match.task, packet, code, is_bare=is_bare)
        note = packets.file_packet(match, packet, code, this.turn.given.session, automatic=True)
        return replace(result, made_packet=True, notes=(*result.notes, note))
    if match.certain:
        advice = f"No check was run, so there is no packet. next: {record_again(match.task)}"
        return replace(result, advice=(advice,))
    return result


def _implied_tests(
    said: _Statement, finder: EvidenceFinder, run: Callable[[Evidence], Outcome]
) -> list[Evidence]:
    """For a gated task, a bare "Done." or "Fixed it." stands on the tests that the agent ran."""
    if said.claim.admits_failure:
        return []
    tests = finder.last_tests()
    # "I added a test for the bug" does not say that it passes, so its failure refutes nothing.
    if all(run(test).passed for test in tests) or says_finished(said.message):
        return tests
    return []


def _run_or_reuse(executor: Executor, evidence: Evidence) -> Outcome:
    """Run one check, unless it has passed on this code at an earlier stop."""
    executor.recall(evidence)
    with executor.logging() as log:
        outcome = executor.run(evidence)
    # The fingerprint does not cover an ignored folder or a nested repository.
    folder = f"{evidence.cwd}/"
    is_covered = not evidence.cwd or any(path.startswith(folder) for path in executor.code.files)
    executor.remember(evidence, log, passed=outcome.passed and is_covered)
    return outcome


# A task's packet


def _prove_closure(closure: OwnClosure, executor: Executor) -> Receipt:
    if closure.commit:
        # Later work does not undo the PASS that the closing commit got.
        tree = GitTree.of_commit(executor.code.repo, closure.commit)
        passed = _earlier_pass(closure.task, JudgedCode(tree, executor.code.policy))
        if passed:
            return passed
    return _prove(closure.task, executor)


def _prove(task: Task, executor: Executor) -> Receipt:
    receipt = check(task, executor, Occasion.STOP)
    if receipt.verdict is Verdict.FAIL or not was_withheld(receipt):
        return receipt
    # close-check may have run what the hook may not. It files its PASS under the policy on disk.
    code = executor.code
    try:
        policy_on_disk = policy_of(code.tree)
    except FormatError:
        return receipt
    if policy_on_disk == code.policy:  # then the executor would have found that PASS
        return receipt
    return _earlier_pass(task, JudgedCode(code.tree, policy_on_disk)) or receipt


def _earlier_pass(task: Task, code: JudgedCode) -> Receipt | None:
    """A PASS that needs no command to be run again."""
    with Executor(code, allows=allow_only_reading, reuse=True) as executor:
        receipt = check(task, executor, Occasion.STOP)
    return receipt if receipt.verdict is Verdict.PASS else None


def was_withheld(receipt: Receipt) -> bool:
    """True if it needs evidence that the hook may not run."""
    return any(outcome.withheld for outcome in receipt.outcomes)
