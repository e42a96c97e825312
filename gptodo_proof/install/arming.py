"""Our hooks in the settings file of an agent's client.

Such a file has the form `{"hooks": {EVENT: [{"hooks": [{"command": ...}]}]}}`.
"""

import contextlib
import hashlib
import json
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from gptodo_proof.agents.clients import DEFAULT_CLIENT, HookClient
from gptodo_proof.install.edits import json_appended, json_removed, json_replaced, json_text_at
from gptodo_proof.install.journal import Journal, JournalEntry
from gptodo_proof.model.errors import FormatError, GateError
from gptodo_proof.store.json_documents import parse_json
from gptodo_proof.store.layout import proof_home
from gptodo_proof.system.files import write_atomic
from gptodo_proof.text.encoding import Decoded, decode

_OUR_COMMAND = re.compile(r"\bgptodo[-_]proof[\"']? hook (?:stop|session-start)\b")
_KIND = "hooks"  # in the journal


class _HookPlace(NamedTuple):
    event: str
    group: int
    number: int  # within the group


def is_armed(settings: Path, client: HookClient = DEFAULT_CLIENT) -> bool:
    return client.stop_event in armed_events(settings, client)


def armed_events(settings: Path, client: HookClient = DEFAULT_CLIENT) -> list[str]:
    places = _our_hooks(_read(settings, client).text, client)
    return list(dict.fromkeys(place.event for place in places))


def arm(settings: Path, client: HookClient = DEFAULT_CLIENT, *, subagents: bool = False) -> bool:
    """Add the hooks that are missing, and say whether any was."""
    armed = armed_events(settings, client)
    wanted = [event for event in client.events if subagents or event != client.subagent_event]
    missing = [event for event in wanted if event not in armed]
    _link_program()
    if not missing:
        return False

    content = _read(settings, client)
    text = content.text if content.text.strip() else "{}\n"
    for event in missing:
        text = _with_group(text, event, client.hook_group(event))
    file = settings.resolve()
    journal = _journal_of(file)
    if not armed:
        journal.forget()  # whatever we added earlier, someone else has removed
    with journal.watching(file, _KIND):
        write_atomic(file, content.encode(text))
    return True


def disarm(settings: Path, client: HookClient = DEFAULT_CLIENT) -> bool:
    """Remove our hooks and whatever was added to hold them, and say whether there were any."""
    if not armed_events(settings, client):
        return False
    file = settings.resolve()
    journal = _journal_of(file)
    original = _original_text(journal.entry(file))
    journal.undo({_KIND: lambda file: _remove_hooks(file, client, original)})
    _remove_hooks(file, client, original=None)  # those from before the journal, as in a clone
    return True


def _read(settings: Path, client: HookClient) -> Decoded:
    try:
        data = settings.read_bytes()
    except FileNotFoundError:
        data = b""
    except OSError as error:
        raise GateError(f"cannot read {settings}: {error.strerror}") from error
    content = decode(data)
    if content.text.strip():
        try:
            _check_form(settings, parse_json(str(settings), data), client)
        except FormatError as error:
            raise FormatError(f"{error}; the file was left as it is") from error
    return content


def _check_form(settings: Path, document: dict[str, Any], client: HookClient) -> None:
    hooks = document.get("hooks", {})
    if not isinstance(hooks, dict):
        raise FormatError(f'{settings}: "hooks" must be an object')
    for event in client.events:
        if not isinstance(hooks.get(event, []), list):
            raise FormatError(f'{settings}: "hooks.{event}" must be a list')


def _parsed(text: str) -> Any:
    return json.loads(text.strip() or "{}")


def _our_hooks(text: str, client: HookClient) -> Iterator[_HookPlace]:
    groups_by_event = _parsed(text).get("hooks", {})
    for event in client.events:
        for group_number, group in enumerate(groups_by_event.get(event, [])):
            if not isinstance(group, dict) or not isinstance(group.get("hooks"), list):
                continue
            for number, hook in enumerate(group["hooks"]):
                if isinstance(hook, dict) and _OUR_COMMAND.search(str(hook.get("command"))):
                    yield _HookPlace(event, group_number, number)


def _with_group(text: str, event: str, group: dict[str, Any]) -> str:
    hooks = _parsed(text).get("hooks")
    if hooks is None:
        return json_appended(text, (), {event: [group]}, "hooks")
    if event not in hooks:
        return json_appended(text, ("hooks",), [group], event)
    return json_appended(text, ("hooks", event), group)


def _remove_hooks(file: Path, client: HookClient, original: str | None) -> None:
    """`original` is the text from before `arm`, if known. What was empty there is kept."""
    content = _read(file, client)
    text = content.text
    while place := next(_our_hooks(text, client), None):
        text = _without_hook(text, place, original or "")
    if text == content.text:
        return
    if original is not None and not _parsed(original) and not _parsed(text):
        text = original
    write_atomic(file, content.encode(text))


def _without_hook(text: str, hook: _HookPlace, original: str) -> str:
    """Remove the hook; then its group, its event and "hooks", each if that has left it empty."""
    hooks = ("hooks",)
    event = (*hooks, hook.event)
    group = (*event, hook.group)
    for place in ((*group, "hooks", hook.number), group, event, hooks):
        text = json_removed(text, place)
        holder = place[:-1]
        if json.loads(json_text_at(text, holder)):
            break
        if holder in _empty_parts(original):
            return json_replaced(text, holder, json_text_at(original, holder))
    return text


def _empty_parts(text: str) -> list[tuple[str, ...]]:
    hooks = _parsed(text).get("hooks")
    if hooks is None:
        return []
    if not hooks:
        return [("hooks",)]
    return [("hooks", event) for event, groups in hooks.items() if groups == []]


def _original_text(entry: JournalEntry | None) -> str | None:
    if entry is None:
        return None
    return decode(os.fsencode(entry.before or "")).text


def _journal_of(file: Path) -> Journal:
    """Each settings file has its own, since it may lie outside any repository."""
    store = proof_home() / "armed" / hashlib.sha256(os.fsencode(file)).hexdigest()
    with contextlib.suppress(OSError):
        store.parent.mkdir(parents=True, exist_ok=True)
        store.parent.chmod(0o700)  # the journal holds the settings, which may hold keys
    journal = Journal(store, Path(file.anchor), optional=True)
    entry = _entry_from_old_note(store, file)
    if entry:
        journal.record(file, entry)
    return journal


def _entry_from_old_note(store: Path, file: Path) -> JournalEntry | None:
    """Earlier versions noted only what had been absent or empty, and how it was spelt."""
    try:
        note = dict(json.loads(store.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    if "edits" in note:
        return None
    if "absent" in note:
        folders = [str(file.parent)] if note["absent"] == "folder" else []
        return JournalEntry(_KIND, None, None, folders)
    if "" in note:
        return JournalEntry(_KIND, note[""], None, [])
    if not note:
        return None
    events = ", ".join(f'"{name.removeprefix("hooks.")}": {spelt}' for name, spelt in note.items())
    hooks = note.get("hooks", f"{{{events}}}")
    return JournalEntry(_KIND, f'{{"hooks": {hooks}}}', None, [])


def _link_program() -> None:
    """Let the hooks find this installation, also when its virtual environment is not active."""
    folders = [sysconfig.get_path("scripts"), str(Path(sys.argv[0]).resolve().parent)]
    link = proof_home() / "bin" / "gptodo-proof"
    program = shutil.which(link.name, path=os.pathsep.join(folders))
    if program:
        with contextlib.suppress(OSError):  # the hooks then say that it is missing
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(program)
