import contextlib
import os
import re
from typing import Annotated

import typer

from gptodo_proof.doors.cli.options import AsJson, Root, TaskName
from gptodo_proof.doors.output import print_json, say
from gptodo_proof.formats.moments import now
from gptodo_proof.gate import rules
from gptodo_proof.gate.packets import resolve
from gptodo_proof.gate.workspace import Workspace
from gptodo_proof.model.errors import FormatError, GateError
from gptodo_proof.model.findings import WAIVABLE_CODES, Finding
from gptodo_proof.model.packet import Acceptance
from gptodo_proof.model.task import Task
from gptodo_proof.store.acceptances import write_acceptance
from gptodo_proof.store.manifests import ManifestIndex
from gptodo_proof.store.policies import policy_of
from gptodo_proof.store.receipts import read_receipt
from gptodo_proof.system.git import GitError
from gptodo_proof.system.redaction import mask, relativise

# What coding agents set in the shells that they start.
AGENT_VARIABLES = (
    "AGENT",
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CODEX_SANDBOX",
    "CODEX_THREAD_ID",
    "CURSOR_AGENT",
    "GEMINI_CLI",
    "GPTME_LOGDIR",
    "OPENCODE",
)


def command(
    name: TaskName,
    finding_id: Annotated[
        str, typer.Argument(metavar="FINDING_ID", help="As the refusal gives it.")
    ],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why this may pass.")],
    root: Root = None,
    as_json: AsJson = False,
) -> int:
    """Let one gap or waivable finding of one task pass, on the record.

    Example: `gptodo-proof accept fix-discount gap-3f1a9c02 --reason "Prices are never negative"`
    """
    workspace = Workspace.open(root)
    task = workspace.task(name)
    _decline_agents(workspace)
    if not reason.strip():
        raise GateError("--reason is empty; say why this may pass")
    finding = _named_finding(workspace, task, finding_id)
    what, why = (relativise(mask(text), workspace.repo.root) for text in (finding.message, reason))
    acceptance = Acceptance(task.id, finding.id, what, why, _reviewer(workspace), now())
    path = write_acceptance(workspace.repo, acceptance)
    if as_json:
        print_json(vars(acceptance) | {"path": path})
        return 0
    say(f"Accepted {acceptance.finding}\nWrote {path}")
    for ignored in workspace.ignore_warnings([path]):
        say(f"{ignored.message}; {ignored.remedy}")
    say(f"next: {rules.command_for('close', task)}")
    return 0


def _decline_agents(workspace: Workspace) -> None:
    sign = next((name for name in AGENT_VARIABLES if os.environ.get(name)), None)
    # The committed policy decides, or an agent could grant itself the right.
    if sign and not (
        workspace.policy.agents_may_accept and policy_of(workspace.head).agents_may_accept
    ):
        raise GateError(
            f"accepting is a reviewer's decision, and this is an agent's shell ({sign} is set).\n"
            "Leave the task ready_for_review, or have the owner commit "
            "`agents_may_accept = true` under [gate] in .proof.toml"
        )


def _named_finding(workspace: Workspace, task: Task, wanted: str) -> Finding:
    """Looks in the latest receipt and the latest packet, and runs nothing."""
    findings = list(rules.packet_findings(task, resolve(task, ManifestIndex(workspace.tree))))
    with contextlib.suppress(FormatError):
        receipt = read_receipt(workspace.repo, task.id)
        findings += receipt.findings if receipt else ()
    known = {finding.id: finding for finding in reversed(findings)}
    is_prefix = re.search(r"-[0-9a-f]{4,}$", wanted)
    matches = [finding for name, finding in known.items() if is_prefix and name.startswith(wanted)]
    if len(matches) == 1 and matches[0].code in WAIVABLE_CODES:
        return matches[0]
    if len(matches) == 1:
        raise GateError(
            f"{matches[0].code} cannot be accepted: {matches[0].message}\nnext: {matches[0].remedy}"
        )
    choices = "".join(
        f"\n  {f.id}  {f.message}" for f in known.values() if f.code in WAIVABLE_CODES
    )
    hint = (
        f"it has:{choices}"
        if choices
        else f"{rules.command_for('close-check', task)} lists its findings"
    )
    raise GateError(f"{wanted} is not the id of one finding of {task.id}; {hint}")


def _reviewer(workspace: Workspace) -> str:
    try:
        return workspace.repo.text("var", "GIT_AUTHOR_IDENT").rpartition(">")[0] + ">"
    except GitError as error:
        raise GateError(
            "an acceptance says who made it; set git config user.name and user.email"
        ) from error
