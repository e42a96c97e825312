"""Tells a setting such as CI=1 from an assignment that changes which code runs."""

import re

from gptodo_proof.shell.syntax import Word

_STEERING = re.compile(
    r"PATH|PRELOAD|OPTS?$|OPTIONS|FLAGS|ARGS|SHELL|CMD|COMMAND|WRAPPER|RUNNER|LINKER|CONFIG|HOME"
    r"|PLUGIN|STARTUP|EDITOR|PAGER|BROWSER|PROXY|INDEX|REGISTRY|TOOLCHAIN|UPDATE|BLESS|OVERWRITE"
    r"|^(?:LD|DYLD|GIT|BASH|MAKE|PERL|RUBY|SSH|PS\d|PIP_|UV_(?!NO_|OFFLINE|FROZEN))"
    r"|^(?:ENV|IFS|CC|CXX|CPP|AR|GO|GOROOT|GOENV|RUSTC|RUSTDOC|CARGO|NODE|NPM|PYTEST|VIRTUAL_ENV)$"
    r"|^PYTHON(?!UNBUFFERED|DONTWRITE|HASHSEED|UTF8|IOENCODING|DEVMODE|FAULTHANDLER)",
    re.IGNORECASE,
)
_OWN_FOLDER = (
    r"(?:(?:\$PWD|\$\{PWD\})(?:/|(?=:|$))|(?![/~]))(?:[\w/-]|\.(?!\.))*+|\$\{?PYTHONPATH\}?"
)
_HARMLESS_VALUES = {
    "PYTHONPATH": re.compile(rf"(?:{_OWN_FOLDER})(?::(?:{_OWN_FOLDER})){{0,20}}"),
    "NODE_OPTIONS": re.compile(r"(?:--(?:experimental-vm-modules|max.old.space.size=\d++) ?)++"),
}
_PLAIN_VALUE = re.compile(r"[\w.,:/@+=*-]*+")


def is_harmless(assignment: Word) -> bool:
    name, _, value = assignment.text.partition("=")
    if assignment.scripts or assignment.obscure:
        return False
    if name in _HARMLESS_VALUES:
        return bool(_HARMLESS_VALUES[name].fullmatch(value))
    return (
        name.isidentifier() and not _STEERING.search(name) and bool(_PLAIN_VALUE.fullmatch(value))
    )
