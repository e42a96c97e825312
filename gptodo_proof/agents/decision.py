"""Whether a stop is blocked, given what was found and how often it was blocked before."""

import dataclasses
import hashlib
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from gptodo_proof.agents.activity import last_prompt_id
from gptodo_proof.agents.session_start import reconstructed
from gptodo_proof.agents.sessions import Round, Session, SessionStart, SessionState
from gptodo_proof.agents.turn import Review, Reviewer, Stop
from gptodo_proof.model.findings import Code, refusal
from gptodo_proof.model.policy import Policy
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.shell.recognition import checks_in
from gptodo_proof.store.evidence import evidence_to_json
from gptodo_proof.store.watch import watch_text
from gptodo_proof.system.git import Repo

MOST_BLOCKS = 8  # Claude Code overrides the ninth in a row, and the agent's answer is then lost


class Action(Enum):
    ALLOW = auto()
    BLOCK = auto()
    VERIFY = auto()  # block, and ask for an independent verifier
    WAIT = auto()  # it does not hold, but work is still running
    EXCUSE = auto()  # it does not hold, but the agent no longer says that it does
    GIVE_UP = auto()


@dataclass(frozen=True)
class Decision:
    action: Action
    review: Review
    objections: list[Receipt]
    attempt: int
    limit: int
    root: Path
    session: Session


def rule_on(stop: Stop) -> Decision | None:
    """None if the other installed hook has answered this very stop."""
    repo = Repo.containing(stop.cwd)
    session = Session.of(stop.session, repo.git_dir if repo else None)
    with session.locked():
        memory = session.load(SessionState) or SessionState()
        if _answered_by_the_other_hook(stop, memory):
            session.save(memory)
            return None
        session_start = _baseline(stop, session, repo)
        round_ = _round(stop, memory)
        reviewer = Reviewer(stop, session_start, round_)
        watch = watch_text(session_start.root, list(reviewer.policy.task_dirs)) if repo else ""
        review = reviewer.in_repository(repo, memory.proven) if repo else reviewer.without_git()

        objections = _objections(review, memory)
        limit = min(reviewer.policy.max_fix_cycles, MOST_BLOCKS)
        action = _action(stop, review, objections, round_, reviewer.policy, limit)
        _remember(action, review, round_, memory)
        memory.rounds[stop.agent] = dataclasses.asdict(round_)
        session.save(memory)
        if not stop.agent:
            settled = all(receipt.verdict is Verdict.PASS for receipt in review.closed)
            session.save_watch(watch if settled else "")
    return Decision(action, review, objections, round_.blocks, limit, reviewer.root, session)


def _answered_by_the_other_hook(stop: Stop, memory: SessionState) -> bool:
    event = ascii((stop.prompt, stop.agent, stop.follows_a_block, stop.message))
    digest = hashlib.sha256(event.encode()).hexdigest()
    last_digest, last_hook = memory.answered.pop(stop.agent, ("", ""))
    if digest == last_digest and stop.hook != last_hook:
        return True
    memory.answered[stop.agent] = [digest, stop.hook]
    return False


def _baseline(stop: Stop, session: Session, repo: Repo | None) -> SessionStart:
    known = session.load(SessionStart)
    if known and repo:
        return dataclasses.replace(known, root=str(repo.root))
    if known and stop.cwd.is_relative_to(known.root):
        return known
    session_start = reconstructed(stop.session, repo, stop.cwd, stop.transcript)
    if known is None:
        session.save(session_start)
    return session_start


def _round(stop: Stop, memory: SessionState) -> Round:
    prompt = stop.prompt or last_prompt_id(stop.transcript)
    last = Round(**memory.rounds.get(stop.agent, {}))
    # No prompt can have come between a block and the stop that follows it.
    same = last.prompt == prompt if prompt and not stop.follows_a_block else stop.follows_a_block
    return last if same else Round(prompt)


def _objections(review: Review, memory: SessionState) -> list[Receipt]:
    claim = None if review.conceded else review.claim
    found = [claim] if claim and claim.verdict is Verdict.FAIL else []
    if review.packet and not review.admits_failure and _overstates(review.packet, memory):
        found.append(review.packet)
    return found + [receipt for receipt in review.closed if receipt.verdict is not Verdict.PASS]


def _overstates(packet: Receipt, memory: SessionState) -> bool:
    """Whether an open task's packet promises more than was shown. An admitted gap does not."""
    codes = {finding.code for finding in packet.findings if finding.refuses}
    if codes & {Code.NOT_READY, Code.WORKER_FAILED}:
        return False
    if Code.KNOWN_GAP in codes:
        return any(outcome.verdict is Verdict.FAIL for outcome in packet.outcomes)
    unannounced = packet.digests["packet"] not in memory.announced
    needs_close_check = unannounced and any(ran.withheld for ran in packet.outcomes)
    return needs_close_check or Verdict.FAIL in map(refusal, codes)


def _action(
    stop: Stop, review: Review, objections: list[Receipt], round_: Round, policy: Policy, limit: int
) -> Action:
    if objections:
        # A server left running excuses nothing. A check or a subagent wakes the agent again.
        unfinished = any(not command or checks_in(command) for command in stop.background)
        if unfinished and not any(receipt in review.closed for receipt in objections):
            return Action.WAIT
        return Action.BLOCK if round_.blocks < limit else Action.GIVE_UP
    if review.conceded:
        return Action.EXCUSE
    # "Done." has nothing to check, which is no reason for doubt where a packet has passed.
    checked = [receipt for receipt in review.receipts if receipt.outcomes] or review.receipts
    unsure = any(receipt.verdict is Verdict.INCONCLUSIVE for receipt in checked)
    wanted = policy.on_inconclusive == "verifier" and not (stop.agent or review.admits_failure)
    may_block = round_.blocks < limit and not round_.sent_to_verifier
    return Action.VERIFY if unsure and wanted and may_block else Action.ALLOW


def _remember(action: Action, review: Review, round_: Round, memory: SessionState) -> None:
    round_.blocks += action in (Action.BLOCK, Action.VERIFY)
    round_.sent_to_verifier |= action is Action.VERIFY
    if review.claim:
        failed = (ran.evidence for ran in review.claim.outcomes if ran.verdict is Verdict.FAIL)
        round_.refuted = [evidence_to_json(evidence) for evidence in failed]
        round_.claim, round_.task = review.claim.claim, review.task
    elif review.admits_failure:
        round_.refuted = []
    memory.proven = review.proven
    if (
        action is Action.BLOCK
        and review.packet
        and any(ran.withheld for ran in review.packet.outcomes)
    ):
        memory.announced.append(review.packet.digests["packet"])
    review.advice = [line for line in review.advice if line not in memory.announced]
    if action is Action.ALLOW:
        memory.announced += review.advice
