"""Everything that is checked when an agent stops."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from gptodo_proof.agents import packets
from gptodo_proof.agents.activity import read_activity
from gptodo_proof.agents.allowed import AllowedCommands
from gptodo_proof.agents.own_closures import Closure, own_closures
from gptodo_proof.agents.proving import passed_as_committed, prove, run_claimed
from gptodo_proof.agents.replay import Replay
from gptodo_proof.agents.session_start import StartTree, policy_at, policy_was_edited
from gptodo_proof.agents.sessions import Round, SessionStart
from gptodo_proof.agents.task_link import Link, Signs
from gptodo_proof.checks.remedies import record_again
from gptodo_proof.claims.hint import proof_blocks
from gptodo_proof.claims.message import backs_down, read_claim, says_finished
from gptodo_proof.gate.free_claims import check_claim
from gptodo_proof.gate.receipts import publishable
from gptodo_proof.gate.recording import fit_to_commit
from gptodo_proof.gate.rules import checkable
from gptodo_proof.model.errors import GateError
from gptodo_proof.model.evidence import Evidence, Kind, Outcome
from gptodo_proof.model.findings import Code, Finding
from gptodo_proof.model.packet import Packet
from gptodo_proof.model.policy import POLICY_FILE
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.task import Task
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.store.evidence import parse_evidence
from gptodo_proof.store.fingerprint import JudgedCode
from gptodo_proof.strategies import engine
from gptodo_proof.strategies.context import RunContext
from gptodo_proof.strategies.executor import Executor, not_run
from gptodo_proof.system.git import Repo
from gptodo_proof.system.trees import WorkTree
from gptodo_proof.trackers.changes import earlier_version

_UNNAMED_REPRO = Evidence(Kind.REPRO)


@dataclass(frozen=True)
class Stop:
    """An agent's wish to end its turn."""

    session: str
    cwd: Path
    message: str
    deadline: float  # on time.monotonic()
    transcript: str = ""
    prompt: str = ""  # the id of the person's last prompt
    agent: str = ""  # empty for the main agent
    follows_a_block: bool = False
    background: tuple[str, ...] = ()  # the commands of unfinished tasks; "" for a subagent
    hook: str = "settings"  # or "plugin": both may be installed


@dataclass
class Review:
    claim: Receipt | None = None  # what the message asserts
    packet: Receipt | None = None  # the worker's own packet for an open task
    closed: list[Receipt] = field(default_factory=list)
    task: str = ""  # the path of the task that the message is surely about
    admits_failure: bool = False
    conceded: bool = False  # a check failed, but the message backs down and does not assert it
    notes: list[str] = field(default_factory=list)  # for the person
    advice: list[str] = field(default_factory=list)  # the same, but worth saying only once
    proven: list[str] = field(default_factory=list)  # paths of closed tasks that have passed

    @property
    def receipts(self) -> list[Receipt]:
        return [*filter(None, (self.claim, self.packet)), *self.closed]


