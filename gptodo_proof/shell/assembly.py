"""Groups a row of words and operators into commands, pipelines and chains."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from gptodo_proof.shell.syntax import (
    Chain,
    Group,
    Pipeline,
    Redirect,
    Script,
    ShellSyntaxError,
    Simple,
    Stage,
    Word,
)

_ASSIGNMENT = r"[A-Za-z_][A-Za-z0-9_]*+(?:\[[^]]*+\])?\+?="
# As the name of a command, one of these shows that a compound command was missed.
_RESERVED = (
    "{ } [[ ]] ! if then elif else fi case esac for select while until do done in function coproc"
)
_CONNECTORS = ("&&", "||", "|", "|&")


class Operator(NamedTuple):
    text: str  # without the descriptor in front
    start: int
    end: int
    document: Word | None = None  # the body of a here-document


Token = Word | Operator | Stage
_AnyToken = TypeVar("_AnyToken", bound=Token)


def joined(tokens: Sequence[_AnyToken]) -> list[_AnyToken | Word]:
    """With the pieces of a word, such as `--name=` and `"a b"`, made one."""
    rows: list[list[Word] | _AnyToken] = []
    for token in tokens:
        last = rows[-1] if rows else None
        if not isinstance(token, Word):
            rows.append(token)
        elif isinstance(last, list) and last[-1].end == token.start:
            last.append(token)
        else:
            rows.append([token])
    return [Word.of(row) if isinstance(row, list) else row for row in rows]


def assemble(line: str, tokens: Sequence[Token]) -> Script:
    chains = []
    row: list[Token] = []
    for token in joined(tokens):
        if not _is_one_of(token, (";", "&", "\n")):
            row.append(token)
        elif row and not _is_one_of(row[-1], _CONNECTORS):
            chains.append(_chain(line, row, background=_is_one_of(token, ("&",))))
            row = []
        elif not _is_one_of(token, ("\n",)):
            raise ShellSyntaxError.at(line, token.start)
    if row:
        chains.append(_chain(line, row, background=False))
    return tuple(chains)


def _is_one_of(token: Token, operators: tuple[str, ...]) -> bool:
    return isinstance(token, Operator) and token.text in operators


def _split(line: str, row: list[Token], operators: tuple[str, ...]) -> list[list[Token]]:
    """The parts of the row between these operators. None of them may be empty."""
    parts: list[list[Token]] = [[]]
    for token in row:
        if not _is_one_of(token, operators):
            parts[-1].append(token)
        elif parts[-1] and token is not row[-1]:
            parts.append([])
        else:
            raise ShellSyntaxError.at(line, token.start)
    return parts


def _chain(line: str, row: list[Token], *, background: bool) -> Chain:
    operators = [token.text for token in row if isinstance(token, Operator)]
    joiners = ["", *(text for text in operators if text in ("&&", "||"))]
    parts = zip(_split(line, row, ("&&", "||")), joiners, strict=True)
    return Chain(tuple(_pipeline(line, part, joiner) for part, joiner in parts), background)


def _pipeline(line: str, row: list[Token], joiner: str) -> Pipeline:
    negated = False
    first = 0
    while first + 1 < len(row):
        spelt = line[row[first].start : row[first].end]
        times_a_group = spelt == "time" and not isinstance(row[first + 1], (Word, Operator))
        if spelt == "!":
            negated = not negated
        elif not times_a_group:  # before a simple command, `time` is one of the launchers
            break
        first += 1
    stages = [_stage(line, part) for part in _split(line, row[first:], ("|", "|&"))]
    return Pipeline(tuple(stages), negated, joiner)


def _stage(line: str, row: list[Token]) -> Stage:
    first = row[0]
    if not isinstance(first, (Simple, Group)):
        return _simple(line, row)
    words, redirects = _words_and_redirects(line, row[1:])
    if words:
        raise ShellSyntaxError.at(line, words[0].start)
    return first._replace(redirects=redirects, end=row[-1].end)


def _simple(line: str, row: list[Token]) -> Simple:
    if line[row[0].start : row[0].end].replace("\\\n", "") in _RESERVED.split():
        raise ShellSyntaxError.at(line, row[0].start)
    words, redirects = _words_and_redirects(line, row)
    name = 0
    while name < len(words) and re.match(_ASSIGNMENT, line[words[name].start : words[name].end]):
        name += 1
    return Simple(words[:name], words[name:], redirects, row[0].start, row[-1].end)


def _words_and_redirects(
    line: str, row: list[Token]
) -> tuple[tuple[Word, ...], tuple[Redirect, ...]]:
    words = []
    redirects = []
    tokens = iter(row)
    for token in tokens:
        if isinstance(token, Word):
            words.append(token)
            continue
        target = next(tokens, None)
        if not isinstance(token, Operator) or not isinstance(target, Word):
            raise ShellSyntaxError.at(line, token.start)
        if token.document:
            target = target._replace(obscure=True)  # we cannot tell what its reader does with it
        redirects.append(Redirect(token.text, target, token.document))
    return tuple(words), tuple(redirects)
