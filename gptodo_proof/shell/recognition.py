"""Finds the checks in a line that an agent ran, so that they alone can be run again."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from gptodo_proof.model.evidence import Evidence, Kind
from gptodo_proof.runners.classification import check_of, checks_of
from gptodo_proof.shell.invocation import SHELLS, inner_line, invocation
from gptodo_proof.shell.parser import parse_or_empty
from gptodo_proof.shell.syntax import Group, Script, Simple, Stage, Word
from gptodo_proof.shell.variables import is_harmless

# Dropped like everything else, but a line that holds them is still nothing but checks.
_DISPLAYS = ("head", "tail", "cat", "wc", "grep", "echo", "true")
_ACTIVATE = re.compile(r"[\w./-]*bin/activate")


class _Shell(NamedTuple):
    """What the earlier commands of a line have set up."""

    cwd: str | None = ""  # None once it cannot be known
    activate: str = ""
    exports: tuple[str, ...] = ()

    def moved(self, target: Word | None) -> "_Shell":
        if target is None or target.expands or target.text == "-" or self.cwd is None:
            return self._replace(cwd=None)
        activate = self.activate
        if activate and not activate.startswith("/") and not target.text.startswith(("/", "~")):
            if ".." in target.text:
                return self._replace(cwd=None)
            activate = posixpath.relpath(f"/{activate}", f"/{target.text}")
        start = "" if target.text.startswith("~") else self.cwd
        return self._replace(cwd=posixpath.join(start, target.text), activate=activate)


def checks_in(line: str) -> list[Evidence]:
    """The line's tests, builds, linters and type checkers, each as a command of its own."""
    found = _walk(line, parse_or_empty(line), _Shell())
    return list(dict.fromkeys(evidence for evidence in found if evidence))


def is_recognised(line: str) -> bool:
    """Whether running the line as it stands would do nothing but check."""
    found = list(_walk(line, parse_or_empty(line), _Shell()))
    return bool(found) and all(found)


def runs_whole_suite(command: str) -> bool:
    """Whether it runs tests without selecting files or tests."""
    checks = checks_of(parse_or_empty(command))
    return any(check.kind is Kind.TESTS and not (check.selects or check.idle) for check in checks)


def _walk(line: str, script: Script, shell: _Shell) -> Iterator[Evidence | None]:
    """Each check, and a None for everything that has or may have another effect."""
    for chain in script:
        if chain.background:
            yield None
        for pipeline in chain.pipelines:
            for stage in pipeline.stages:
                if pipeline.negated or _has_effects(stage):
                    yield None
                if isinstance(stage, Group):
                    if stage.opener in ("(", "{"):
                        yield from _walk(line, stage.bodies[0], shell)
                    else:
                        yield None
                elif prepared := _prepared(line, stage, shell):
                    shell = prepared
                    if shell.cwd is None:
                        yield None
                elif not (stage.argv and stage.argv[0] in _DISPLAYS and not stage.assignments):
                    yield from _command(line, stage, shell)


def _has_effects(stage: Stage) -> bool:
    words = stage.all_words if isinstance(stage, Simple) else []
    return any(word.scripts or word.obscure for word in words) or any(
        redirect.writes_file or redirect.operator[0] == "<" or redirect.target.expands
        for redirect in stage.redirects
    )


def _prepared(line: str, command: Simple, shell: _Shell) -> _Shell | None:
    """The shell after a `cd`, an `export` or the activation of a virtual environment."""
    name, arguments = command.argv[:1], command.words[1:]
    if command.assignments:
        return None
    if name in (["cd"], ["pushd"], ["popd"]):
        return shell.moved(arguments[0] if len(arguments) == 1 else None)
    if name in (["source"], ["."]) and len(arguments) == 1:
        activates = _ACTIVATE.fullmatch(arguments[0].text[:4096])
        return shell._replace(activate=arguments[0].text) if activates else None
    if name == ["export"] and arguments and all(map(is_harmless, arguments)):
        return shell._replace(exports=(*shell.exports, _spelt(line, command.words)))
    return None


def _command(line: str, command: Simple, shell: _Shell) -> Iterator[Evidence | None]:
    if inner := inner_line(command):
        plain = command.argv[0] in SHELLS and len(command.words) == 3 and not command.assignments
        script = parse_or_empty(inner.text) if plain and not inner.expands else ()
        yield from _walk(inner.text, script, shell) if script else (None,)
        return
    check, called = check_of(command), invocation(command)
    if (
        check is None
        or check.idle
        or check.acts
        or shell.cwd is None
        or any(word.expands or word.obscure for word in command.words)
        or any(re.search(r"\{.*,", word[:200]) for word in command.argv)
        or any(word.startswith(("-S", "--split")) for word in called.launcher_words)
        or not all(map(is_harmless, called.assignments))
    ):
        yield None
        return
    activation = [f"source {shlex.quote(shell.activate)}"] if shell.activate else []
    steps = [*activation, *shell.exports, _spelt(line, (*command.assignments, *command.words))]
    yield Evidence(check.kind, " && ".join(steps), cwd=shell.cwd)


def _spelt(line: str, words: tuple[Word, ...]) -> str:
    return " ".join(line[word.start : word.end] for word in words)
