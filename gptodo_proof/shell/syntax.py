"""A parsed shell line. Every part knows its place in the text, so that it can be rewritten."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple


class ShellSyntaxError(ValueError):
    @classmethod
    def at(cls, line: str, offset: int) -> "ShellSyntaxError":
        rest = line[offset : offset + 20]
        return cls(f"unexpected {rest!r}" if rest.strip() else "it ends too soon")


class Word(NamedTuple):
    text: str  # without quotes; an expansion stays as it was written
    start: int
    end: int
    expands: bool = False  # holds a variable or a substitution
    obscure: bool = False  # holds an expansion that could run code which we do not see
    scripts: tuple["Script", ...] = ()  # its substitutions

    @classmethod
    def of(cls, pieces: Sequence["Word"]) -> "Word":
        return cls(
            "".join(piece.text for piece in pieces),
            pieces[0].start,
            pieces[-1].end,
            any(piece.expands for piece in pieces),
            any(piece.obscure for piece in pieces),
            tuple(script for piece in pieces for script in piece.scripts),
        )


class Redirect(NamedTuple):
    operator: str  # without the descriptor in front
    target: Word
    document: Word | None = None  # the body of a here-document

    @property
    def writes_file(self) -> bool:
        duplicates = self.operator == ">&" and (self.target.text + "0").lstrip("-").isdigit()
        harmless = self.target.text in ("/dev/null", "/dev/stdout", "/dev/stderr")
        return ">" in self.operator and not duplicates and not harmless


class Simple(NamedTuple):
    assignments: tuple[Word, ...]
    words: tuple[Word, ...]
    redirects: tuple[Redirect, ...]
    start: int
    end: int

    @property
    def argv(self) -> list[str]:
        return [word.text for word in self.words]

    @property
    def all_words(self) -> list[Word]:
        return [*self.assignments, *self.words, *(redirect.target for redirect in self.redirects)]


class Group(NamedTuple):
    opener: str  # "(", "{", "if", "case", "for", "while", "until" or "function"
    bodies: tuple["Script", ...]
    words: tuple[Word, ...]  # what follows `for`, what `case` compares, or a function's name
    redirects: tuple[Redirect, ...]
    start: int
    end: int

    @property
    def all_words(self) -> list[Word]:
        return [*self.words, *(redirect.target for redirect in self.redirects)]


Stage = Simple | Group


class Pipeline(NamedTuple):
    stages: tuple[Stage, ...]
    negated: bool
    joiner: str  # what comes before it: "&&", "||" or nothing


class Chain(NamedTuple):
    """Pipelines joined by && and ||."""

    pipelines: tuple[Pipeline, ...]
    background: bool


Script = tuple[Chain, ...]


def pipelines(script: Script) -> Iterator[Pipeline]:
    """Every pipeline, those in groups included."""
    for chain in script:
        for pipeline in chain.pipelines:
            yield pipeline
            for stage in pipeline.stages:
                if isinstance(stage, Group):
                    for body in stage.bodies:
                        yield from pipelines(body)


def commands(script: Script) -> Iterator[Simple]:
    """Every simple command outside substitutions."""
    for pipeline in pipelines(script):
        yield from (stage for stage in pipeline.stages if isinstance(stage, Simple))
