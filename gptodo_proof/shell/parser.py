"""Parses the part of bash that people type on one line. `case` and functions are not part of it."""

import functools
import re

from gptodo_proof.shell.syntax import Chain, Group, Pipeline, Redirect, Script, Simple, Stage, Word

_DEEPEST = 30
_BLANK = re.compile(r"(?:[ \t]|\\\n)*+(?:#[^\n]*+)?")
_PLAIN = re.compile(r"""[^ \t\n|&;()<>'"\\$`]++""")
_QUOTED = re.compile(r"""[^"\\$`]++""")
_VARIABLE = re.compile(r"\$(?:\w++|[?$!#@*-]|\{\w++(?::?-[\w./:-]*+)?\})")
_REDIRECT = re.compile(r"\d*+(<<<|<<-?|<>|<&|>>|>&|>\||[<>](?!\())|(&>>?)")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*+\+?=")
_ANSI_QUOTE = re.compile(r"\$'((?:[^'\\]|\\.)*+)'", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*+)`", re.DOTALL)
_CLOSERS = {"(": ")", "{": "}", "if": "fi", "for": "done", "while": "done", "until": "done"}
_DIVIDERS = ("then", "elif", "else", "do")
_ENDINGS = (*_CLOSERS.values(), *_DIVIDERS)


class ShellSyntaxError(ValueError):
    pass


# Many rules ask about the same line, and a parsed line is immutable.
@functools.lru_cache(maxsize=1024)
def parse(line: str) -> Script:
    return _Parser(line).whole()


@functools.lru_cache(maxsize=1024)  # which remembers a line that does not parse, too
def parse_or_empty(line: str) -> Script:
    try:
        return parse(line)
    except ShellSyntaxError:
        return ()


class _Parser:
    def __init__(self, text: str, depth: int = 0) -> None:
        self.text, self.at, self.depth = text, 0, depth
        self.here_documents: list[str] = []  # the end marks of those that start on the next line

    def whole(self) -> Script:
        script = self.script()
        if self.at < len(self.text):
            raise self.unexpected()
        return script

    def unexpected(self) -> ShellSyntaxError:
        rest = self.text[self.at : self.at + 20]
        return ShellSyntaxError(f"unexpected {rest!r}" if rest else "it ends too soon")

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def sees(self, *tokens: str) -> bool:
        return self.text.startswith(tokens, self.at)

    def take(self, *tokens: str) -> str:
        self.match(_BLANK)
        token = next(filter(self.sees, tokens), "")
        self.at += len(token)
        return token

    def keyword(self) -> str:
        """The next word if it is bare, as a reserved word must be; else the next character."""
        self.match(_BLANK)
        bare = _PLAIN.match(self.text, self.at)
        if bare and not self.text.startswith(("'", '"', "\\", "$", "`"), bare.end()):
            return bare[0]
        return "" if bare else self.text[self.at : self.at + 1]

    def skip_lines(self) -> None:
        while self.take("\n"):
            for mark in self.here_documents:
                end = re.compile(rf"^\t*+{re.escape(mark)}$", re.M).search(self.text, self.at)
                self.at = min(end.end() + 1, len(self.text)) if end else len(self.text)
            self.here_documents.clear()

    def script(self) -> Script:
        self.depth += 1
        if self.depth > _DEEPEST:
            raise ShellSyntaxError("it is nested too deeply")
        chains = []
        self.skip_lines()
        while self.at < len(self.text) and self.keyword() not in _ENDINGS:
            pipelines = [self.pipeline("")]
            while joiner := self.take("&&", "||"):
                self.skip_lines()
                pipelines.append(self.pipeline(joiner))
            separator = self.take(";", "&")
            chains.append(Chain(tuple(pipelines), separator == "&"))
            if not separator and not self.sees("\n"):
                break
            self.skip_lines()
        self.depth -= 1
        return tuple(chains)

    def pipeline(self, joiner: str) -> Pipeline:
        negated = False
        while self.keyword() == "!":
            self.at += 1
            negated = not negated
        stages = [self.stage()]
        while not self.sees("||") and self.take("|&", "|"):
            self.skip_lines()
            stages.append(self.stage())
        return Pipeline(tuple(stages), negated, joiner)

    def stage(self) -> Stage:
        keyword = self.keyword()
        if keyword in ("case", "function", "select", "coproc") or self.sees("(("):
            raise self.unexpected()
        stage = self.group(keyword) if keyword in _CLOSERS else self.simple(keyword == "[[")
        self.match(_BLANK)
        return stage

    def group(self, opener: str) -> Group:
        start = self.at
        self.at += len(opener)
        words = self.simple().words if opener == "for" else ()
        if words:
            self.take(";")
        bodies = [self.script()]
        while (keyword := self.keyword()) in _DIVIDERS:
            self.at += len(keyword)
            bodies.append(self.script())
        if keyword != _CLOSERS[opener]:
            raise self.unexpected()
        self.at += len(keyword)
        end, redirects = self.at, []
        while redirect := self.redirect():
            redirects.append(redirect)
            end = self.at
        return Group(opener, tuple(bodies), words, tuple(redirects), start, end)

    def simple(self, conditional: bool = False) -> Simple:
        self.match(_BLANK)
        start = end = self.at
        assignments, redirects = [], []
        words: list[Word] = []
        while True:
            if conditional and (operator := self.take("&&", "||", "(", ")", "<", ">", "|")):
                words.append(Word(operator, self.at - len(operator), self.at))
            elif redirect := self.redirect():
                redirects.append(redirect)
            elif (word := self.word()) is None:
                break
            elif not words and _ASSIGNMENT.match(self.text, word.start):
                assignments.append(word)
            else:
                words.append(word)
                conditional = conditional and word.text != "]]"
            end = self.at
        if end == start:
            raise self.unexpected()
        return Simple(tuple(assignments), tuple(words), tuple(redirects), start, end)

    def redirect(self) -> Redirect | None:
        self.match(_BLANK)
        if (found := self.match(_REDIRECT)) is None:
            return None
        operator = found[1] or found[2]
        self.match(_BLANK)
        if (target := self.word()) is None:
            raise self.unexpected()
        if operator in ("<<", "<<-"):
            self.here_documents.append(target.text)
            target = target._replace(obscure=True)  # its body is skipped, not parsed
        return Redirect(operator, target)

    def word(self) -> Word | None:
        start, quoted = self.at, False
        parts: list[Word] = []
        while self.at < len(self.text):
            if self.sees('"'):
                self.at += 1
                quoted = not quoted
            elif part := self.part(quoted):
                parts.append(part)
            else:
                break
        if quoted:
            raise ShellSyntaxError("a quote is not closed")
        if self.at == start:
            return None
        return Word(
            "".join(part.text for part in parts),
            start,
            self.at,
            any(part.expands for part in parts),
            any(part.obscure for part in parts),
            tuple(script for part in parts for script in part.scripts),
        )

    def part(self, quoted: bool) -> Word | None:
        start = self.at
        if plain := self.match(_QUOTED if quoted else _PLAIN):
            return Word(plain[0], start, self.at)
        if self.sees("\\"):
            pair = self.text[start : start + 2]
            self.at += len(pair)
            kept = quoted and pair[1:] not in '$`"\\\n'
            return Word(pair if kept else pair[1:].strip("\n"), start, self.at)
        if self.sees("'"):
            self.at = self.text.find("'", start + 1) + 1
            if not self.at:
                raise ShellSyntaxError("a quote is not closed")
            return Word(self.text[start + 1 : self.at - 1], start, self.at)
        if not quoted and (ansi := self.match(_ANSI_QUOTE)):
            return Word(ansi[1], start, self.at, expands=True, obscure=True)
        return self.expansion() if self.sees("$", "`", "<(", ">(") else None

    def expansion(self) -> Word:
        start, obscure = self.at, False
        scripts: tuple[Script, ...] = ()
        if self.sees("$((", "${", "$[") and not _VARIABLE.match(self.text, start):
            self.skip_brackets()
            obscure = True
        elif self.sees("$(", "<(", ">("):
            self.at += 2
            scripts = (self.script(),)
            if not self.take(")"):
                raise self.unexpected()
        elif ticked := self.match(_BACKTICKS):
            scripts, obscure = (_Parser(ticked[1], self.depth).whole(),), "\\" in ticked[1]
        elif self.sees("`"):
            raise ShellSyntaxError("a backtick is not closed")
        elif not self.match(_VARIABLE):
            self.at += 1
            return Word("$", start, self.at, obscure=self.sees("\\"))
        return Word(self.text[start : self.at], start, self.at, True, obscure, scripts)

    def skip_brackets(self) -> None:
        opener = self.text[self.at + 1]
        steps, depth = {opener: 1, {"(": ")", "{": "}", "[": "]"}[opener]: -1}, 0
        for index in range(self.at + 1, len(self.text)):
            depth += steps.get(self.text[index], 0)
            if not depth:
                self.at = index + 1
                return
        raise ShellSyntaxError(f"${opener} is not closed")
