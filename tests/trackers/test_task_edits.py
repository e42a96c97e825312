import codecs

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gptodo_proof.model.errors import FormatError
from gptodo_proof.trackers import backlog_md, edits, gptodo
from gptodo_proof.trackers.edits import with_state
from gptodo_proof.trackers.task_file import parse_task


def with_checks(path, data, checks, *, as_labels):
    return edits.with_checks(path, data, checks, backlog_md if as_labels else gptodo)


def file(front):
    return f"---\n{front}\n---\n# Title\nstate: active\n".encode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("state: active  # mine", "state: done  # mine"),
        ("status: In Progress", "status: Done"),
        ("status: 'To Do'", "status: 'Done'"),
        ('status:   "TODO"', 'status:   "DONE"'),
        ("state:\ntitle: x", "state: done\ntitle: x"),
        ("title: x", "title: x\nstate: done"),
        ("  title: 😀\n  state: new", "  title: 😀\n  state: done"),
        ("assignee: @ada\nstatus: To Do\nt: a: b", "assignee: @ada\nstatus: Done\nt: a: b"),
    ],
)
def test_the_state_is_set_in_the_files_own_spelling(before, after):
    assert with_state("t.md", file(before), "done") == file(after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("id: 4.10", "id: 4.10\nlabels: [needs-proof]"),
        ("labels: []\nid: 1", "labels: [needs-proof]\nid: 1"),
        ("labels:\nid: 1", "labels: [needs-proof]\nid: 1"),
        ("labels: ['cli']  # c", "labels: ['cli', needs-proof]  # c"),
        ("labels:\n  - cli # c\nby: @ada", "labels:\n  - cli # c\n  - needs-proof\nby: @ada"),
        ("labels:\n- cli\n\n# c\nid: 1", "labels:\n- cli\n- needs-proof\n\n# c\nid: 1"),
        ("labels:\n  - @web\nid: 1", "labels:\n  - @web\n  - needs-proof\nid: 1"),
        ("labels: # c\n- @web\n# d", "labels: # c\n- @web\n- needs-proof\n# d"),
        ("labels: cli", "labels: [cli, needs-proof]"),
        ("labels: [needs-proof]", "labels: [needs-proof]"),
    ],
)
def test_a_label_joins_the_list_as_it_is_written(before, after):
    assert with_checks("t.md", file(before), ["worker_proof_packet"], as_labels=True) == file(after)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_an_evidence_item_survives_any_encoding(encoding):
    check = 'command: grep "é, € and 😀" a#b'
    edited = with_checks("t.md", "---\nt: é\n---\n".encode(encoding), [check], as_labels=False)
    assert next(yaml.safe_load_all(edited.decode(encoding)))["closeout_checks"] == [check]


def test_a_file_without_front_matter_gets_one():
    edited = with_checks("t.md", b"# Title\r\n", ["tests"], as_labels=False)
    assert edited == b"---\r\ncloseout_checks: [tests]\r\n---\r\n# Title\r\n"


@pytest.mark.parametrize(
    "data", [b"---\nstate: active\n# Title\n", "---\nstate: new\n---\n".encode("utf-16") + b"x"]
)
def test_a_file_that_cannot_be_edited_safely_is_named(data):
    with pytest.raises(FormatError, match=r"^t\.md:"):
        with_state("t.md", data, "done")


NEIGHBOURS = [
    "title: a: b",
    "assignee: @ada",
    "# state: in a comment",
    "",
    "id: 010",
    "note: |\n  state: inner\n  é",
    "depends:\n  - one\n  - two",
    "meta: {state: inner}",
    'quote: "café"',
]
SAVINGS = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (b"", "latin-1"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
]


@st.composite
def layouts(draw):
    """A function that saves one line of front matter among the same neighbours."""
    others = draw(st.lists(st.sampled_from(NEIGHBOURS), unique=True))
    place = draw(st.integers(0, len(others)))
    newline = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    mark, encoding = draw(st.sampled_from(SAVINGS))
    body = draw(st.text("ab-#: \né", max_size=30))

    def saved(line):
        lines = ["---", *others[:place], line, *others[place:], "---", body]
        return mark + "\n".join(lines).replace("\n", newline).encode(encoding)

    return saved


@given(layouts())
def test_setting_the_state_changes_only_its_value(saved):
    assert with_state("t.md", saved("state: active # c"), "done") == saved("state: done # c")


@given(
    layouts(),
    st.sampled_from([(" [lint]", " [lint, tests]"), ("\n - lint", "\n - lint\n - tests")]),
)
def test_adding_a_check_changes_only_its_list(saved, lists):
    before, after = (saved(f"closeout_checks:{listed}") for listed in lists)
    assert with_checks("t.md", before, ["tests"], as_labels=False) == after


PIECES = [
    *"\n\n\n:[]{}\"'#|>&*!,? \t\r",
    "---\n",
    "- ",
    "state: ",
    "closeout_checks: ",
    "tests",
    "a",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_is_edited_rightly_or_refused(text):
    data = f"---\n{text}\n---\n".encode()
    checks = parse_task("t.md", data).checks
    try:
        edited = parse_task("t.md", with_state("t.md", data, "done"))
    except FormatError:
        return
    assert edited.is_done(("done",))
    assert edited.checks == checks
