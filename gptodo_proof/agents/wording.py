"""What the Stop hook tells the agent, and the person."""

from gptodo_proof.agents.decision import Action, Decision
from gptodo_proof.agents.turn import Review
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.verdict import Verdict, overall
from gptodo_proof.report.text import to_text
from gptodo_proof.report.wording import headline
from gptodo_proof.store.evidence import spell
from gptodo_proof.system.secrets import mask
from gptodo_proof.text.terminal import one_line

_LONGEST_FEEDBACK = 8000  # the client cuts a hook's output at 10,000 characters
_OUTPUT_LINES = 30
_VERIFIER = """\
Have it checked independently. Start the gptodo-proof:verifier subagent, or where that is not \
installed a general-purpose one, and give it the claim word for word with these instructions:

  You did not do this work, and you take nothing on trust. Change no file. For each statement, \
find the most direct check, run it, and quote the command and its output. Answer PASS, FAIL or \
INCONCLUSIVE for each, and never PASS without output that you saw yourself.

Then report its verdict as it is."""


def worth_showing(review: Review) -> list[Receipt]:
    """A claim with nothing to check, such as "Done.", is no news."""
    return [receipt for receipt in review.receipts if receipt.outcomes or receipt.findings]


def for_the_agent(decision: Decision, report: str) -> str:
    count = f"attempt {decision.attempt} of {decision.limit}"
    if decision.action is Action.VERIFY:
        shown = decision.review.receipts
        opening, closing = f"your claim could not be checked here ({count}).", _VERIFIER
    else:
        shown = decision.objections
        opening = f"{_complaint(decision)} ({count})."
        closing = "\n".join(dict.fromkeys(_way_out(r, decision.review) for r in shown))
    details = "\n\n".join(to_text(receipt, output_lines=_OUTPUT_LINES) for receipt in shown)
    if len(details) > _LONGEST_FEEDBACK:
        details = f"{details[:_LONGEST_FEEDBACK]}\n[cut; the rest is in {report}]"
    return f"gptodo-proof: {opening}\n\n{details}\n\n{closing}"


def for_the_person(decision: Decision, report: str) -> str:
    review = decision.review
    receipts = decision.objections or worth_showing(review)
    parts = []
    if decision.action is Action.GIVE_UP:
        failed = any(receipt.verdict is Verdict.FAIL for receipt in receipts)
        state = "false" if failed else "unproven"
        parts.append(f"the claim is still {state} after {decision.attempt} blocked attempts.")
        parts += (
            f"{r.task_id} is done without passing proof." for r in receipts if r in review.closed
        )
    elif decision.action is Action.WAIT:
        parts.append("not blocked, as background work is still running.")
    elif decision.action is Action.EXCUSE:
        parts.append("not blocked, as the agent seems to admit it.")
    if receipts:
        verdict = overall(receipt.verdict for receipt in receipts)
        reasons = dict.fromkeys(text for receipt in receipts for text in _grounds(receipt, verdict))
        parts.append(f"{headline(verdict)}, {'; '.join(reasons)[:400]}.")
    parts += [*review.notes, *review.advice]
    if report:
        parts.append(f"Receipt: {report}")
    return one_line(mask(" ".join(parts)))


def _grounds(receipt: Receipt, verdict: Verdict) -> list[str]:
    if verdict is not Verdict.PASS:
        return [finding.message for finding in receipt.findings if finding.refuses]
    return [
        (ran.command or spell(ran.evidence)) + (f" ({ran.tests.summary})" if ran.tests else "")
        for ran in receipt.outcomes
    ]


def _complaint(decision: Decision) -> str:
    first = decision.objections[0]
    if first in decision.review.closed:
        return f"{first.task_id} was marked done without passing proof"
    if first.verdict is Verdict.FAIL:
        return "your claim did not hold when it was checked"
    return "your packet holds evidence that this hook may not run"


def _way_out(receipt: Receipt, review: Review) -> str:
    if receipt.verdict is not Verdict.FAIL and any(ran.withheld for ran in receipt.outcomes):
        return (
            "Run the close-check named above yourself. Its PASS on this code is all that is needed."
        )
    if receipt in review.closed:
        return "Prove the task as shown above, or set it back to active or ready_for_review."
    return (
        "Fix it and check again, or say plainly what still fails. Admitting that is never blocked."
    )
