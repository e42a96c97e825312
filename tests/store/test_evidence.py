import pytest
from hypothesis import given
from hypothesis import strategies as st

from gptodo_proof.model.evidence import SHELL_KINDS, Evidence, Kind
from gptodo_proof.store.evidence import evidence_to_json, parse_evidence


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ("command: make e2e", Evidence(Kind.COMMAND, "make e2e")),
        ("Command:  `make e2e` (exit 3) ", Evidence(Kind.COMMAND, "make e2e", 3)),
        ("command: a || (exit 1) (exit 0)", Evidence(Kind.COMMAND, "a || (exit 1)")),
        ("tests", Evidence(Kind.TESTS)),
        ("lint: ruff check .", Evidence(Kind.LINT, "ruff check .")),
        ("repro: python bug.py", Evidence(Kind.REPRO, "python bug.py")),
        (
            'http: GET /up returns 201 with "ok"',
            Evidence(Kind.HTTP, url="/up", status=201, text="ok"),
        ),
        ('filecheck: a b.py contains "x"', Evidence(Kind.FILECHECK, path="a b.py", text="x")),
        ("artifact: out/a b.csv", Evidence(Kind.ARTIFACT, path="out/a b.csv")),
        ({"type": "command", "command": "x", "cwd": "a"}, Evidence(Kind.COMMAND, "x", cwd="a")),
    ],
)
def test_each_form(item, expected):
    assert parse_evidence(item) == expected


@pytest.mark.parametrize("text", ["tests passed", "verified manually", "pytest -q", "ran: rm x"])
def test_anything_else_is_a_note(text):
    assert parse_evidence(text) == Evidence(Kind.NOTE, text=text)


def test_a_whole_number_may_have_a_point():
    item = {"type": "command", "command": "x", "exit_code": 2.0}
    assert evidence_to_json(parse_evidence(item)) == "command: x (exit 2)"


PIECES = [*" :\"'`\n/é", *Kind, " (exit 1)", " contains ", " returns 200", " with ", "GET ", "x"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)
evidence = st.one_of(
    st.builds(Evidence, st.sampled_from(SHELL_KINDS), texts, st.integers(0, 255)),
    st.builds(Evidence, st.just(Kind.FILECHECK), path=texts, text=texts),
    st.builds(Evidence, st.just(Kind.ARTIFACT), path=texts),
    st.builds(Evidence, st.just(Kind.HTTP), url=texts, text=texts),
    st.builds(Evidence, st.just(Kind.NOTE), text=texts),
    texts.map(parse_evidence),
)


@given(evidence)
def test_what_is_written_reads_back_the_same(item):
    assert parse_evidence(evidence_to_json(item)) == item
