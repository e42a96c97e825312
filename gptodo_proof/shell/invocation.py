"""Which program a simple command really starts, behind `uv run`, `npx`, `env` and their like."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gptodo_proof.shell.parser import parse_or_empty
from gptodo_proof.shell.syntax import Script, Simple, Word, commands

SHELLS = ("sh", "bash", "zsh", "dash")

# Launchers, each with its options that take a value.
_UV_OPTIONS = (
    "--with --with-requirements --extra --group --python -p --project --directory --package"
)
_LAUNCHERS = {
    "env": "-u -C",
    "cross-env": "",
    "time": "",
    "timeout": "-s -k",
    "nice": "-n",
    "stdbuf": "",
    "exec": "",
    "xvfb-run": "-s -n",
    "uv run": f"{_UV_OPTIONS} --env-file --only-group --no-group",
    "uvx": f"{_UV_OPTIONS} --from",
    "poetry run": "",
    "pdm run": "",
    "pipenv run": "",
    "hatch run": "",
    "rye run": "",
    "conda run": "-n -p",
    "coverage run": "--source --rcfile --omit --include",
    "bundle exec": "",
    "npx": "-p --package",
    "bunx": "",
    "npm exec": "",
    "pnpm exec": "",
    "yarn exec": "",
    "c8": "-r --reporter",
    "nyc": "-r --reporter",
    "python": "-W -X",
}
_PYTHON = re.compile(r"(?:python|pypy)[\d.]*+")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*+=")


class Invocation(NamedTuple):
    program: str  # without its folder; for `python -m pytest`, the module
    path: str  # as it was written
    arguments: tuple[str, ...]
    assignments: tuple[Word, ...]
    launcher_words: tuple[str, ...] = ()


def program_name(path: str) -> str:
    name = path.rpartition("/")[2]
    return "python" if _PYTHON.fullmatch(name) else name


def invocation(command: Simple) -> Invocation:
    argv, assignments, at = command.argv, list(command.assignments), 0
    while (inner := _launched(argv, at)) is not None:
        assignments += [word for word in command.words[at:inner] if _ASSIGNMENT.match(word.text)]
        at = inner
    path = argv[at] if argv else ""
    return Invocation(
        program_name(path), path, tuple(argv[at + 1 :]), tuple(assignments), tuple(argv[:at])
    )


def _launched(argv: Sequence[str], at: int) -> int | None:
    """Where the command begins that the launcher at `at` starts, if it is one."""
    if at + 1 >= len(argv):
        return None
    name = program_name(argv[at])
    if (pair := f"{name} {argv[at + 1]}") in _LAUNCHERS:
        name, at = pair, at + 1
    if name not in _LAUNCHERS:
        return None
    at += 1
    while at < len(argv) and (argv[at].startswith("-") or _ASSIGNMENT.match(argv[at])):
        if argv[at] in ("-c", "-", "--call"):
            return None
        if argv[at] == "-m":
            return at + 1 if at + 1 < len(argv) else None
        at += 2 if argv[at] in _LAUNCHERS[name].split() else 1
    at += name == "timeout"  # its duration
    return at if at < len(argv) else None


def inner_line(command: Simple) -> Word | None:
    """The line that `bash -c` is given."""
    called = invocation(command)
    if called.program not in SHELLS:
        return None
    words = command.words[len(called.launcher_words) + 1 :]
    flags = (at for at, word in enumerate(words[:-1]) if re.fullmatch("-[a-z]*c[a-z]?", word.text))
    at = next(flags, None)
    return None if at is None else words[at + 1]


def every_command(script: Script) -> Iterator[Simple]:
    """Every simple command, with those of `bash -c` in its place."""
    for command in commands(script):
        inner = inner_line(command)
        yield from every_command(parse_or_empty(inner.text)) if inner else (command,)