class Reviewer:
    """One stop's checks. What failed at the turn's last one stands until it is admitted."""

    def __init__(self, stop: Stop, session_start: SessionStart, earlier: Round) -> None:
        self.stop, self.session_start, self.earlier = stop, session_start, earlier
        self.root, self.policy = Path(session_start.root), policy_at(session_start)
        self.claim, self.blocks = read_claim(stop.message), proof_blocks(stop.message)
        self.refuted = [] if self.claim.admits_failure else [*map(parse_evidence, earlier.refuted)]
        if self.refuted and not self.claim.is_claim:
            self.claim = dataclasses.replace(self.claim, sentences=(earlier.claim,))
        self.speaks = self.claim.is_claim or bool(self.blocks)
        self.activity = read_activity(stop.transcript if self.speaks else "", stop.cwd)
        self.allowed_commands = AllowedCommands(self.root, self.policy)
        self.review = Review(admits_failure=self.claim.admits_failure)
        self.fenced, self.declared, self.block_faults = self._read_block()
        if self.claim.assertions and policy_was_edited(session_start):
            self.review.advice.append(f"The edit to {POLICY_FILE} applies from the next session.")

    def without_git(self) -> Review:
        context = RunContext(self.root, self.policy, deadline=self.stop.deadline)

        def run(evidence: Evidence) -> Outcome:
            allowed = self.allowed_commands.allows(evidence)
            return engine.judge(evidence, context) if allowed else not_run(evidence)

        if self.speaks:
            self._check_message(run, self._offered())
        return self.review

    def in_repository(self, repo: Repo, proven: list[str]) -> Review:
        # 1. The tasks in question. A subagent answers for its words alone.
        start, tree = StartTree(repo, self.session_start), WorkTree(repo)
        closures = own_closures(start, tree, self.session_start, self.policy)
        due = {} if self.stop.agent else {c.task: c for c in closures if c.task.path not in proven}
        link = self._link(start, tree, list(due))
        self.review.task = link.task.path if link and link.certain else ""

        # 2. The commands that they named before the conversation.
        concerned = [*due, link.task] if link else due
        earlier = filter(None, (earlier_version(t, start, tree, self.policy) for t in concerned))
        named = tuple(check for task in earlier for check in task.checks)
        self.allowed_commands = dataclasses.replace(self.allowed_commands, task_checks=named)

        code, allows = JudgedCode(tree, self.policy), self.allowed_commands.allows
        with Executor(code, allows=allows, reuse=True, deadline=self.stop.deadline) as executor:
            # 3. The closures, on the packets that there are.
            if link and self.fenced:
                self._file(link, self.fenced, executor, automatic=False)
            receipts = {task: self._prove(closure, executor) for task, closure in due.items()}
            if link and link.task in due and receipts[link.task].verdict is Verdict.PASS:
                link = None

            # 4. The message, which may give a closure the packet that it lacked.
            if (
                self.speaks
                and self._check_words(link, executor, start)
                and link
                and link.task in due
            ):
                receipts[link.task] = self._prove(due[link.task], executor)

        self.review.closed = list(receipts.values())
        self.review.proven = [c.task.path for c in closures if c.task.path in proven]
        self.review.proven += (t.path for t in due if receipts[t].verdict is Verdict.PASS)
        return self.review

    @cached_property
    def _replay(self) -> Replay:
        return Replay(self.allowed_commands, self.activity, self.stop.cwd)

    def _link(self, start: StartTree, tree: WorkTree, closed: list[Task]) -> Link | None:
        if not self.blocks and (self.stop.agent or not self.speaks):
            return None
        message, earlier = self.stop.message, self.earlier.task if self.refuted else ""
        signs = Signs(
            start, tree, self.policy, self.activity, message, closed, self.declared, earlier
        )
        return signs.link()

    def _prove(self, closure: Closure, executor: Executor) -> Receipt:
        task, commit = closure.task, closure.commit
        passed = passed_as_committed(task, commit, executor.code) if commit else None
        return passed or prove(task, executor)

    def _check_words(self, link: Link | None, executor: Executor, start: StartTree) -> bool:
        """Check the message and the packet that goes with it. True if that made a new packet."""
        if link is None or (self.blocks and not link.certain):
            self._check_message(partial(run_claimed, executor), self._offered())
            return False
        own = packets.has_own_packet(link.task, executor, start)
        if own and link.certain and not link.task.is_done(self.policy.done_states):
            self.review.packet = prove(link.task, executor)
        if own or self.blocks:
            self._check_message(partial(run_claimed, executor), [])
            return False
        return self._make_packet(link, executor)

    def _make_packet(self, link: Link, executor: Executor) -> bool:
        # For a gated task, a bare "Done." or "Fixed it." stands on the tests that the agent ran.
        bare = all(assertion.evidence == _UNNAMED_REPRO for assertion in self.claim.assertions)
        implied = link.certain and bare and not self.claim.admits_failure
        tests = self._replay.last_ran.get(Kind.TESTS, []) if implied else []
        if not (
            all(run_claimed(executor, t).passed for t in tests) or says_finished(self.stop.message)
        ):
            tests = []  # "I added a test for the bug" does not say that it passes
        claimed = self._check_message(partial(run_claimed, executor), tests)
        outcomes = [
            run_claimed(executor, item) for item in (*claimed, *self._replay.unclaimed(claimed))
        ]
        packet = packets.automatic_packet(self.claim, outcomes)
        if packet:
            packet = packets.fuller_packet(link.task, packet, executor, bare=bare)
            self._file(link, packet, executor, automatic=True)
        elif link.certain:
            record = record_again(link.task)
            self.review.advice.append(f"No check was run, so there is no packet. next: {record}")
        return packet is not None

    def _check_message(
        self, run: Callable[[Evidence], Outcome], more: list[Evidence]
    ) -> list[Evidence]:
        asserted = self._replay.claimed(self.claim)
        evidence = dict.fromkeys([*asserted, *more])
        kinds = {item.kind for item in evidence}
        evidence |= dict.fromkeys(item for item in self.refuted if item.kind not in kinds)
        if len(evidence) > 1 and Kind.REPRO not in self.policy.commands:
            evidence.pop(_UNNAMED_REPRO, None)
        if self.claim.assertions and not evidence:
            self.review.notes.append("Not checked: the claim is about work outside this checkout.")
        receipt = check_claim(self.claim, evidence, run, self.root)
        failed = {ran.evidence for ran in receipt.outcomes if ran.verdict is Verdict.FAIL}
        if failed and failed.isdisjoint(asserted) and not self.blocks:
            self.review.conceded = backs_down(self.stop.message)
        words = receipt.claim or (self.fenced.claim if self.fenced else "")
        findings = (*receipt.findings, *self.block_faults)
        receipt = dataclasses.replace(receipt, claim=words, findings=findings)
        self.review.claim = publishable(receipt, self.root)
        return list(evidence)

    def _offered(self) -> list[Evidence]:
        """The evidence of a fenced packet that no task's gate will judge."""
        return checkable(self.fenced) if self.fenced and self.fenced.review_ready else []

    def _read_block(self) -> tuple[Packet | None, str, list[Finding]]:
        if not self.blocks:
            return None, "", []
        try:
            packet, task_id = packets.fenced_packet(self.blocks[-1])
            return fit_to_commit(packet, self.root), task_id, []
        except GateError as error:
            return None, "", [Finding(Code.INVALID_PACKET, str(error), "correct the proof block")]

    def _file(self, link: Link, packet: Packet, executor: Executor, *, automatic: bool) -> None:
        try:
            note = packets.file_packet(
                link, packet, executor, self.stop.session, automatic=automatic
            )
        except GateError as error:  # the verdict on the claim still stands
            note = f"No packet was written: {error}"
        self.review.notes.append(note)
