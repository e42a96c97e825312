"""Puts the gate into a pre-commit hook, beside whatever was there."""

import contextlib
import os
import re
import shlex
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from gptodo_proof.install.blocks import (
    block_in,
    marked,
    read_text,
    with_block,
    without_block,
    write_text,
)
from gptodo_proof.install.hook_site import HOOK, HookSite
from gptodo_proof.install.journal import SETUP_FOLDER, Journal
from gptodo_proof.model.policy import Policy
from gptodo_proof.system.files import shipped
from gptodo_proof.system.git import Repo

PURPOSE = "a gated task needs proof to close. `gptodo-proof uninstall` removes this."
_SHEBANG = "#!/bin/sh\n"
_SHELL_SHEBANG = re.compile(r"#![^\n]*\b(?:ba|da)?sh\b[^\n]*\n")
_EARLIER_HOOKS = "hooks-before-gptodo-proof"
_EARLIER_SUFFIX = ".before-gptodo-proof"


def gate_script(repo: Repo) -> Path:
    """This clone's copy of the gate, for committed files to call."""
    return repo.common_dir / SETUP_FOLDER / HOOK


def gate_text() -> str:
    return read_text(shipped(f"hooks/{HOOK}")).replace("@PYTHON@", shlex.quote(sys.executable))


def portable_call(policy: Policy) -> list[str]:
    """Shell lines for a committed file. In a clone without `init`, only tasks need the tool."""
    return [
        f'gate="$(git rev-parse --git-common-dir)/{SETUP_FOLDER}/{HOOK}";',
        'if [ -f "$gate" ]; then sh "$gate";',
        f"else git diff --cached --quiet -- {shlex.join(policy.task_dirs)} ||",
        "gptodo-proof hook pre-commit; fi || exit",
    ]


def install_hook(site: HookSite, file: Path, policy: Policy, journal: Journal) -> Iterator[str]:
    private, text = site.is_private(file), read_text(file)
    block = block_in(gate_text()) if private else marked(portable_call(policy), PURPOSE)
    runs = site.is_husky or os.access(file, os.X_OK)
    shebang = _SHELL_SHEBANG.match(text)
    takes_a_block = not private and not file.is_symlink() and runs and (shebang or site.is_husky)
    if block_in(text) or (text and takes_a_block):
        # First, since the script may end with `exit` or `exec`.
        updated = with_block(text, block, shebang.end() if shebang else 0)
        if journal.write(file.resolve(), updated) or not runs:
            if not runs:
                write_text(file.resolve(), updated, executable=True)
            yield f"{'Updated' if block_in(text) else 'Added'} the gate in {site.shown(file)}"
    elif os.path.lexists(file):
        earlier = _earlier_place(site, file)
        _move_aside(file, earlier)
        write_text(file, _wrapper(file, earlier) + block, executable=True)
        yield f"Wrote {site.shown(file)}; it first runs your hook, now {site.shown(earlier)}"
    else:
        with journal.watching(file, "hook"):
            write_text(file, _SHEBANG + block, executable=True)
        yield f"Wrote {site.shown(file)}"


def remove_from_hook(file: Path) -> None:
    """Our block; and the file, if it was only there for that."""
    if block_in(text := read_text(file)):
        if without_block(text) == _SHEBANG:
            file.unlink()
        else:
            write_text(file, without_block(text))


def unwrap_hook(site: HookSite, file: Path) -> Iterator[str]:
    """Put back the hook that `install_hook` moved aside."""
    earlier = _earlier_place(site, file)
    if not os.path.lexists(earlier):
        return
    # `pre-commit install` renames the hook that it finds, and keeps running it.
    for place in (file, file.with_name(f"{HOOK}.legacy")):
        if without_block(read_text(place)) == _wrapper(file, earlier):
            earlier.replace(place)
            if earlier.parent != file.parent:
                _remove_links(earlier.parent, file.parent)
            yield f"Restored {site.shown(place)}"
            return
    yield f"{site.shown(file)} has been edited, so your earlier hook stays at {site.shown(earlier)}"


def _earlier_place(site: HookSite, file: Path) -> Path:
    # Hooks dispatch on their own name, so it stays where a second folder bothers nobody.
    if site.is_private(file):
        return file.parent.with_name(_EARLIER_HOOKS) / HOOK
    return file.with_name(HOOK + _EARLIER_SUFFIX)


def _wrapper(file: Path, earlier: Path) -> str:
    # The earlier hook goes first: it may format and stage files, and the gate judges the result.
    path = f'"${{0%/*}}/{os.path.relpath(earlier, file.parent)}"'
    return f'{_SHEBANG}earlier={path}\n[ ! -x "$earlier" ] || "$earlier" "$@" || exit\n'


def _move_aside(file: Path, earlier: Path) -> None:
    earlier.parent.mkdir(exist_ok=True)
    if os.path.lexists(earlier):  # another tool has since overwritten our hook
        names = (earlier.with_name(f"{earlier.name}.{number}") for number in count(1))
        earlier.rename(next(name for name in names if not os.path.lexists(name)))
    file.rename(earlier)
    # Hooks find their helpers beside themselves.
    for sibling in file.parent.iterdir() if earlier.parent != file.parent else ():
        link = earlier.with_name(sibling.name)
        if sibling.suffix != ".sample" and not os.path.lexists(link):
            link.symlink_to(os.path.relpath(sibling, link.parent))


def _remove_links(folder: Path, targets: Path) -> None:
    for link in folder.iterdir():
        if link.is_symlink() and link.readlink() == Path("..", targets.name, link.name):
            link.unlink()
    with contextlib.suppress(OSError):  # it still holds a hook of the user's
        folder.rmdir()
