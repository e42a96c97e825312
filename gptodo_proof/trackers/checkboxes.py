"""The checkboxes of a task's body, read as Markdown and only when someone looks at them."""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, overload

from gptodo_proof.model.task import Criterion

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_TICKS = ("[x]", "[X]", "✅")
# The emoji are gptodo's marks, and `#1` is Backlog.md's numbering.
_BOX = r"(?P<mark>\[[ xX~/-]\](?!\()|✅|🏃)[ \t]*(?:#\d+ )?"
_TEXT_BLOCKS = ("inline", "fence", "code_block")
_HIDES_ITS_CONTENT = r"(?is)<!--.*?(?:-->|\Z)|<(pre|code|script|style)\b.*?(?:</\1>|\Z)"
_DEEPEST = 100  # a list and its item count one each


class Checkboxes(Sequence[Criterion]):
    """Compares, hashes and prints as the tuple of its criteria.

    Loading the Markdown parser takes longer than a whole plain close, and few runs need it.
    """

    def __init__(self, body: str) -> None:
        self._body = body

    @functools.cached_property
    def _criteria(self) -> tuple[Criterion, ...]:
        return tuple(_criteria_in(self._body, html=True))

    @overload
    def __getitem__(self, index: int) -> Criterion: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Criterion]: ...
    def __getitem__(self, index: int | slice) -> Criterion | Sequence[Criterion]:
        return self._criteria[index]

    def __len__(self) -> int:
        return len(self._criteria)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Checkboxes):
            return self._body == other._body or self._criteria == other._criteria
        return self._criteria == other

    def __hash__(self) -> int:
        return hash(self._criteria)

    def __repr__(self) -> str:
        return repr(self._criteria)


@functools.cache
def _block_parser(*, html: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": html, "maxNesting": _DEEPEST})
    return parser.disable(["inline", "reference"])  # `[x]: done` is a box, and no link's target


def _criteria_in(markdown: str, *, html: bool) -> Iterator[Criterion]:
    tokens = _block_parser(html=html).parse(markdown)
    for index, token in enumerate(tokens):
        if token.type == "html_block":
            # A list that directly follows a tag such as <details> is not rendered, but is meant.
            yield from _criteria_in(re.sub(_HIDES_ITS_CONTENT, "", token.content), html=False)
        elif token.type == "list_item_open":
            criterion = _criterion(_own_text(tokens, index))
            if criterion:
                yield criterion


def _own_text(tokens: Sequence["Token"], opening: int) -> str:
    """That of the list item which opens at `opening`, without the lists within it."""
    lines: list[str] = []
    depth = 0
    for index in range(opening, len(tokens)):
        token = tokens[index]
        if token.type.startswith("list_item"):
            depth += token.nesting
        if depth == 0:
            break
        if depth == 1 and token.type in _TEXT_BLOCKS:
            is_example = not lines and token.type != "inline"
            if is_example:
                return ""
            lines += token.content.strip().split("\n")
    return " ".join(line.strip() for line in lines)


def _criterion(text: str) -> Criterion | None:
    box = re.match(_BOX, text)
    return Criterion(text[box.end() :].strip(), ticked=box["mark"] in _TICKS) if box else None
