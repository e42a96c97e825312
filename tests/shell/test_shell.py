import contextlib
import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gptodo_proof.model.evidence import Evidence, Kind
from gptodo_proof.model.policy import Policy
from gptodo_proof.shell.parser import ShellSyntaxError, parse
from gptodo_proof.shell.recognition import checks_in, is_recognised, runs_whole_suite
from gptodo_proof.shell.rewriting import LineRewriter
from gptodo_proof.shell.syntax import commands
from gptodo_proof.strategies.static_rules import static_refusal

TOKENS = (
    *"; & && || | ( ) { } ! ' \" ` \\ $( ${ $(( > < << 2>&1 >/dev/null # [[ ]] = A=1 $A".split(),  # noqa: SIM905
    *"if then fi for in do done cd env uv run -m -c -- bash python pytest make npm tail".split(),  # noqa: SIM905
    "\n",
    "test",
)
soup = st.lists(st.tuples(st.sampled_from(TOKENS), st.sampled_from(["", " ", " "])), max_size=14)
lines = st.recursive(
    st.sampled_from(["pytest", "./smoke", "tail -1", "grep x", "echo ok", "ruff check >log"]),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from(["; ", " && ", " || ", " | ", "\n"]), inner).map("".join),
        inner.map("({}) >/dev/null".format),
        inner.map("{{ {}; }}".format),
        inner.map("if {0}; then {0}; fi".format),
        inner.map(lambda line: f"sh -c {shlex.quote(line)}"),
    ),
    max_leaves=6,
)


def argvs(line):
    return [command.argv for command in commands(parse(line))]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a 'b c' \"d\\\"e\" f\\ g ''", [["a", "b c", 'd"e', "f g", ""]]),
        ("a \\\n b # c; d", [["a", "b"]]),
        ("a#b|c&&d||e;f&g", [["a#b"], ["c"], ["d"], ["e"], ["f"], ["g"]]),
        ("A=1 a B=2 >x 2>&1 c", [["a", "B=2", "c"]]),
        ("a <<-E | b\n\tc; d\n\tE\ne", [["a"], ["b"], ["e"]]),
        ("if a; then (b); else { c; }; fi", [["a"], ["b"], ["c"]]),
        ("for x in 1 2; do a done; done", [["a", "done"]]),
        ("[[ a < b && c ]] && d", [["[[", "a", "<", "b", "&&", "c", "]]"], ["d"]]),
        ('a "$(b ")")" $((1 + (2)))', [["a", '$(b ")")', "$((1 + (2)))"]]),
    ],
)
def test_words(line, expected):
    assert argvs(line) == expected


@pytest.mark.parametrize(
    "line", ["a '", 'a "', "a `", "a $(b", "(a", "a )", "a &&", "| a", "a >", "fi", "(" * 999]
)
def test_bad_syntax_is_an_error(line):
    with pytest.raises(ShellSyntaxError):
        parse(line)


@given(st.lists(st.text(), max_size=5))
def test_quoted_words_come_back_as_they_were(words):
    assert argvs(shlex.join(["run", *words])) == [["run", *words]]


@given(soup)
def test_any_line_can_be_judged_and_what_is_taken_from_it_is_recognised(tokens):
    line = "".join(token + gap for token, gap in tokens)
    with contextlib.suppress(ShellSyntaxError):
        parse(line)
    for policy in (Policy(), Policy(allow=("pytest",))):
        static_refusal(Evidence(Kind.COMMAND, line, exit_code=len(line) % 2), policy)
    runs_whole_suite(line)
    assert all(is_recognised(found.command) for found in checks_in(line))


@settings(max_examples=60)
@given(lines)
def test_watching_a_line_keeps_its_exit_code(tmp_path_factory, line):
    folder = tmp_path_factory.mktemp("watch")
    for name, status in (("pytest", 0), ("ruff", 1), ("smoke", 2)):
        (folder / name).write_text(f"#!/bin/sh\nexit {status}\n")
        (folder / name).chmod(0o755)
    exits = [
        subprocess.run(
            ["bash", "-c", f"PATH=.:$PATH; {text}"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        ).returncode
        for text in (line, LineRewriter(folder, itemise=False, additions={}).rewrite(line))
    ]
    assert exits[0] == exits[1] or 141 in exits  # a writer may or may not meet a closed pipe
