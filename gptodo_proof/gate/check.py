"""The gate: a task and the code under judgement in, a receipt out."""

import dataclasses
import importlib
from collections.abc import Iterable, Iterator, Sequence

from gptodo_proof.formats.moments import now
from gptodo_proof.gate import rules
from gptodo_proof.gate.demands import (
    CLOSEOUT_CHECKS,
    demanded_evidence,
    is_known_check,
    nearest_check,
)
from gptodo_proof.gate.history import ShallowHistory, earlier_closure
from gptodo_proof.gate.inquiry import Answer, Inquiry
from gptodo_proof.gate.lab import Lab
from gptodo_proof.gate.outcomes import publishable, strength_of
from gptodo_proof.gate.packets import Resolution, resolve
from gptodo_proof.gate.rewritten import with_rewritten
from gptodo_proof.gate.waivers import apply_acceptances
from gptodo_proof.model.evidence import Kind, Outcome
from gptodo_proof.model.findings import Code, Finding, warning
from gptodo_proof.model.packet import Packet
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.task import Task
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.store.manifests import ManifestIndex
from gptodo_proof.system.trees import GitTree

_NEEDS_TEST_NAMES = {"red_green", "new_tests", "no_regressions"}


def check(task: Task, lab: Lab, *, closing: bool = True, elsewhere: bool = False) -> Receipt:
    """Judge `task` on the lab's tree. Writes nothing but caches.

    Without `closing`, the checks that compare with the start of the work are left out.
    `elsewhere` says that this is not the worker's machine, so local artifacts may be absent.
    """
    receipt = Receipt(
        task.id,
        now(),
        gated=task.gated,
        task_path=task.path,
        title=task.title,
        success_criterion=task.success_criterion,
    )
    if not task.gated:
        return publishable(receipt, lab.repo.root)

    # 1. What is demanded, and what is offered.
    checks = tuple(dict.fromkeys([*task.checks, *lab.policy.checks]))
    resolution = with_rewritten(resolve(task, lab.manifests), task, lab.manifests)
    manifest = resolution.latest
    packet = (manifest and manifest.packet) or Packet("", ())
    inquiry = Inquiry(task, manifest, lab)

    # 2. What can be said without running anything.
    findings = [*_task_findings(task, checks), *rules.packet_findings(task, resolution)]
    findings += _spent(inquiry) if closing else ()

    with lab.keeping_a_pass(manifest and manifest.digest, sorted(checks)) as runs:
        # 3. The evidence: the worker's, then the owner's.
        lab.itemise = closing and not _NEEDS_TEST_NAMES.isdisjoint(checks)
        demanded = filter(None, map(demanded_evidence, checks))
        outcomes = [lab.run(item) for item in dict.fromkeys([*rules.checkable(packet), *demanded])]
        if elsewhere:
            outcomes, absent = _without_absent_artifacts(outcomes)
            findings += absent
        findings += rules.evidence_findings(task, outcomes)

        # 4. Whether that evidence bears on the claim.
        inquiry.outcomes.extend(outcomes)
        answers = [_ask(name, inquiry) for name in checks if closing and name in CLOSEOUT_CHECKS]
        findings += (finding for answer in answers for finding in answer.findings)
        red = tuple(dict.fromkeys(test for answer in answers for test in answer.red))

        # 5. The receipt, with what reviewers have accepted.
        receipt = dataclasses.replace(
            receipt,
            claim=packet.claim,
            checks=checks,
            manifest=manifest.path if manifest else "",
            outcomes=tuple(outcomes),
            notes=tuple(item.text for item in packet.evidence if item.kind is Kind.NOTE),
            gaps=packet.known_gaps,
            findings=tuple({finding.id: finding for finding in findings}.values()),
            strength=strength_of(outcomes, red),
            base=next((answer.base for answer in answers if answer.base), ""),
            red=red,
            ledger=tuple(row for answer in answers for row in answer.ledger),
            digests=_digests(lab, resolution),
        )
        receipt = publishable(apply_acceptances(receipt, lab.tree), lab.repo.root)
        runs.held = receipt.verdict is Verdict.PASS
    return receipt


def _digests(lab: Lab, resolution: Resolution) -> dict[str, str]:
    packet = resolution.latest.digest if resolution.latest else ""
    return {"code": lab.fingerprint, "packet": packet, "policy": lab.policy.digest}


def _task_findings(task: Task, checks: Iterable[str]) -> Iterator[Finding]:
    again = rules.command_for("close-check", task)
    if task.problem:
        yield Finding(Code.UNREADABLE_TASK, task.problem, f"correct that line, then {again}")
    for name in checks:
        if not is_known_check(name):
            place = task.path if name in task.checks else "[gate] checks of .proof.toml"
            message = f'unknown check "{name[:200]}"; {nearest_check(name)}'
            yield Finding(Code.UNKNOWN_CHECK, message, f"correct it in {place}, then {again}", name)


def _spent(inquiry: Inquiry) -> Iterator[Finding]:
    manifest, lab = inquiry.manifest, inquiry.lab
    if manifest is None or lab.tree.tip is None:
        return
    closure = earlier_closure(inquiry.task, inquiry.history, lab.policy)
    if closure is None:
        return
    manifests_then = ManifestIndex(GitTree.of_commit(lab.repo, closure))
    used = resolve(inquiry.task, manifests_then).latest
    same_run = used and (used.path == manifest.path or (used.time and used.time == manifest.time))
    if used and same_run and used.digest == manifest.digest:
        message = f"this packet already closed the task in {closure[:10]}, before it was reopened"
        yield Finding(Code.SPENT_PACKET, message, rules.record_again(inquiry.task))


def _without_absent_artifacts(outcomes: Sequence[Outcome]) -> tuple[list[Outcome], list[Finding]]:
    absent = [ran for ran in outcomes if ran.local and ran.code is Code.ARTIFACT_MISSING]
    others = [ran for ran in outcomes if ran not in absent]
    if not others:
        return list(outcomes), []
    return others, [
        warning(
            Code.ARTIFACT_LOCAL,
            f"{ran.evidence.path} is not carried by git, so it was not checked here",
            "commit the artifact if reviewers should see it",
            ran.evidence.subject,
        )
        for ran in absent
    ]


def _ask(name: str, inquiry: Inquiry) -> Answer:
    module, function = CLOSEOUT_CHECKS[name].split(".")
    closeout_check = getattr(importlib.import_module(f"{__package__}.checks.{module}"), function)
    with inquiry.lab.keeping_snapshot_runs() as runs:
        try:
            answer: Answer = closeout_check(inquiry)
        except ShallowHistory as error:
            remedy = "git fetch --unshallow (in GitHub Actions, check out with fetch-depth: 0)"
            answer = Answer((Finding(Code.BASE_UNKNOWN, str(error), remedy),))
        runs.held = not any(finding.refuses for finding in answer.findings)
    return answer
