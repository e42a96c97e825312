"""`hook stop`: the quick look that ends most turns without loading the gate."""

from __future__ import annotations

from gptodo_proof.agents.protocol import folder_of, note, serve, text_of
from gptodo_proof.claims.hint import may_claim
from gptodo_proof.store.watch import tasks_untouched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gptodo_proof.agents.protocol import Answer, Event


def main(arguments: list[str]) -> int:
    return serve(lambda event: _handle(event, arguments), "this turn was not checked")


def _handle(event: Event, arguments: list[str]) -> Answer:
    transcript = text_of(event, "agent_transcript_path") or text_of(event, "transcript_path")
    message, trouble = _last_message(event, transcript)
    answer: Answer = {}
    if (
        event.get("stop_hook_active") is True  # a refuted claim may be outstanding
        or may_claim(message)
        or not tasks_untouched(folder_of(event), text_of(event, "session_id"))
    ):
        from gptodo_proof.cli.stop_turn import answer_stop

        answer = answer_stop(event, message, transcript, arguments)
    return answer or (note(f"the last message was not checked: {trouble}") if trouble else {})


def _last_message(event: Event, transcript: str) -> tuple[str, str]:
    """The message, or why there is none. The transcript may lag behind, so it comes second."""
    if isinstance(message := event.get("last_assistant_message"), str):
        return message, ""
    if not transcript:
        return "", "the hook's input holds neither the message nor a transcript"
    from gptodo_proof.agents.transcript import last_message
    from gptodo_proof.model.errors import GateError

    try:
        message = last_message(transcript, this_turn=True)
    except GateError as error:
        return "", str(error)
    return message, "" if message else f"{transcript} holds no complete message of this turn"
