"""Score the claim reader on labelled messages: python benchmarks/claims.py CORPUS.jsonl

Each line holds `text`, `is_completion_claim`, and the `kinds` of check that the message names.
"""

import argparse
import json
import sys
from pathlib import Path

from gptodo_proof.claims.message import read_claim
from gptodo_proof.model.evidence import PROJECT_KINDS

TARGETS = {"recall": 0.90, "precision": 0.95, "kinds found": 0.90}


def load(path: Path) -> list[tuple[str, bool, set[str]]]:
    rows = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    return [(row["text"], row["is_completion_claim"], set(row.get("kinds", ()))) for row in rows]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the lines read wrongly")
    options = parser.parse_args()
    try:
        messages = load(options.corpus)
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read {options.corpus}: {error!r}")

    hits = labelled = flagged = kinds_hit = kinds_named = kinds_read = 0
    for number, (text, is_claim, kinds) in enumerate(messages, 1):
        claim = read_claim(text)
        named = kinds & set(PROJECT_KINDS)
        read = {a.evidence.kind.value for a in claim.assertions} & set(PROJECT_KINDS)
        hits += is_claim and claim.is_claim
        labelled += is_claim
        flagged += claim.is_claim
        kinds_hit += len(named & read)
        kinds_named += len(named)
        kinds_read += len(read)
        if options.misses and (is_claim, named) != (claim.is_claim, read):
            print(f"{number}: {is_claim} {sorted(named)}, read as {claim.is_claim} {sorted(read)}")

    scores = {
        "recall": (hits, labelled),
        "precision": (hits, flagged),
        "kinds found": (kinds_hit, kinds_named),
        "kinds right": (kinds_hit, kinds_read),
    }
    print(f"{'messages':12} {len(messages)}")
    for name, (part, whole) in scores.items():
        print(f"{name:12} {f'{part / whole:.3f}' if whole else 'n/a'}  ({part}/{whole})")
    return int(any(scores[name][0] < least * scores[name][1] for name, least in TARGETS.items()))


if __name__ == "__main__":
    sys.exit(main())
