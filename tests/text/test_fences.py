import pytest

from gptodo_proof.text.fences import prose_lines, split_fences

LINES = ["one", "", "- ```sh", "  code", "  ```sh", "  ```", "two ```x```", "~~~", "never closed"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_prose_lines_leave_out_code_and_keep_their_offsets(end):
    text = end.join(LINES)
    two = (text.index("two"), "two ```x```")
    assert prose_lines(text) == [(0, "one"), two]
    assert prose_lines(text, start=3) == [two]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_block_is_one_piece(end):
    assert split_fences(end.join(LINES)) == [
        (None, "one"),
        (None, ""),
        ("sh", "  code\n  ```sh"),
        (None, "two ```x```"),
        ("", "never closed"),
    ]
