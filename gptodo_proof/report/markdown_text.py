"""Other people's words, kept as text in GitHub's Markdown."""

import re

from gptodo_proof.text.terminal import one_line, plain

# GitHub makes mentions, links, references, emoji and formulae of these after it has undone
# every escape. Only code is left alone.
_LIVE_WORD = re.compile(r"(?i)@[\w-]|//|www\.|#\d|\bGH-\d|(?<!:):[\w+-]{1,40}:|\$")
_MARKUP = re.compile(r"[\\`*\[\]|~#]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+=:])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# GitHub's parser does not match very long delimiters, so no run may call for one.
_LONG_RUN = re.compile(r"`{40}(?=`)")


def words(text: str) -> str:
    """One line of prose, safe in a heading, a paragraph or a list item."""
    spelt = (
        code(word)
        if _LIVE_WORD.search(word)
        else _MARKUP.sub(r"\\\g<0>", word).translate(_ENTITIES)
        for word in one_line(text).split()
    )
    return _BLOCK_START.sub(r"\1\\\2", " ".join(spelt))


def code(text: str) -> str:
    """One line as inline code."""
    text = _LONG_RUN.sub(r"\g<0> ", one_line(text))
    ticks = "`" * (_longest_run(text) + 1)
    padding = " " if "`" in text else ""
    return f"{ticks}{padding}{text}{padding}{ticks}" if text else ""


def cell(markdown: str) -> str:
    """Inline code for a table, where a pipe would end the cell."""
    return markdown.replace("|", "\\|")


def fenced(text: str, language: str = "text") -> str:
    text = _LONG_RUN.sub(r"\g<0> ", plain(text)).strip("\n")
    fence = "`" * max(3, _longest_run(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
