"""A stop that needs the gate: from the client's event to the ruling, the report and the ledger."""

from __future__ import annotations

import math
import os
import signal
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING

from gptodo_proof.agents import wording
from gptodo_proof.agents.clients import DEFAULT_CLIENT
from gptodo_proof.agents.decision import Action, Decision, rule_on
from gptodo_proof.agents.protocol import folder_of, note, text_of
from gptodo_proof.agents.turn import Stop
from gptodo_proof.cli.api import note_in_ledger
from gptodo_proof.model.errors import GateError
from gptodo_proof.report.markdown import to_markdown
from gptodo_proof.system import posix

if TYPE_CHECKING:
    from gptodo_proof.agents.protocol import Answer, Event

_OVER = ("completed", "failed", "killed", "stopped")


def answer_stop(event: Event, message: str, transcript: str, arguments: list[str]) -> Answer:
    seconds = _client_timeout(arguments)
    is_subagent = text_of(event, "hook_event_name") == "SubagentStop"
    stop = Stop(
        session=text_of(event, "session_id"),
        cwd=Path(folder_of(event)),
        message=message,
        deadline=time.monotonic() + 0.9 * seconds,
        transcript=transcript,
        prompt=text_of(event, "prompt_id"),
        agent=(text_of(event, "agent_id") or "subagent") if is_subagent else "",
        follows_a_block=event.get("stop_hook_active") is True,
        background=_background(event),
        hook="plugin" if "--plugin" in arguments else "settings",
    )
    # Evidence ends at the deadline. This is for everything else, such as a git that hangs.
    posix.interrupt_on_termination()
    last_call = threading.Timer(0.97 * seconds, os.kill, (os.getpid(), signal.SIGTERM))
    last_call.start()
    try:
        decision = rule_on(stop)
    finally:
        last_call.cancel()
    if decision is None:
        return {}
    report = _file(decision, stop)
    if decision.action in (Action.BLOCK, Action.VERIFY):
        return {"decision": "block", "reason": wording.for_the_agent(decision, report)}
    line = wording.for_the_person(decision, report)
    return note(line) if line else {}


def _client_timeout(arguments: list[str]) -> float:
    if "--timeout" not in arguments:
        return float(DEFAULT_CLIENT.hook_group("Stop")["hooks"][0]["timeout"])
    try:
        seconds = float(arguments[arguments.index("--timeout") + 1])
    except (IndexError, ValueError):
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise GateError("--timeout needs a number of seconds")
    return seconds


def _background(event: Event) -> tuple[str, ...]:
    tasks = event.get("background_tasks")
    return tuple(
        text_of(task, "command")
        for task in (tasks if isinstance(tasks, list) else ())
        if isinstance(task, dict)
        and task.get("status") not in _OVER
        and task.get("id", "") != event.get("agent_id")
    )


def _file(decision: Decision, stop: Stop) -> str:
    """Write the report and feed the ledger. Returns the report's path, if there is one."""
    receipts = wording.worth_showing(decision.review)
    if not receipts:
        return ""
    for receipt in receipts if decision.action not in (Action.WAIT, Action.EXCUSE) else ():
        # A packet's reused runs were entered by the close-check that made them.
        if any(not (receipt.task_id and outcome.reused) for outcome in receipt.outcomes):
            note_in_ledger(receipt, decision.root.name, stop.session)
    return str(decision.session.save_report(stop.agent, "\n".join(map(to_markdown, receipts))))
