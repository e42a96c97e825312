"""Our hooks in a Claude Code settings file."""

import contextlib
import hashlib
import json
import os
import re
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Any

from gptodo_proof.install import json_edits
from gptodo_proof.model.errors import FormatError, GateError
from gptodo_proof.store.json_documents import parse_json
from gptodo_proof.store.layout import proof_home
from gptodo_proof.system.files import write_atomic
from gptodo_proof.text.encoding import Decoded, decode

PROJECT_SETTINGS = ".claude/settings.json"
# Event -> our hook, and the seconds after which the client kills it.
EVENTS = {
    "SessionStart": ("session-start", 60),
    "Stop": ("stop", 600),
    "SubagentStop": ("stop", 600),
}
_OURS = re.compile(r"\bgptodo[-_]proof[\"']? hook (?:stop|session-start)\b")
# The file is committed, so it names no path of one machine. `arm` puts a link in the last folder.
_SEARCHED = "${CLAUDE_PROJECT_DIR:-.}/.venv/bin:$HOME/.local/bin:${PROOF_HOME:-$HOME/.proof}/bin"
_MISSING = (
    "gptodo-proof is not installed or did not start, so claims are not checked. "
    "Install the Python package gptodo-proof, then run: gptodo-proof arm"
)


def hook_group(event: str, *options: str) -> dict[str, Any]:
    """What goes into the event's list. The command exits 0 whatever happens: 2 would block."""
    hook, timeout = EVENTS[event]
    call = " ".join(["gptodo-proof hook", hook, *options])
    note = json.dumps({"systemMessage": _MISSING})
    command = f"PATH=\"$PATH:{_SEARCHED}\"; {call} || echo '{note}'"
    return {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}


def is_armed(settings: Path) -> bool:
    return "Stop" in armed_events(settings)


def armed_events(settings: Path) -> list[str]:
    return list(dict.fromkeys(place[1] for place in _our_hooks(_read(settings).text)))


def arm(settings: Path, *, subagents: bool = False) -> bool:
    """Add the hooks that are missing, and say whether any was."""
    file, armed = _read(settings), armed_events(settings)
    wanted = [event for event in EVENTS if subagents or event != "SubagentStop"]
    _link_program()
    if set(wanted) <= set(armed):
        return False
    if not armed:
        _note_empty_parts(settings, file.text)
    text = file.text if file.text.strip() else "{}\n"
    for event in (event for event in wanted if event not in armed):
        hooks, group = json.loads(text).get("hooks"), hook_group(event)
        if hooks is None:
            text = json_edits.appended(text, (), {event: [group]}, "hooks")
        elif event not in hooks:
            text = json_edits.appended(text, ("hooks",), [group], event)
        else:
            text = json_edits.appended(text, ("hooks", event), group)
    write_atomic(settings.resolve(), file.encode(text))
    return True


def disarm(settings: Path) -> bool:
    """Remove our hooks and whatever was added to hold them, and say whether there were any."""
    file = _read(settings)
    text = file.text
    if not _our_hooks(text):
        return False
    try:
        was_empty = dict(json.loads(_note_file(settings).read_bytes()))
    except (OSError, ValueError, TypeError):
        was_empty = {}
    while places := _our_hooks(text):
        text = _without(text, places[0], was_empty)
    emptied = not json.loads(text)
    if emptied and "absent" in was_empty:
        settings.resolve().unlink()
        if was_empty["absent"] == "folder" and not any(settings.parent.iterdir()):
            settings.parent.rmdir()
    else:
        write_atomic(settings.resolve(), file.encode(was_empty.get("", text) if emptied else text))
    with contextlib.suppress(OSError):
        _note_file(settings).unlink()
    return True


def _read(settings: Path) -> Decoded:
    try:
        data = settings.read_bytes()
    except FileNotFoundError:
        data = b""
    except OSError as error:
        raise GateError(f"cannot read {settings}: {error.strerror}") from error
    file = decode(data)
    try:
        hooks = parse_json(str(settings), data).get("hooks", {}) if file.text.strip() else {}
        if not isinstance(hooks, dict):
            raise FormatError(f'{settings}: "hooks" must be an object')
        for event in EVENTS:
            if not isinstance(hooks.get(event, []), list):
                raise FormatError(f'{settings}: "hooks.{event}" must be a list')
    except FormatError as error:
        raise FormatError(f"{error}; the file was left as it is") from error
    return file


def _our_hooks(text: str) -> list[tuple[str, str, int, str, int]]:
    events = json.loads(text.strip() or "{}").get("hooks", {})
    return [
        ("hooks", event, number, "hooks", index)
        for event in EVENTS
        for number, group in enumerate(events.get(event, []))
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for index, hook in enumerate(group["hooks"])
        if isinstance(hook, dict) and _OURS.search(str(hook.get("command")))
    ]


def _without(text: str, hook: json_edits.Place, was_empty: dict[str, str]) -> str:
    # The hook; then its group, its event and "hooks", each if that leaves it empty.
    for place in (hook, hook[:3], hook[:2], hook[:1]):
        text, parent = json_edits.removed(text, place), place[:-1]
        if json.loads(json_edits.text_at(text, parent)):
            break
        if parent and (spelt := was_empty.get(".".join(map(str, parent)))):
            return json_edits.replaced(text, parent, spelt)
    return text


def _note_empty_parts(settings: Path, text: str) -> None:
    """Once armed, an empty list that the user had looks like one that we added."""
    document = json.loads(text.strip() or "{}")
    hooks = document.get("hooks")
    names = (
        ["hooks"] if hooks == {} else [f"hooks.{e}" for e in EVENTS if hooks and hooks.get(e) == []]
    )
    was_empty = {name: json_edits.text_at(text, name.split(".")) for name in names}
    if not settings.exists():
        was_empty["absent"] = "file" if settings.parent.exists() else "folder"
    elif not document:
        was_empty[""] = text
    with contextlib.suppress(GateError):
        write_atomic(_note_file(settings), json.dumps(was_empty))


def _note_file(settings: Path) -> Path:
    return proof_home() / "armed" / hashlib.sha256(os.fsencode(settings.resolve())).hexdigest()


def _link_program() -> None:
    """Let the hooks find this installation, also when its virtual environment is not active."""
    folders = [sysconfig.get_path("scripts"), str(Path(sys.argv[0]).resolve().parent)]
    link = proof_home() / "bin" / "gptodo-proof"
    if program := shutil.which(link.name, path=os.pathsep.join(folders)):
        with contextlib.suppress(OSError):  # the hooks then say that it is missing
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(program)
