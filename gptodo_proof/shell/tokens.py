"""Reads the grammar's tree as words, operators and compound commands, in the order of the line.

The tree is believed on where a quote, a substitution or a compound command ends. It is not believed
on which command a word or a redirect belongs to: it hangs the `>log` of `cd a && x >log -q` on the
whole list, and takes `-q` for a second file. Whatever in it does not fit the text is an error.
"""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from gptodo_proof.shell import grammar
from gptodo_proof.shell.assembly import Operator, Token, assemble, joined
from gptodo_proof.shell.syntax import Group, Script, ShellSyntaxError, Simple, Word

_DEEPEST = 30
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_EXPANSIONS = (*_SUBSTITUTIONS, "expansion", "arithmetic_expansion", "array")
_QUOTES = ("string", "raw_string", "ansi_c_string")
_COMPOUNDS = (
    *("subshell", "compound_statement", "test_command", "function_definition"),
    *("if_statement", "case_statement", "while_statement"),
    *("for_statement", "c_style_for_statement"),
)
_CLAUSES = ("do_group", "elif_clause", "else_clause")
_DIVIDERS = ("then", "elif", "else", "fi", "do", "done", ")", "}")
_CASE_ENDINGS = (";;", ";&", ";;&")

_OPERATOR = r"\d*+(?:<<<|<<-?|<[>&]?|>[>&|]?)|&>>?|&&?|\|[|&]?|;"
_GAP = r"(?:[ \t]|\\\n)++|(?P<newline>\n)|(?P<keyword>!|time)|(?P<stray>.)"
_BARE = r"""(?:\\.|\\\Z|[^ \t\n|&;()<>'"`\\])*+"""
_PATTERN = r"""(?:\\.|\$(?!\()|[<>](?!\()|[^'"`\\$<>])*+"""
_DOUBLE_QUOTED = r"""(?:\\.|\$(?![({\[])|[^"`\\$])*+"""
_PLAIN_VARIABLE = r"\$\{\w++(?::?-[\w./:-]*+)?\}"


def script_of(line: str) -> Script:
    tree = grammar.read(line)
    reader = _Reader(line, tree)
    script = reader.script(tree.root.children, 0, len(line))
    if reader.unclaimed:
        raise ShellSyntaxError.at(line, min(reader.unclaimed))
    return script


