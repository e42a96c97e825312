"""Parses a line of bash."""

import functools
import re

from gptodo_proof.shell.assembly import assemble
from gptodo_proof.shell.syntax import Script, ShellSyntaxError, Word

_ONLY_PLAIN_WORDS = r"[\w ./:=@,+-]*+"


# Many rules ask about the same line, and a parsed line is immutable.
@functools.lru_cache(maxsize=1024)
def parse(line: str) -> Script:
    if re.fullmatch(_ONLY_PLAIN_WORDS, line):
        return assemble(line, [Word(word[0], *word.span()) for word in re.finditer("[^ ]+", line)])
    from gptodo_proof.shell.tokens import script_of  # most lines can do without loading the grammar

    return script_of(line)


@functools.lru_cache(maxsize=1024)  # which remembers a line that does not parse, too
def parse_or_empty(line: str) -> Script:
    try:
        return parse(line)
    except ShellSyntaxError:
        return ()
