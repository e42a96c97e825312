"""Rewrites a shell line so that a pipe, `; echo` or `>/dev/null` hides nothing from us.

The line still does what it did. Each check also notes its exit code, and output that would have
been cut away or thrown out is kept.
"""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gptodo_proof.runners.classification import Check, check_of, checks_of
from gptodo_proof.shell import inert
from gptodo_proof.shell.invocation import inner_line, invocation
from gptodo_proof.shell.parser import parse_or_empty
from gptodo_proof.shell.syntax import Chain, Group, Pipeline, Script, Simple, Stage

STATUSES, HIDDEN_OUTPUT = "statuses", "hidden-output"
_CUTTERS = ("head", "tail", "cat", "less", "more")


class Watched(NamedTuple):
    text: str
    is_check: bool
    has_fallback: bool = False  # `first || second`: the second one decides


@dataclass
class Watcher:
    folder: Path
    itemise: bool
    additions: dict[str, str]  # what to append when the line sets one of these variables itself
    watched: list[Watched] = field(default_factory=list)

    def rewrite(self, line: str, decides: bool = True, shown: bool = True) -> str:
        """`decides`: its exit code is the verdict. `shown`: its output comes to us."""
        before = len(self.watched)
        rewriting = _Rewriting(self, line)
        rewriting.script(parse_or_empty(line), decides, shown)
        if len(self.watched) == before:
            return rewriting.result()
        notes = shlex.quote(str(self.folder / STATUSES))
        function = f'_proof() {{ set -- $? $1; echo "$2 $1" >>{notes}; return $1; }}'
        return f"{function}; {rewriting.result()}"

    def statuses(self) -> list[tuple[Watched, int]]:
        """Each watched command's exit codes, in the order in which they came."""
        notes = self.folder / STATUSES
        rows = [line.split() for line in notes.read_text().splitlines()] if notes.exists() else []
        return [(self.watched[int(row[0])], int(row[1])) for row in rows if len(row) == 2]


