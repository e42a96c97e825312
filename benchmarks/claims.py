"""Score the claim reader on labelled messages: python benchmarks/claims.py CORPUS.jsonl

Each line holds `text`, `is_completion_claim`, and the `kinds` of check that the message names.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import NamedTuple

from gptodo_proof.claims.message import read_claim
from gptodo_proof.model.evidence import PROJECT_KINDS

TARGETS = {"recall": 0.90, "precision": 0.95, "kinds found": 0.90}


class Label(NamedTuple):
    is_claim: bool
    kinds: set[str]

    def __str__(self) -> str:
        return f"{self.is_claim} {sorted(self.kinds)}"


class Sample(NamedTuple):
    expected: Label
    read: Label


class Score(NamedTuple):
    part: int
    whole: int

    def __str__(self) -> str:
        share = f"{self.part / self.whole:.3f}" if self.whole else "n/a"
        return f"{share}  ({self.part}/{self.whole})"


def load(path: Path) -> list[tuple[str, Label]]:
    messages = []
    for line in path.read_bytes().splitlines():
        if line.strip():
            row = json.loads(line)
            kinds = set(row.get("kinds", ())) & set(PROJECT_KINDS)
            messages.append((row["text"], Label(row["is_completion_claim"], kinds)))
    return messages


def read(text: str) -> Label:
    claim = read_claim(text)
    kinds = {assertion.evidence.kind.value for assertion in claim.assertions}
    return Label(claim.is_claim, kinds & set(PROJECT_KINDS))


def score(samples: list[Sample]) -> dict[str, Score]:
    claims_hit = sum(s.expected.is_claim and s.read.is_claim for s in samples)
    kinds_hit = sum(len(s.expected.kinds & s.read.kinds) for s in samples)
    return {
        "recall": Score(claims_hit, sum(s.expected.is_claim for s in samples)),
        "precision": Score(claims_hit, sum(s.read.is_claim for s in samples)),
        "kinds found": Score(kinds_hit, sum(len(s.expected.kinds) for s in samples)),
        "kinds right": Score(kinds_hit, sum(len(s.read.kinds) for s in samples)),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the lines read wrongly")
    options = parser.parse_args()
    try:
        messages = load(options.corpus)
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read {options.corpus}: {error!r}")

    samples = [Sample(expected, read(text)) for text, expected in messages]
    for number, sample in enumerate(samples, 1):
        if options.misses and sample.expected != sample.read:
            print(f"{number}: {sample.expected}, read as {sample.read}")
    scores = score(samples)
    print(f"{'messages':12} {len(messages)}")
    for name, result in scores.items():
        print(f"{name:12} {result}")
    return int(
        any(scores[name].part < least * scores[name].whole for name, least in TARGETS.items())
    )


if __name__ == "__main__":
    sys.exit(main())
