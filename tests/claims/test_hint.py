import subprocess
import sys

import pytest

from gptodo_proof.claims.hint import may_claim, parse_message, proof_blocks
from gptodo_proof.claims.message import backs_down, read_claim, says_finished


@pytest.mark.parametrize(
    ("text", "blocks"),
    [
        ('See:\n```proof\n{"a": 1}\n```', ['{"a": 1}']),
        ("```json proof\r\n{\r\n}\r\n```\r\n", ["{\n}"]),
        ("~~~ proof\none\n~~~\n- ```proof\n  two\n  ```", ["one", "  two"]),
        ("```proof\nnever closed", ["never closed"]),
        ("```json\n{}\n```\n```proofs\n{}\n```", []),
        ("````markdown\n```proof\nan example\n```\n````", []),
        ("> ```proof\n> quoted\n> ```", []),
        ("Use ```proof``` blocks.", []),
    ],
)
def test_proof_blocks(text, blocks):
    assert proof_blocks(text) == blocks
    assert may_claim(text) == bool(blocks)


def test_plain_chat_is_let_by():
    assert not may_claim("The tests live in `tests/`. Which one should I fix first?")
    assert may_claim("Tests pass.")


def test_the_questions_of_one_turn_share_one_parse():
    parse_message.cache_clear()
    for ask in (may_claim, read_claim, proof_blocks, says_finished, backs_down):
        ask("Done. All tests pass.")
    assert parse_message.cache_info().misses == 1


def test_what_the_stop_hook_loads_on_every_turn_is_light():
    script = """
import sys
before = set(sys.modules)
from gptodo_proof.agents import transcript
from gptodo_proof.claims import hint
hint.may_claim("All tests pass.")
print(*set(sys.modules) - before)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    heavy = {"dataclasses", "typing", "pathlib", "gptodo_proof.model"}
    assert heavy.isdisjoint(run.stdout.split())