class _Rewriting:
    def __init__(self, watcher: Watcher, line: str) -> None:
        self.watcher, self.line = watcher, line
        self.kept = shlex.quote(str(watcher.folder / HIDDEN_OUTPUT))
        self.edits: list[tuple[int, int, str]] = []

    def result(self) -> str:
        pieces, at = [], 0
        # The sort is stable, so insertions at one place keep their order.
        for start, end, text in sorted(self.edits, key=lambda edit: edit[:2]):
            pieces += [self.line[at:start], text]
            at = end
        return "".join([*pieces, self.line[at:]])

    def insert(self, at: int, text: str) -> None:
        self.edits.append((at, at, text))

    def note(self, start: int, end: int, is_check: bool, has_fallback: bool = False) -> str:
        self.watcher.watched.append(Watched(self.line[start:end], is_check, has_fallback))
        return f"_proof {len(self.watcher.watched) - 1}"

    def script(self, script: Script, decides: bool, shown: bool) -> None:
        real = inert.real_chains(script)
        last = real[-1] if real and decides else None
        for chain in script:
            start, end = chain.pipelines[0].stages[0].start, chain.pipelines[-1].stages[-1].end
            covered = chain is last and chain is not script[-1]
            if covered:
                self.insert(start, "{ ")
            self.chain(chain, chain is last, shown)
            if covered:
                self.insert(end, f"; {self.note(start, end, is_check=False)}; }}")

    def chain(self, chain: Chain, decides: bool, shown: bool) -> None:
        for index, pipeline in enumerate(chain.pipelines):
            later = chain.pipelines[index + 1 :]
            otherwise = tuple(step for step in later if step.joiner == "||")
            has_fallback = bool(checks_of((Chain(otherwise, background=False),)))
            counts = decides and not otherwise and not pipeline.negated
            self.pipeline(pipeline, counts, shown, has_fallback)

    def pipeline(self, pipeline: Pipeline, decides: bool, shown: bool, has_fallback: bool) -> None:
        stages, producer = pipeline.stages, inert.producer(pipeline)
        holds_check = [_holds_check(stage) for stage in stages]
        for index, stage in enumerate(stages):
            piped = index < len(stages) - 1
            check = check_of(stage) if isinstance(stage, Simple) else None
            watched = (check and not check.idle) or (decides and piped and stage is producer)
            if watched:
                self.insert(stage.start, "{ ")
            self.stage(stage, check, decides and stage is producer, shown and not piped)
            if watched:
                note = self.note(stage.start, stage.end, check is not None, has_fallback)
                self.close(stage, note)
            if piped and holds_check[index] and not any(holds_check[index + 1 :]):
                self.protect(stages[index + 1 :], shown)
                return

    def close(self, stage: Stage, note: str) -> None:
        """Note the exit code, even under `set -e`, and keep what went to a log file."""
        logs = [r.target for r in stage.redirects if r.writes_file and r.operator in (">", "&>")]
        if logs and not logs[0].scripts and _holds_check(stage):
            log = self.line[logs[0].start : logs[0].end]
            copy = f"[ ! -f {log} ] || cat {log} >>{self.kept}"
            ending = f" && {note} || {note} && _s=0 || _s=$?; {copy}; (exit $_s); }}"
        elif isinstance(stage, Group):  # && would switch `set -e` off inside it
            ending = f"; {note}; }}"
        else:
            ending = f" && {note} || {note}; }}"
        self.insert(stage.end, ending)

    def protect(self, readers: tuple[Stage, ...], shown: bool) -> None:
        """Keep all of a check's output, and let no reader end it early by closing the pipe."""
        if shown and all(map(_only_cuts, readers)):
            self.edits.append((readers[0].start, readers[-1].end, "cat"))
        else:
            self.insert(readers[0].start, f"tee -a {self.kept} | {{ ")
            self.insert(readers[-1].end, " && _s=0 || _s=$?; cat >/dev/null; exit $_s; }")

    def stage(self, stage: Stage, check: Check | None, decides: bool, shown: bool) -> None:
        shown = shown and not any(redirect.writes_file for redirect in stage.redirects)
        for redirect in stage.redirects:
            target = redirect.target
            if (
                target.text == "/dev/null"
                and redirect.operator in (">", "&>")
                and _holds_check(stage)
            ):
                append = ">" if redirect.operator == ">" else ""  # an old bash has no &>>
                operator_end = len(self.line[: target.start].rstrip())
                self.edits.append((operator_end, target.end, append + self.kept))
        if isinstance(stage, Group):
            for body in stage.bodies:
                self.script(body, decides and stage.opener in ("(", "{"), shown)
            return
        for word in stage.all_words:
            # What is in backticks was parsed apart, so its places are not this line's.
            for script in () if "`" in self.line[word.start : word.end] else word.scripts:
                self.script(script, decides=False, shown=False)
        self.keep_variables(stage)
        if (inner := inner_line(stage)) and not inner.expands:
            rewritten = self.watcher.rewrite(inner.text, decides, shown)
            self.edits.append((inner.start, inner.end, shlex.quote(rewritten)))
        elif check and not check.idle:
            self.ask_for_names(stage, check)

    def keep_variables(self, command: Simple) -> None:
        exported = command.words[1:] if command.argv[:1] == ["export"] else ()
        for word in (*invocation(command).assignments, *exported):
            name, is_set, _ = word.text.partition("=")
            if is_set and name in self.watcher.additions:
                self.insert(word.end, shlex.quote(self.watcher.additions[name]))

    def ask_for_names(self, command: Simple, check: Check) -> None:
        if check.name.startswith("unittest") and "--" not in check.arguments:
            self.insert(command.words[-1].end, " -v")
        elif check.name == "manage.py test" and self.watcher.itemise:
            self.insert(command.words[-1].end, " -v 2")
        elif check.name == "cargo test" and self.watcher.itemise:
            if "--no-fail-fast" not in check.arguments:
                self.insert(command.words[-len(check.arguments) - 1].end, " --no-fail-fast")
            quiet = (word for word in command.words if word.text in ("-q", "--quiet"))
            self.edits += [(word.start, word.end, "") for word in quiet]


def _holds_check(stage: Stage) -> bool:
    script = (Chain((Pipeline((stage,), negated=False, joiner=""),), background=False),)
    return any(not check.idle for check in checks_of(script))


def _only_cuts(stage: Stage) -> bool:
    if not isinstance(stage, Simple) or any(redirect.writes_file for redirect in stage.redirects):
        return False
    program, *arguments = stage.argv or [""]
    return program in _CUTTERS and all(word[:1] in "-+" or word.isdigit() for word in arguments)