class _Reader:
    def __init__(self, line: str, tree: grammar.LineTree) -> None:
        self.line = line
        self.visible = tree.visible
        self.unclaimed = dict(tree.documents)  # here-documents whose `<<` has not been met
        self.depth = 0

    def text(self, node: Node) -> str:
        return self.line[node.start_byte : node.end_byte]

    def expect(self, pattern: str, start: int, end: int) -> str:
        text = self.line[start:end]
        if text != self.visible[start:end] or not re.fullmatch(pattern, text, re.DOTALL):
            raise ShellSyntaxError.at(self.line, start)
        return text

    # Commands

    def script(self, nodes: Sequence[Node], start: int, end: int) -> Script:
        self.depth += 1
        if self.depth > _DEEPEST:
            raise ShellSyntaxError("it is nested too deeply")
        script = assemble(self.line, self.tokens(nodes, start, end))
        self.depth -= 1
        return script

    def tokens(self, nodes: Sequence[Node], start: int, end: int) -> list[Token]:
        tokens: list[Token] = []
        at = start
        for node in _units(nodes):
            if node.end_byte <= at:  # the rest of an operator
                continue
            tokens += self.gap(at, node.start_byte)
            if node.type == "comment":
                self.check_comment(node, tokens)
                at = node.end_byte
            else:
                tokens.append(self.token(node, max(at, node.start_byte)))
                at = tokens[-1].end
        return [*tokens, *self.gap(at, end)]

    def gap(self, start: int, end: int) -> Iterator[Token]:
        """What the grammar skipped, or was not shown."""
        for found in re.compile(_GAP).finditer(self.visible, start, end):
            if found.lastgroup == "newline":
                yield Operator("\n", *found.span())
            elif found.lastgroup == "keyword":
                yield Word(found[0], *found.span())
            elif found.lastgroup == "stray":
                raise ShellSyntaxError.at(self.line, found.start())

    def check_comment(self, node: Node, before: list[Token]) -> None:
        if before and isinstance(before[-1], Word) and before[-1].end == node.start_byte:
            raise ShellSyntaxError.at(self.line, node.start_byte)
        self.expect(r"#[^\n]*+", node.start_byte, node.end_byte)

    def token(self, node: Node, start: int) -> Token:
        if node.type in _COMPOUNDS:
            return self.compound(node)
        operator = re.compile(_OPERATOR, re.ASCII).match(self.line, start)
        if node.type in _EXPANSIONS or operator is None:
            return self.word(node, _BARE)
        if self.line.startswith(("<(", ">("), operator.end() - 1):
            return self.word(node, _BARE)
        text = operator[0].lstrip("0123456789")
        if text not in ("<<", "<<-"):
            return Operator(text, *operator.span())
        document = self.unclaimed.pop(operator.end() - len(text), None)
        if document is None:
            raise ShellSyntaxError.at(self.line, start)
        return Operator(text, *operator.span(), document)

    # Compound commands

    def compound(self, node: Node) -> Simple | Group:
        start, end = node.start_byte, node.end_byte
        parts = _parts(node)
        opener = parts[0].type
        if opener in ("[[", "(("):
            return Simple((), self.condition(node), (), start, end)
        if node.type == "function_definition":
            return self.function(node)
        if opener == "case":
            return self.case(node)
        if opener == "[" or (opener == "{" and self.line[start + 1] not in " \t\n(\\"):
            raise ShellSyntaxError.at(self.line, start)
        words: tuple[Word, ...] = ()
        if opener in ("for", "select"):
            header = [part for part in node.children if part != node.child_by_field_name("body")]
            words = (self.opaque(header[1].start_byte, header[-1].end_byte, header),)
            parts = _parts(node.children[-1])
            opener = "for"
        return Group(opener, tuple(self.bodies(parts)), words, (), start, end)

    def bodies(self, parts: list[Node]) -> Iterator[Script]:
        """The commands between each keyword and the next."""
        opening = 0
        for index, part in enumerate(parts):
            if index and part.type in _DIVIDERS:
                yield self.script(
                    parts[opening + 1 : index], parts[opening].end_byte, part.start_byte
                )
                opening = index

    def function(self, node: Node) -> Group:
        parts = node.children
        name = parts[1] if parts[0].type == "function" else parts[0]
        index = next(index for index, part in enumerate(parts) if part.type in _COMPOUNDS)
        body = self.script(parts[index : index + 1], parts[index].start_byte, parts[index].end_byte)
        words = (self.word(name, _BARE),)
        return Group("function", (body,), words, (), node.start_byte, parts[index].end_byte)

    def case(self, node: Node) -> Group:
        words = self.words(node.children_by_field_name("value"))
        bodies = []
        for item in node.children:
            if item.type != "case_item":
                continue
            words += self.words(item.children_by_field_name("value"))
            parts = [part for part in item.children if part.type not in _CASE_ENDINGS]
            index = [part.type for part in parts].index(")")
            bodies.append(
                self.script(parts[index + 1 :], parts[index].end_byte, parts[-1].end_byte)
            )
        return Group("case", tuple(bodies), tuple(words), (), node.start_byte, node.end_byte)

    def condition(self, node: Node) -> tuple[Word, ...]:
        """`[[ ]]` or `(( ))`, as the words of a command of that name."""
        opener, *inner, closer = node.children
        if opener.type == "((":
            words = [self.opaque(opener.end_byte, closer.start_byte, inner)]
        else:
            words = self.words(inner)
        return (self.word(opener, _PATTERN), *words, self.word(closer, _PATTERN))

    # Words

    def words(self, nodes: Sequence[Node]) -> list[Word]:
        """Those of a test or a pattern, where `|`, `<` and `(` are no operators."""
        return joined([self.word(node, _PATTERN) for node in _units(nodes)])

    def word(self, node: Node, bare: str) -> Word:
        start, end = node.start_byte, node.end_byte
        if node.type in _EXPANSIONS:
            return self.expansion(node)
        if node.type == "string":
            return self.string(node)
        if node.type == "raw_string":
            return Word(self.expect("'[^']*+'", start, end)[1:-1], start, end)
        if node.type == "ansi_c_string":
            text = self.expect(r"\$'(?:\\.|[^'\\])*+'", start, end)
            return Word(text[2:-1], start, end, expands=True, obscure=True)
        return self.bare(start, end, bare)

    def bare(self, start: int, end: int, pattern: str) -> Word:
        word = self.literal(start, end, pattern, escapable=".")
        is_translated = self.line.startswith('$"', end - 1)
        return word._replace(obscure=True) if is_translated else word

    def literal(self, start: int, end: int, pattern: str, escapable: str) -> Word:
        spelt = self.expect(pattern, start, end)
        text = re.sub(rf"\\\n|\\({escapable})", r"\1", spelt)
        unescaped = re.sub(r"(?s)\\.", r"\\", spelt)
        expands = bool(re.search(r"\$[\w$?!#@*-]", unescaped))
        return Word(text, start, end, expands, obscure=bool(re.search(r"\$[\\{\[]", unescaped)))

    def string(self, node: Node) -> Word:
        pieces = []
        opening = self.line.index('"', node.start_byte)
        at = opening + 1
        for child in grammar.outermost(node.children, _EXPANSIONS):
            expansion = self.expansion(child)
            pieces += [self.quoted(at, expansion.start), expansion]
            at = expansion.end
        pieces.append(self.quoted(at, node.end_byte - 1))
        return Word.of(pieces)._replace(start=node.start_byte, end=node.end_byte)

    def quoted(self, start: int, end: int) -> Word:
        return self.literal(start, end, _DOUBLE_QUOTED, escapable=r'[$`"\\]')

    def expansion(self, node: Node) -> Word:
        # Within quotes, the grammar counts the blanks before it as part of it.
        text = self.text(node).lstrip()
        start, end = node.end_byte - len(text), node.end_byte
        if re.fullmatch(_PLAIN_VARIABLE, text):
            return Word(text, start, end, expands=True)
        if node.type not in _SUBSTITUTIONS or text.startswith("$(("):
            return self.opaque(start, end, node.children)
        opener, *inner, closer = node.children
        is_ticked = text.endswith("`")
        if is_ticked:
            self.expect(r"\$?`(?:\\.|[^`\\])*+`", start, end)
        script = self.script(inner, opener.end_byte, closer.start_byte)
        return Word(text, start, end, True, is_ticked and "\\" in text, (script,))

    def opaque(self, start: int, end: int, parts: Sequence[Node]) -> Word:
        """Arithmetic, an array or the like, of which only the substitutions are read."""
        scripts: list[Script] = []
        for substitution in grammar.outermost(parts, _SUBSTITUTIONS):
            scripts += self.expansion(substitution).scripts
        return Word(self.line[start:end], start, end, True, True, tuple(scripts))


def _parts(node: Node) -> list[Node]:
    """Its children, with each clause replaced by its keywords and commands."""
    parts = []
    for child in node.children:
        parts += child.children if child.type in _CLAUSES else [child]
    return parts


def _units(nodes: Sequence[Node]) -> Iterator[Node]:
    """The leaves, where a quote, an expansion and a compound command each count as one."""
    pending = list(reversed(nodes))
    while pending:
        node = pending.pop()
        if node.type == "function_definition":  # its redirects are taken as those of the group
            pending += reversed(node.children_by_field_name("redirect"))
        if node.type in (*_QUOTES, *_EXPANSIONS, *_COMPOUNDS) or not node.child_count:
            yield node
        else:
            pending += reversed(node.children)
