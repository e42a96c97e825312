"""The task's checkboxes are all ticked, and are still the ones that work began with."""

from collections import Counter
from collections.abc import Iterator

from gptodo_proof.checks.closeout import CloseoutInput, CloseoutResult
from gptodo_proof.checks.remedies import accept_line, command_for
from gptodo_proof.model.findings import Code, Finding, warning
from gptodo_proof.model.task import Criterion, Task
from gptodo_proof.system.history import commits_between


def acceptance_criteria(closeout: CloseoutInput) -> CloseoutResult:
    task = closeout.task
    again = command_for("close-check", task)
    findings = [
        Finding(
            Code.CRITERION_OPEN,
            f"not ticked: {box.text}",
            f"meet it and tick it, then {again}",
            box.text,
        )
        for box in task.criteria
        if not box.ticked
    ]
    present = Counter(map(_wording, task.criteria))
    for old in _versions_since_base(closeout):
        lost = Counter(map(_wording, old.criteria)) - present  # two boxes may read the same
        for box in (box for box in old.criteria if _wording(box) in lost):
            remedy = (
                "put it back as it was; if the change is agreed,\n"
                f"a reviewer can run {accept_line(task, Code.CRITERION_CHANGED, box.text)}"
            )
            message = f"removed or reworded since work began: {box.text}"
            findings.append(Finding(Code.CRITERION_CHANGED, message, remedy, box.text))
    if not task.criteria and not findings:
        # A rule for every task cannot expect checkboxes of each; a task that asks for it can.
        report = Finding if "acceptance_criteria" in task.checks else warning
        remedy = f"list the criteria in {task.path} as `- [ ] ...`"
        findings.append(report(Code.NO_CRITERIA, "the task has no checkboxes", remedy))
    return CloseoutResult(tuple(findings), base=closeout.base.commit or "")


def _versions_since_base(closeout: CloseoutInput) -> Iterator[Task]:
    """Newest first, down to the one that stood at the base."""
    base, tip = closeout.base.commit, closeout.code.tree.tip
    since = commits_between(closeout.code.repo, [base], tip) if base and tip else {}
    for version in closeout.base.history:
        if version.task:
            yield version.task
        if version.commit not in since:
            return


def _wording(box: Criterion) -> str:
    return " ".join(box.text.split())
