"""`[evidence] allow`: the commands that a packet may run."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from gptodo_proof.runners.invocation import SHELLS
from gptodo_proof.shell.commands import (
    assignments,
    every_command,
    inner_line,
    is_harmless,
)
from gptodo_proof.shell.parser import parse, parse_or_empty
from gptodo_proof.shell.syntax import (
    Group,
    Pipeline,
    Script,
    ShellSyntaxError,
    Simple,
    Stage,
    Word,
    commands,
    pipelines,
)

# Filters that read only their input, by the arguments that keep it so.
_FILTERS = {
    "head": r"(?: -[nc] ?-?\d++| -\d++)*+",
    "tail": r"(?: -[nc] ?\+?\d++| -\d++)*+",
    "cat": "",
    "wc": r"(?: -[lwcm]++)*+",
    "sort": r"(?: -[nruh]++)*+",
    "uniq": r"(?: -[cdu]++)*+",
    "grep": r"(?: -[qivcEFwxon]++| -[ABCm] ?\d++)*+ [^ -][^ ]*+",
}
_DEEPEST = 10


def objection(line: str, cwd: str, allowed: Sequence[str]) -> str:
    """Why the line may not run, or "" if it may."""
    entries = [_entry(text) for text in allowed]
    try:
        script = parse(line)
        walk = _Walk([entry for entry in entries if entry], cwd, _is_straight(script))
        return next(walk.script(script), "")
    except ShellSyntaxError as error:
        return f"it cannot be checked against [evidence] allow: {error}"


def link_out(line: str, folder: Path, root: Path) -> str:
    """The target of a `cd` that could follow a link out of `root`, or ""."""
    folders = {folder}
    for command in every_command(parse_or_empty(line)):
        if command.argv[:1] != ["cd"]:
            continue
        for target in command.argv[1:]:
            # An earlier `cd` may have been undone, so every folder so far is a possible start.
            spelt = {Path(os.path.normpath(start / target)) for start in folders}
            folders |= {path for path in spelt if path.is_relative_to(root) and os.path.isdir(path)}  # noqa: PTH112
            if not all(path.resolve().is_relative_to(root) for path in folders):
                return target
    return ""


def _is_straight(script: Script) -> bool:
    """Whether each command runs only after all before it succeeded, in the one shell."""
    return len(script) == 1 and all(map(_is_straight_step, script[0].pipelines))


def _is_straight_step(pipeline: Pipeline) -> bool:
    stages = pipeline.stages
    if pipeline.joiner == "||" or pipeline.negated:
        return False
    for stage in stages:
        if not isinstance(stage, Simple) or not _is_flat(stage):
            return False
        if len(stages) > 1 and stage.argv[:1] == ["cd"]:  # which moves only a subshell
            return False
    return True


def _is_flat(command: Simple) -> bool:
    return inner_line(command) is None and not any(word.scripts for word in command.all_words)


def _entry(text: str) -> list[str]:
    found = list(commands(parse_or_empty(text)))
    words = [*found[0].assignments, *found[0].words] if len(found) == 1 else []
    return [word.text for word in words]


def _matches(entry: Sequence[str], words: Sequence[Word]) -> bool:
    return len(entry) <= len(words) and all(
        not word.expands
        and (word.text == pattern or (fnmatchcase(word.text, pattern) and not _escapes(word.text)))
        for pattern, word in zip(entry, words, strict=False)
    )


def _escapes(text: str) -> bool:
    """`scripts/*` must not stand for `scripts/../../bin/rm`, however the dots are spelt."""
    return bool(re.search(r"(?<!\.)\.\.(?!\.)|[{*?\[].*/", text[:4096]))


class _Walk:
    """Goes through a line and yields each objection."""

    def __init__(self, entries: list[list[str]], cwd: str, straight: bool) -> None:
        self.entries = entries
        self.cwd = cwd
        self.straight = straight
        self.shells = 0

    def script(self, script: Script) -> Iterator[str]:
        for pipeline in pipelines(script):
            for index, stage in enumerate(pipeline.stages):
                yield from self.surroundings(stage)
                yield from self.expansions(stage)
                if isinstance(stage, Simple):
                    yield from self.command(stage, piped=index > 0)

    def surroundings(self, stage: Stage) -> Iterator[str]:
        if isinstance(stage, Group) and stage.opener == "function":
            yield "a function cannot be checked against [evidence] allow"
        elif isinstance(stage, Group) and stage.opener not in ("(", "{", "if", "case"):
            yield f"a `{stage.opener}` loop cannot be checked against [evidence] allow"
        for redirect in stage.redirects:
            if redirect.writes_file or redirect.target.text.startswith(("/dev/tcp", "/dev/udp")):
                yield f"[evidence] allow does not let output go to {redirect.target.text}"
            elif redirect.target.expands or redirect.target.obscure:
                yield f"{redirect.target.text} cannot be checked against [evidence] allow"

    def expansions(self, stage: Stage) -> Iterator[str]:
        for word in stage.all_words:
            if word.obscure:
                yield f"{word.text} cannot be checked against [evidence] allow"
            for script in word.scripts:
                yield from self.script(script)

    def command(self, command: Simple, piped: bool) -> Iterator[str]:
        if self.is_listed_with_variables(command):
            return
        for assignment in assignments(command):
            if not is_harmless(assignment):
                yield f"[evidence] allow does not let {assignment.text.partition('=')[0]} be set"
        if command.words and not (piped and self.is_filter(command)):
            yield from self.program(command)

    def is_listed_with_variables(self, command: Simple) -> bool:
        words = [*command.assignments, *command.words]
        return any("=" in entry[0] and _matches(entry, words) for entry in self.entries)

    def program(self, command: Simple) -> Iterator[str]:
        argv = command.argv
        starts_shell = len(argv) == 3 and argv[0] in SHELLS and argv[1] == "-c"
        if argv[0] == "cd":
            yield from self.change_directory(command)
        elif starts_shell and not command.words[2].expands:
            self.shells += 1
            if self.shells > _DEEPEST:
                raise ShellSyntaxError("it starts too many shells")
            yield from self.script(parse(argv[2]))
        elif not any(_matches(entry, command.words) for entry in self.entries):
            yield f"`{' '.join(argv)}` is not in [evidence] allow"

    def is_filter(self, command: Simple) -> bool:
        name, *arguments = (word.replace(" ", "_") for word in command.argv)
        literal = not any(word.expands for word in command.words)
        spelt = "".join(f" {argument}" for argument in arguments)
        return literal and name in _FILTERS and bool(re.fullmatch(_FILTERS[name], spelt))

    def change_directory(self, command: Simple) -> Iterator[str]:
        target = command.argv[1] if len(command.argv) == 2 else "~"
        reached = posixpath.normpath(posixpath.join(self.cwd, target))
        unknown = target.startswith(("~", "-")) or re.search(r"[$`*?{\[]", target)
        if unknown or reached.startswith(("/", "../")) or reached == "..":
            yield f"`{' '.join(command.argv)}` may leave the repository"
        if self.straight:
            self.cwd = reached
        elif ".." in target:  # it may fail or be undone, so assume the folder nearest to the root
            self.cwd = ""
