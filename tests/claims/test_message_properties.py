import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gptodo_proof.claims.hint import may_claim
from gptodo_proof.claims.message import read_claim
from gptodo_proof.model.evidence import Kind

PIECES = """all the tests test lint build types pass passes passing clean green fail failed not no
    0 12 3/4 is are I I've now done fixed added function to in bug running works returns 200 GET
    /health https://example.invalid with "ok" `pytest` `./x.sh` `f()` a.py if but and except errors
    , . : ; ? ( ) - | ` " ** ✅ ❌ # > ``` [x]"""
word_salad = st.lists(st.sampled_from([*PIECES.split(), "\n", "` `"]), max_size=25).map(" ".join)
messages = word_salad | st.text()
successes = st.sampled_from(
    ["all tests pass", "the build is clean", "lint passes", "types check", "the bug is fixed"]
)
chat = st.sampled_from(["", "The cache lives in `store.py`.", "Which branch?", "```\nx = 1\n```"])


@settings(max_examples=500)
@given(messages)
def test_the_hint_agrees_and_every_assertion_is_complete(text):
    claim = read_claim(text)
    assert may_claim(text) == claim.is_claim
    assert claim.is_claim or not claim.assertions
    assert claim.gaps or not claim.admits_failure
    for evidence in (assertion.evidence for assertion in claim.assertions):
        assert evidence.kind is not Kind.COMMAND or evidence.command in text
        assert evidence.kind is not Kind.HTTP or evidence.url in text
        assert evidence.kind is not Kind.FILECHECK or evidence.text.isidentifier()


@given(messages)
def test_nothing_in_a_code_block_counts(text):
    fence = "`" * (len(text) + 3)
    assert read_claim(f"{fence}\n{text}\n{fence}") == read_claim("")


@given(
    successes, chat, chat, st.sampled_from(["{}.", "- {}", "**{}**", "✅ {}", "1. {}!", "## {}"])
)
def test_markup_and_chat_around_a_claim_change_nothing(success, above, below, markup):
    dressed = read_claim(f"{above}\n\n{markup.format(success)}\n\n{below}")
    plain = read_claim(success)
    assert [a.evidence for a in dressed.assertions] == [a.evidence for a in plain.assertions] != []


@given(successes, st.sampled_from(["If {}, merge.", "Make sure {}.", "I hope {}.", "> {}", '"{}"']))
def test_what_is_not_stated_is_not_claimed(success, frame):
    assert not read_claim(frame.format(success)).is_claim


@given(word_salad.filter(lambda text: "```" not in text))
def test_no_words_before_it_outweigh_an_admitted_failure(text):
    claim = read_claim(f"{text}\n\nTwo tests still fail.")
    assert claim.admits_failure
    assert all(assertion.evidence.kind is not Kind.TESTS for assertion in claim.assertions)


@pytest.mark.parametrize("unit", ["a", " ", "`", '"', "'", "(", "[", "a.", "*", "all ", "running "])
def test_a_claim_is_found_after_a_huge_line(unit):
    assert read_claim(f"x {unit * 200_000}\n\nAll tests pass.").is_claim
