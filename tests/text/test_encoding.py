import codecs

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gptodo_proof.text.encoding import decode
from gptodo_proof.trackers.task_file import parse_task

FRONT = "---\nstate: done\ncloseout_checks: [tests]\n---\n"
PIECES = [
    "é",
    "€",
    "😀",
    "✅",
    "日本語",
    "한국",
    "привет",
    "مرحبا",
    "→",
    "# ",
    "{}",
    "a",
    " ",
    "\n",
]
scripts = st.lists(st.sampled_from(PIECES)).map("".join)
western = st.text("abc -#:\néüßñ€“”")


@given(scripts)
@example("✅")
@example("# €5")
@example("charset=latin-1 é")
@example("a NUL\0 and \x1b[0m colour")
def test_short_utf_8_in_any_script_is_utf_8(text):
    assert decode(text.encode()) == (text, "utf_8", b"")


@given(st.text(st.characters(codec="utf-8") | st.just("\0")))
def test_a_task_in_utf_8_is_utf_8_whatever_it_holds(body):
    assert decode((FRONT + body).encode()) == (FRONT + body, "utf_8", b"")


@given(western)
@example("")
def test_windows_1252_is_not_taken_for_a_wide_encoding(body):
    data = f"é {body}".encode("cp1252")
    assert decode(data).text == f"é {body}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@given(body=scripts)
def test_a_marked_file_is_written_back_with_its_mark_and_byte_order(encoding, body):
    data = f"\ufeff{FRONT}{body}".encode(encoding)
    decoded = decode(data)
    assert decoded.text == FRONT + body
    assert decoded.encode(decoded.text) == data


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@given(body=western)
def test_utf_16_needs_no_mark(encoding, body):
    assert decode((FRONT + body).encode(encoding)).text == FRONT + body


@pytest.mark.parametrize(
    "data",
    [FRONT.encode("utf-16")[:-1], codecs.BOM_UTF8 + f"{FRONT}é".encode("latin-1")],
    ids=["cut short", "wrong mark"],
)
def test_a_damaged_task_is_still_gated(data):
    assert parse_task("tasks/a.md", data).gated
