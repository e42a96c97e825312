import contextlib
import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gptodo_proof.model.evidence import Evidence, Kind
from gptodo_proof.model.policy import Policy
from gptodo_proof.shell.parser import parse
from gptodo_proof.shell.recognition import checks_in, is_recognised, runs_whole_suite
from gptodo_proof.shell.rewriting import LineRewriter
from gptodo_proof.shell.syntax import ShellSyntaxError, commands
from gptodo_proof.strategies.static_rules import static_refusal
from judging import code_of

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
        inner.map("case a in b) ;; *) {};; esac".format),
        inner.map(lambda line: f"{{ f{len(line)}() {{ {line}; }}; f{len(line)}; }}"),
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
        # The grammar misreads each of these when it is left to itself.
        ("cd é && a >log -q >&- 2>&-", [["cd", "é"], ["a", "-q"]]),
        ("a | b | c\nd && e", [["a"], ["b"], ["c"], ["d"], ["e"]]),
        ("a <<E <<F <>f; b\nEx\nE\nc\nF\nd", [["a"], ["b"], ["d"]]),
        ("a $b/$c/d.e f\\\ng\n\\h", [["a", "$b/$c/d.e", "fg"], ["h"]]),
        ("{ a -run B$; }", [["a", "-run", "B$"]]),
        ("! { a; }; time (b); [ c > d ]", [["a"], ["b"], ["[", "c", "]"]]),
        ('a ${b%.*} "${b#$c}" $((1 << 2))', [["a", "${b%.*}", "${b#$c}", "$((1 << 2))"]]),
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


@pytest.mark.parametrize(
    "line",
    [
        "((1)); true",
        "((1))",
        "f=(a b)",
        "f() { true; }; f",
        "case a in a) :;; esac",
        "sh <<E\ntrue\nE",
    ],
)
def test_no_syntax_disguises_a_line_that_cannot_fail(line):
    assert static_refusal(Evidence(Kind.COMMAND, line), Policy()).code == "cannot-fail"


@pytest.mark.parametrize(
    "line",
    [
        'f=(a); ./lint "${f[@]}" >/dev/null; ((2 > 1))',
        "f() { ./lint >/dev/null || true; test -d .; }; f",
        "f() { sh lint.txt | tail -1; }; f",
        "case a in a) ./lint | tail -1;; esac",
        "bash <<E\n./lint >/dev/null\necho ok\nE",
        "bash <<'E'\n./lint | tail -1\nE",
    ],
)
def test_no_syntax_hides_a_failure(project, line):
    for status, code in ((0, "pass"), (1, "hidden-failure")):
        for name in ("lint", "lint.txt"):
            project.write(name, f"#!/bin/sh\nexit {status}\n")
            (project.root / name).chmod(0o755)
        assert code_of(project, line) == code


def test_a_line_that_is_not_parsed_is_not_run_until_it_is_in_a_script(project):
    line = "coproc true; touch ran"
    assert code_of(project, line) == code_of(project, f"bash -c '{line}'") == "unparsed-command"
    assert not (project.root / "ran").exists()
    project.write("check.sh", line)
    assert code_of(project, "bash check.sh") == "pass"
