"""Gets a syntax tree from tree-sitter-bash, steering around what that grammar misreads.

The grammar is shown a stand-in for the line: ASCII of the same length, so that each offset in the
tree is an offset in the line, and with the same structure, but spelt in ways that it reads well.
Text is always taken from the line itself.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from gptodo_proof.shell.syntax import ShellSyntaxError, Word

_LANGUAGE = Language(tree_sitter_bash.language())
_MOST_HERE_DOCUMENTS = 40  # each costs a parse
_LONGEST = 30_000  # without here-documents; the grammar's time on a broken line is quadratic
_IN_WORD = r"[^ \t\n|&;()<>]"
# Parts of a word at which the grammar may end it, or see something else begin.
_AS_LETTERS = (
    rf"(?<={_IN_WORD})(?:\\\n)++(?={_IN_WORD})",  # a word that goes on in the next line
    r"\\[^'\n]",  # not \', whose quote may close a string
    r"\$[\w$?!#@*-]",
    r"""\$(?![({\['"\\])""",  # any other that begins nothing
    r"[^\t\n -~]",
    r"(?<=[^ \t\n|&;()<>`])#",
    r"(?<=\w)[%@]",
    r"(?<=[<>]&)-",
    r"(?<![\w\[$])\[(?!\[\s)",  # the command `[` is like any other
    r"(?<!\$)\{(?![\s(\\])",
)
# It takes what follows these for a simple command. They are read from the gap that they leave.
_BEFORE_COMPOUND = r"(?<![^\s;&|(])(?:!|time)(?= ++(?:[{(!]|(?:if|for|while|until|case) ))"
_MISREAD = (
    f"(?P<letters>{'|'.join(_AS_LETTERS)})"
    rf"|(?P<blanks>(?:\\\n)++|{_BEFORE_COMPOUND})"
    r"|(?P<comparison>(?<=\s)==(?=\s))"
    r"|(?P<input><<-?(?![<=])|<>)"
    r"""|(?P<parameter>\$\{[^{}$`'"\\\n(]++\})"""  # with nothing in it that could nest
    r"|(?P<kept>\\'|<<<|\$\{\w++[#%]++)"
)
_HERE_DOCUMENT = (
    r"""(?<!<)<<(?![<=])(?P<strips_tabs>-?)[ \t]*+"""
    r"""(?P<mark>(?:'[^'\n]*+'|"[^"\n]*+"|\\.|[^\s|&;()<>'"`\\])++)"""
)


class LineTree(NamedTuple):
    root: Node
    documents: dict[int, Word]  # the body of each here-document, by the offset of its `<<`
    visible: str  # the line, with those bodies and their end marks blanked out


def read(line: str) -> LineTree:
    visible, documents = _without_here_documents(line)
    root = _tree(visible)
    if "\n" in visible and visible.count("|") > 1:
        root = _tree_without_pipes(root, visible)
    if root.has_error:
        raise ShellSyntaxError.at(line, _first_error(root))
    return LineTree(root, documents, visible)


def outermost(nodes: Sequence[Node], types: tuple[str, ...]) -> Iterator[Node]:
    """The nodes of these types in or below `nodes`, in order, without those within them."""
    pending = list(reversed(nodes))
    while pending:
        node = pending.pop()
        if node.type in types:
            yield node
        else:
            pending += reversed(node.children)


def _tree(text: str) -> Node:
    if len(text) - text.count(" ") > _LONGEST:
        raise ShellSyntaxError("it is too long")
    stand_in = re.sub(_MISREAD, _respelt, text, flags=re.ASCII)
    return Parser(_LANGUAGE).parse(f"{stand_in}\n".encode()).root_node


def _respelt(misread: re.Match[str]) -> str:
    width = len(misread[0])
    spellings = {
        "letters": "_" * width,
        "parameter": "${" + "v" * (width - 3) + "}",
        "blanks": "",
        "comparison": "!=",
        "input": "<",
    }
    return spellings.get(misread.lastgroup or "", misread[0]).ljust(width)


def _tree_without_pipes(root: Node, text: str) -> Node:
    """After a long pipeline the grammar may miss the end of the line. After a `;` it does not."""
    characters = list(text)
    for pipe in outermost([root], ("|", "|&")):
        if pipe.parent and pipe.parent.type == "pipeline":
            characters[pipe.start_byte : pipe.end_byte] = ";" if pipe.type == "|" else "&&"
    return _tree("".join(characters))


def _first_error(node: Node) -> int:
    while not node.is_error:
        broken = [child for child in node.children if child.has_error]
        if not broken:
            break
        node = broken[0]
    return node.start_byte


def _without_here_documents(line: str) -> tuple[str, dict[int, Word]]:
    """The grammar reads only the plainest of them, so it is shown `< MARK` and no body."""
    documents: dict[int, Word] = {}
    at = 0
    body_start = 0
    for _ in range(_MOST_HERE_DOCUMENTS):
        opening = re.compile(_HERE_DOCUMENT).search(line, at)
        if opening is None:
            return line, documents
        at = opening.end()
        line_end = re.compile(r"(?<!\\)\n|\Z").search(line, at)
        assert line_end
        if not _is_redirect(line[: line_end.start()], opening.start()):
            continue
        body_start = min(max(body_start, line_end.end()), len(line))  # it may follow another body
        documents[opening.start()], end = _here_document(line, opening, body_start)
        line = line[:body_start] + " " * (end - body_start) + line[end:]
        body_start = end
    raise ShellSyntaxError("it has too many here-documents")


def _is_redirect(text: str, at: int) -> bool:
    """Whether the `<<` at `at` is neither quoted nor arithmetic."""
    node = _tree(text).descendant_for_byte_range(at, at + 1)
    if node is None or node.parent is None:
        return False
    return node.type == "<" and node.parent.type != "binary_expression"


def _here_document(line: str, opening: re.Match[str], start: int) -> tuple[Word, int]:
    """Its body, and the offset after the line of its end mark."""
    mark = re.sub(r"""\\(.)|'([^']*)'|"([^"]*)\"""", r"\1\2\3", opening["mark"])
    indent = r"\t*+" if opening["strips_tabs"] else ""
    closing = re.compile(rf"^{indent}{re.escape(mark)}$\n?|\Z", re.MULTILINE).search(line, start)
    assert closing
    text = line[start : closing.start()]
    expands = mark == opening["mark"] and bool(re.search(r"[$`\\]", text))
    return Word(text, start, closing.start(), expands, obscure=expands), closing.end()
