"""Tells a script that judges the code from a program that is itself under repair.

No run can tell: a mended program and a weakened script both fail as they were, and pass as they
are. So a script counts as part of a check only if it shows what it is for.
"""

import posixpath
import re
from collections.abc import Iterator

from gptodo_proof.checks import roles
from gptodo_proof.checks.diff import Diff
from gptodo_proof.model.evidence import Kind
from gptodo_proof.runners.classification import classify
from gptodo_proof.runners.invocation import Invocation
from gptodo_proof.runners.tools import ACTING_WORDS
from gptodo_proof.shell.commands import every_command, invocation
from gptodo_proof.shell.parser import parse_or_empty
from gptodo_proof.text.settings_files import read_settings

_CHECKING = r"checks?|tests?|ci|qa|e2e|smoke|accept(?:ance)?|verify|repro(?:duce)?|typecheck"
_PERHAPS_CHECKING = r"lint|validate|compare|gate|cover(?:age)?|regressions?|sanity"
_CHECK_FOLDER = r"(?:^|/)(?:\.?ci|checks?|qa|acceptance|tests?|e2e)/"
_STARTS_A_PROGRAM = r"(?<![\w/])(?:\./|python[\d.]* |node )"
_COMPARES = r"\bassert|\| *(?:grep -\w*q|diff|cmp)\b|(?:test|\[) \"?\$\(.*\)\"? ="
_ASSERTS_AT_TOP_LEVEL = r"(?m)^assert\b"


def invocations_in(text: str) -> Iterator[Invocation]:
    """The programs that a line or a script starts, as far as it can be parsed."""
    whole = parse_or_empty(text)
    lines = text.replace("\\\n", " ").splitlines()
    for script in [whole] if whole else map(parse_or_empty, lines):
        yield from map(invocation, every_command(script))


def kinds_started(script: str) -> set[Kind]:
    """The kinds of check that a line or a script is seen to start."""
    return {check.kind for check in map(classify, invocations_in(script)) if check}


def starts_a_check(script: str) -> bool:
    return bool(kinds_started(script) - {Kind.BUILD})


def is_shell(path: str, text: str) -> bool:
    return path.endswith((".sh", ".bash")) or re.match(r"#!.*\b(?:ba|da|z)?sh\b", text) is not None


def is_named_as_a_check(path: str) -> bool:
    return _is_named(_CHECKING, path) or re.search(_CHECK_FOLDER, path) is not None


def looks_like_a_check(path: str, text: str, kind: Kind, *, has_arguments: bool) -> bool:
    """Of a script that a check of this `kind` starts. Arguments suggest a program on trial."""
    if is_named_as_a_check(path) or (kind is Kind.BUILD and _is_named("build|compile", path)):
        return True
    if _is_named(_PERHAPS_CHECKING, path):
        return kind is not Kind.COMMAND or not has_arguments
    if _is_named("|".join(ACTING_WORDS.split()), path):
        return False
    if is_shell(path, text) and starts_a_check(text):
        return True
    return not has_arguments and _asserts(path, text)


def is_product(path: str, diff: Diff) -> bool:
    """Whether the project ships this changed program, or has tests for it."""
    if path not in diff.changed_sources:
        return False
    return path.startswith(("src/", "cmd/")) or _is_packaged(path, diff) or _is_tested(path, diff)


def _is_named(words: str, path: str) -> bool:
    parts = re.split(r"[\W_\d]+", posixpath.basename(path).lower())
    return any(re.fullmatch(f"(?:run)?(?:{words})", part) for part in parts)


def _asserts(path: str, text: str) -> bool:
    if is_shell(path, text):
        return bool(re.search(_STARTS_A_PROGRAM, text) and re.search(_COMPARES, text))
    return re.search(_ASSERTS_AT_TOP_LEVEL, text) is not None


def _is_packaged(path: str, diff: Diff) -> bool:
    package = posixpath.join(posixpath.dirname(path), "__init__.py")
    if package in diff.old.listing and not re.match(r"(?:scripts?|tools|ci)/", path):
        return True
    manifest = read_settings("package.json", diff.old.text("package.json"))
    entries = [value for key, value in manifest.items() if key[0] in ("bin", "main", "exports")]
    if path in entries or f"./{path}" in entries:
        return True
    commands = read_settings("pyproject.toml", diff.old.text("pyproject.toml"))
    module = path.removesuffix(".py").replace("/", ".")
    return any(str(value).startswith(f"{module}:") for value in commands.values())


def _is_tested(path: str, diff: Diff) -> bool:
    """Whether a test imports the file, or names it in a string."""
    name = posixpath.basename(path)
    stem, suffix = posixpath.splitext(name)
    imports = rf"""(?m)^\s*(?:from|import) (?:\w+\.)*{re.escape(stem)}\b|/{re.escape(stem)}["']"""
    quotes = rf"""["'/]{re.escape(name if suffix else path)}["']"""
    programs = (other for other in diff.new.listing if roles.is_program(other) and other != path)
    tests = [other for other in programs if re.search(r"(?:test|spec)(?!.*\.sh$)", other)]
    return any(re.search(f"{imports}|{quotes}", text) for text in diff.new.texts(tests))
