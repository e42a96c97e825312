"""Everything that is checked when an agent stops."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from gptodo_proof.claims.conduct import read_conduct
from gptodo_proof.claims.hint import proof_blocks
from gptodo_proof.claims.message import read_claim
from gptodo_proof.gate import rules
from gptodo_proof.gate.closures import earlier_version
from gptodo_proof.gate.free_claims import check_claim
from gptodo_proof.gate.outcomes import publishable
from gptodo_proof.gate.recording import fit_to_commit
from gptodo_proof.gate.turn import hook_packets
from gptodo_proof.gate.turn.baseline import StartTree, policy_at
from gptodo_proof.gate.turn.own_closures import Closure, own_closures
from gptodo_proof.gate.turn.permit import HookLab, Permit, not_run
from gptodo_proof.gate.turn.proving import passed_as_committed, prove
from gptodo_proof.gate.turn.replay import Replay
from gptodo_proof.gate.turn.task_link import Link, Signs
from gptodo_proof.model.errors import GateError
from gptodo_proof.model.evidence import Evidence, Kind, Outcome
from gptodo_proof.model.findings import Code, Finding
from gptodo_proof.model.packet import Packet
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.store.sessions import Baseline
from gptodo_proof.strategies import engine
from gptodo_proof.strategies.site import Site
from gptodo_proof.system.git import Repo
from gptodo_proof.system.trees import WorkTree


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
    admits_failure: bool = False
    notes: list[str] = field(default_factory=list)  # for the person
    advice: list[str] = field(default_factory=list)  # the same, but worth saying only once
    proven: list[str] = field(default_factory=list)  # paths of closed tasks that have passed

    @property
    def receipts(self) -> list[Receipt]:
        return [*filter(None, (self.claim, self.packet)), *self.closed]


class Reviewer:
    """One stop's checks. `refuted` is what failed at the last one, and has not been withdrawn."""

    def __init__(self, stop: Stop, baseline: Baseline, refuted: list[Evidence]) -> None:
        self.stop, self.baseline, self.refuted = stop, baseline, refuted
        self.root, self.policy = Path(baseline.root), policy_at(baseline)
        self.claim, self.blocks = read_claim(stop.message), proof_blocks(stop.message)
        self.speaks = self.claim.is_claim or bool(self.blocks)
        self.conduct = read_conduct(stop.transcript if self.speaks else "", stop.cwd)
        self.permit = Permit(self.root, self.policy)
        self.review = Review(admits_failure=self.claim.admits_failure)
        self.fenced, self.declared, self.block_faults = self._read_block()

    def without_git(self) -> Review:
        site = Site(self.root, self.policy, deadline=self.stop.deadline)

        def run(evidence: Evidence) -> Outcome:
            allowed = self.permit.allows(evidence)
            return engine.judge(evidence, site) if allowed else not_run(evidence)

        if self.speaks:
            self._check_message(run, self._offered())
        return self.review

    def in_repository(self, repo: Repo, proven: list[str]) -> Review:
        start, tree = StartTree(repo, self.baseline), WorkTree(repo)
        closures = own_closures(start, tree, self.baseline, self.policy)
        self.review.proven = [c.task.path for c in closures if c.task.path in proven]
        # A subagent answers for its words; the main agent for the closures and the task's packet.
        due = [c for c in closures if c.task.path not in proven and not self.stop.agent]
        closed = [closure.task for closure in due]
        signs = Signs(
            start, tree, self.policy, self.conduct, self.stop.message, closed, self.declared
        )
        link = signs.link() if self.blocks or (self.speaks and not self.stop.agent) else None

        concerned = [*closed, *([link.task] if link else [])]
        earlier = filter(None, (earlier_version(t, start, tree, self.policy) for t in concerned))
        named = tuple(check for task in earlier for check in task.checks)
        self.permit = dataclasses.replace(self.permit, task_checks=named)

        with HookLab(tree, self.policy, self.permit, self.stop.deadline) as lab:
            if link and self.fenced:
                self._file(link, self.fenced, lab, automatic=False)
            receipts = {closure: self._prove_closure(closure, lab) for closure in due}
            passed = [c.task for c, receipt in receipts.items() if receipt.verdict is Verdict.PASS]
            if self.speaks and self._check_words(
                None if link and link.task in passed else link, lab, start
            ):
                receipts |= {
                    c: self._prove_closure(c, lab) for c in due if link and c.task == link.task
                }
        self.review.closed = list(receipts.values())
        self.review.proven += (c.task.path for c in due if receipts[c].verdict is Verdict.PASS)
        return self.review

    def _prove_closure(self, closure: Closure, lab: HookLab) -> Receipt:
        task, deadline = closure.task, self.stop.deadline
        passed = (
            passed_as_committed(task, closure.commit, lab, deadline) if closure.commit else None
        )
        return passed or prove(task, lab, deadline)

    def _check_words(self, link: Link | None, lab: HookLab, start: StartTree) -> bool:
        """Check the message and the packet that goes with it. True if that made a new packet."""
        own = link is not None and hook_packets.has_own_packet(link.task, lab, start)
        certain = link is not None and link.certain
        if link and certain and own and not link.task.is_done(self.policy.done_states):
            self.review.packet = prove(link.task, lab, self.stop.deadline)
        if link is None or own or self.blocks:
            self._check_message(lab.run_claimed, [] if certain else self._offered())
            return False
        replay = Replay(self.permit, self.conduct, self.stop.cwd)
        # For a gated task, a bare "Done." stands on the tests that the agent ran.
        bare = certain and not (self.claim.assertions or self.claim.admits_failure)
        claimed = self._check_message(
            lab.run_claimed, replay.last_ran.get(Kind.TESTS, []) if bare else []
        )
        outcomes = [lab.run_claimed(item) for item in (*claimed, *replay.unclaimed(claimed))]
        packet = hook_packets.automatic_packet(self.claim, outcomes)
        if packet:
            self._file(link, packet, lab, automatic=True)
        elif certain:
            record = rules.record_again(link.task)
            self.review.advice.append(f"No check was run, so there is no packet. next: {record}")
        return packet is not None

    def _check_message(
        self, run: Callable[[Evidence], Outcome], more: list[Evidence]
    ) -> list[Evidence]:
        evidence = [*Replay(self.permit, self.conduct, self.stop.cwd).claimed(self.claim), *more]
        if not self.claim.admits_failure:
            kinds = {item.kind for item in evidence}
            evidence += (item for item in self.refuted if item.kind not in kinds)
        evidence = list(dict.fromkeys(evidence))
        receipt = check_claim(self.claim, evidence, run, self.root)
        if self.fenced and not receipt.claim:
            receipt = dataclasses.replace(receipt, claim=self.fenced.claim)
        receipt = dataclasses.replace(receipt, findings=(*receipt.findings, *self.block_faults))
        self.review.claim = publishable(receipt, self.root)
        return evidence

    def _offered(self) -> list[Evidence]:
        """The evidence of a fenced packet that no task's gate will judge."""
        return rules.checkable(self.fenced) if self.fenced and self.fenced.review_ready else []

    def _read_block(self) -> tuple[Packet | None, str, list[Finding]]:
        if not self.blocks:
            return None, "", []
        try:
            packet, task_id = hook_packets.fenced_packet(self.blocks[-1])
            return fit_to_commit(packet, self.root), task_id, []
        except GateError as error:
            return None, "", [Finding(Code.INVALID_PACKET, str(error), "correct the proof block")]

    def _file(self, link: Link, packet: Packet, lab: HookLab, *, automatic: bool) -> None:
        try:
            note = hook_packets.file_packet(
                link, packet, lab, self.stop.session, automatic=automatic
            )
        except GateError as error:  # the verdict on the claim still stands
            note = f"No packet was written: {error}"
        self.review.notes.append(note)
