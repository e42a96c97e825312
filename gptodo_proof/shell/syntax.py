"""A parsed shell line. Every part knows its place in the text, so that it can be rewritten."""

from collections.abc import Iterator
from typing import NamedTuple


class Word(NamedTuple):
    text: str  # without quotes; an expansion stays as it was written
    start: int
    end: int
    expands: bool = False  # holds a variable or a substitution
    obscure: bool = False  # holds an expansion that could run code which we do not see
    scripts: tuple["Script", ...] = ()  # its substitutions


class Redirect(NamedTuple):
    operator: str  # without the descriptor in front
    target: Word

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
    opener: str  # "(", "{", "if", "for", "while" or "until"
    bodies: tuple["Script", ...]
    words: tuple[Word, ...]  # what follows `for`
    redirects: tuple[Redirect, ...]
    start: int
    end: int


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
