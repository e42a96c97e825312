"""The gate: a task and the code under judgement in, a receipt out."""

import dataclasses
import importlib
from collections.abc import Iterable, Iterator, Sequence

from gptodo_proof.checks import CLOSEOUT_CHECKS, demanded_evidence, is_known_check, nearest_check
from gptodo_proof.checks.base import ShallowHistory, earlier_closure
from gptodo_proof.checks.closeout import CloseoutInput, CloseoutResult
from gptodo_proof.checks.remedies import command_for, record_again
from gptodo_proof.gate.manifest_index import ManifestIndex
from gptodo_proof.gate.outcomes import publishable, strength_of
from gptodo_proof.gate.packets import Resolution, resolve, with_rewritten
from gptodo_proof.gate.rules import checkable, evidence_findings, packet_findings
from gptodo_proof.gate.waivers import apply_acceptances
from gptodo_proof.model.evidence import Kind, Outcome
from gptodo_proof.model.findings import Code, Finding, warning
from gptodo_proof.model.packet import Packet
from gptodo_proof.model.receipt import Receipt
from gptodo_proof.model.task import Task
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.strategies.executor import Executor
from gptodo_proof.system.trees import GitTree
from gptodo_proof.text.times import now

_NEEDS_TEST_NAMES = {"red_green", "new_tests", "no_regressions"}


def check(
    task: Task, executor: Executor, *, closing: bool = True, elsewhere: bool = False
) -> Receipt:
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
        return publishable(receipt, executor.repo.root)

    # 1. What is demanded, and what is offered.
    checks = tuple(dict.fromkeys([*task.checks, *executor.policy.checks]))
    resolution = with_rewritten(resolve(task, executor.manifests), task, executor.manifests)
    manifest = resolution.latest
    packet = (manifest and manifest.packet) or Packet("", ())
    closeout = CloseoutInput(task, manifest, executor)

    # 2. What can be said without running anything.
    findings = [*_task_findings(task, checks), *packet_findings(task, resolution)]
    findings += _spent(closeout) if closing else ()

    with executor.keeping_a_pass(manifest and manifest.digest, sorted(checks)) as runs:
        # 3. The evidence: the worker's, then the owner's.
        executor.itemise = closing and not _NEEDS_TEST_NAMES.isdisjoint(checks)
        demanded = filter(None, map(demanded_evidence, checks))
        outcomes = [executor.run(item) for item in dict.fromkeys([*checkable(packet), *demanded])]
        if elsewhere:
            outcomes, absent = _without_absent_artifacts(outcomes)
            findings += absent
        findings += evidence_findings(task, outcomes)

        # 4. Whether that evidence bears on the claim.
        closeout.outcomes.extend(outcomes)
        answers = [_ask(name, closeout) for name in checks if closing and name in CLOSEOUT_CHECKS]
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
            digests=_digests(executor, resolution),
        )
        receipt = publishable(apply_acceptances(receipt, executor.tree), executor.repo.root)
        runs.held = receipt.verdict is Verdict.PASS
    return receipt


def _digests(executor: Executor, resolution: Resolution) -> dict[str, str]:
    packet = resolution.latest.digest if resolution.latest else ""
    return {"code": executor.fingerprint, "packet": packet, "policy": executor.policy.digest}


def _task_findings(task: Task, checks: Iterable[str]) -> Iterator[Finding]:
    again = command_for("close-check", task)
    if task.problem:
        yield Finding(Code.UNREADABLE_TASK, task.problem, f"correct that line, then {again}")
    for name in checks:
        if not is_known_check(name):
            place = task.path if name in task.checks else "[gate] checks of .proof.toml"
            message = f'unknown check "{name[:200]}"; {nearest_check(name)}'
            yield Finding(Code.UNKNOWN_CHECK, message, f"correct it in {place}, then {again}", name)


def _spent(closeout: CloseoutInput) -> Iterator[Finding]:
    manifest, executor = closeout.manifest, closeout.executor
    if manifest is None or executor.tree.tip is None:
        return
    closure = earlier_closure(closeout.task, closeout.history, executor.policy)
    if closure is None:
        return
    manifests_then = ManifestIndex(GitTree.of_commit(executor.repo, closure))
    used = resolve(closeout.task, manifests_then).latest
    same_run = used and (used.path == manifest.path or (used.time and used.time == manifest.time))
    if used and same_run and used.digest == manifest.digest:
        message = f"this packet already closed the task in {closure[:10]}, before it was reopened"
        yield Finding(Code.SPENT_PACKET, message, record_again(closeout.task))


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


def _ask(name: str, closeout: CloseoutInput) -> CloseoutResult:
    module, function = CLOSEOUT_CHECKS[name].split(".")
    closeout_check = getattr(importlib.import_module(f"gptodo_proof.checks.{module}"), function)
    with closeout.executor.keeping_snapshot_runs() as runs:
        try:
            answer: CloseoutResult = closeout_check(closeout)
        except ShallowHistory as error:
            remedy = "git fetch --unshallow (in GitHub Actions, check out with fetch-depth: 0)"
            answer = CloseoutResult((Finding(Code.BASE_UNKNOWN, str(error), remedy),))
        runs.held = not any(finding.refuses for finding in answer.findings)
    return answer
