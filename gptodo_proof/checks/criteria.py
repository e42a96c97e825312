"""The task's checkboxes are all ticked, and are still the ones that work began with."""

from collections import Counter
from collections.abc import Iterator

from gptodo_proof.checks.closeout import CloseoutInput, CloseoutResult
from gptodo_proof.checks.remedies import acceptable, command_for
from gptodo_proof.model.findings import Code, Finding, Severity
from gptodo_proof.model.task import Criterion, Task
from gptodo_proof.system.history import commits_between


def acceptance_criteria(closeout: CloseoutInput) -> CloseoutResult:
    task = closeout.task
    findings = [_not_ticked(box, task) for box in task.criteria if not box.ticked]
    present = Counter(map(_wording, task.criteria))  # two boxes may read the same
    for old in _versions_since_base(closeout):
        lost = Counter(map(_wording, old.criteria)) - present
        findings += [_changed(box, task) for box in old.criteria if _wording(box) in lost]
    if not task.criteria and not findings:
        # A rule for every task cannot expect checkboxes of each; a task that asks for it can.
        severity = Severity.ERROR if "acceptance_criteria" in task.checks else Severity.WARNING
        remedy = f"list the criteria in {task.path} as `- [ ] ...`"
        message = "the task has no checkboxes"
        findings.append(Finding(Code.NO_CRITERIA, message, remedy, severity=severity))
    return CloseoutResult(tuple(findings), base=closeout.base.branch_start or "")


def _not_ticked(box: Criterion, task: Task) -> Finding:
    remedy = f"meet it and tick it, then {command_for('close-check', task)}"
    return Finding(Code.CRITERION_OPEN, f"not ticked: {box.text}", remedy, box.text)


def _changed(box: Criterion, task: Task) -> Finding:
    message = f"removed or reworded since work began: {box.text}"
    finding = Finding(Code.CRITERION_CHANGED, message, "put it back as it was", box.text)
    return acceptable(finding, task, "if the change is agreed")


def _versions_since_base(closeout: CloseoutInput) -> Iterator[Task]:
    """Newest first, down to the one that stood where the branch or the work began."""
    base = closeout.base.branch_start
    tip = closeout.code.tree.tip
    since = commits_between(closeout.code.repo, [base], tip) if base and tip else {}
    for version in closeout.base.history:
        if version.task:
            yield version.task
        if version.commit not in since:
            return


def _wording(box: Criterion) -> str:
    return " ".join(box.text.split())
