"""What a parsed command starts, and whether the variables that it sets change that."""

import re
from collections.abc import Iterator
from itertools import pairwise

from gptodo_proof.runners.classification import ToolCall, classify
from gptodo_proof.runners.invocation import SHELLS, Invocation, invocation_of, is_assignment
from gptodo_proof.shell.parser import parse, parse_or_empty
from gptodo_proof.shell.syntax import Script, Simple, Word, commands

# Variables that can change which code runs.
_STEERING = (
    r"(?i)PATH|PRELOAD|OPTS?$|OPTIONS|FLAGS|ARGS|SHELL|CMD|COMMAND|WRAPPER|RUNNER|LINKER|CONFIG|HOME"
    r"|PLUGIN|STARTUP|EDITOR|PAGER|BROWSER|PROXY|INDEX|REGISTRY|TOOLCHAIN|UPDATE|BLESS|OVERWRITE"
    r"|^(?:LD|DYLD|GIT|BASH|MAKE|PERL|RUBY|SSH|PS\d|PIP_|UV_(?!NO_|OFFLINE|FROZEN))"
    r"|^(?:ENV|IFS|CC|CXX|CPP|AR|GO|GOROOT|GOENV|RUSTC|RUSTDOC|CARGO|NODE|NPM|PYTEST|VIRTUAL_ENV)$"
    r"|^PYTHON(?!UNBUFFERED|DONTWRITE|HASHSEED|UTF8|IOENCODING|DEVMODE|FAULTHANDLER)"
)
_OWN_FOLDER = (
    r"(?:(?:\$PWD|\$\{PWD\})(?:/|(?=:|$))|(?![/~]))(?:[\w/-]|\.(?!\.))*+|\$\{?PYTHONPATH\}?"
)
_HARMLESS_VALUES = {
    "PYTHONPATH": rf"(?:{_OWN_FOLDER})(?::(?:{_OWN_FOLDER})){{0,20}}",
    "NODE_OPTIONS": r"(?:--(?:experimental-vm-modules|max.old.space.size=\d++) ?)++",
}
_PLAIN_VALUE = r"[\w.,:/@+=*-]*+"
_MOST_NESTED_DOCUMENTS = 3  # which bounds the recursion


def invocation(command: Simple) -> Invocation:
    return invocation_of(command.argv)


def tool_call(command: Simple) -> ToolCall | None:
    return classify(invocation(command))


def tool_calls(script: Script) -> list[ToolCall]:
    return list(filter(None, map(tool_call, every_command(script))))


def every_command(script: Script) -> Iterator[Simple]:
    """Every simple command, with those of `bash -c` in its place."""
    for command in commands(script):
        inner = inner_line(command)
        if inner:
            yield from every_command(parse_or_empty(inner.text))
        else:
            yield command


def inner_line(command: Simple) -> Word | None:
    """The line that `bash -c` is given, or the here-document that a shell runs."""
    called = invocation(command)
    if called.program not in SHELLS:
        return None
    arguments = command.words[len(called.launcher_words) + 1 :]
    for flag, line in pairwise(arguments):
        if re.fullmatch("-[a-z]*c[a-z]?", flag.text):
            return line
    reads_input = all(word.text.startswith("-") or word.text == "pipefail" for word in arguments)
    return _document(command) if reads_input else None


def _document(command: Simple) -> Word | None:
    for redirect in command.redirects:
        if redirect.operator == "<<<":
            return redirect.target
        if redirect.document and redirect.document.text.count("<<") <= _MOST_NESTED_DOCUMENTS:
            return redirect.document
    return None


def check_syntax(line: str) -> None:
    """Raise ShellSyntaxError unless it parses, with each line that it spells out for a shell."""
    for command in commands(parse(line)):
        inner = inner_line(command)
        if inner and not inner.expands:
            check_syntax(inner.text)


def assignments(command: Simple) -> list[Word]:
    """Those before the command, and those that it gives to a launcher such as `env`."""
    launcher_words = command.words[: len(invocation(command).launcher_words)]
    return [*command.assignments, *(word for word in launcher_words if is_assignment(word.text))]


def is_harmless(assignment: Word) -> bool:
    """Whether it is a setting such as CI=1, and leaves alone which code runs."""
    name, _, value = assignment.text.partition("=")
    if assignment.scripts or assignment.obscure:
        return False
    if name in _HARMLESS_VALUES:
        return bool(re.fullmatch(_HARMLESS_VALUES[name], value))
    if not name.isidentifier() or re.search(_STEERING, name):
        return False
    return bool(re.fullmatch(_PLAIN_VALUE, value))
