"""What the entries of `closeout_checks` mean."""

import difflib
import json

from gptodo_proof.checks.closeout import CloseoutCheck
from gptodo_proof.checks.criteria import acceptance_criteria
from gptodo_proof.checks.no_regressions import no_regressions
from gptodo_proof.checks.red_green import new_tests, red_green
from gptodo_proof.model.evidence import PROJECT_KINDS, Evidence, Kind
from gptodo_proof.model.task import PACKET_CHECK
from gptodo_proof.store.evidence import parse_evidence
from gptodo_proof.store.schemas import violations

CLOSEOUT_CHECKS = {
    "red_green": CloseoutCheck(red_green, needs_test_names=True),
    "new_tests": CloseoutCheck(new_tests, needs_test_names=True),
    "no_regressions": CloseoutCheck(no_regressions, needs_test_names=True),
    "acceptance_criteria": CloseoutCheck(acceptance_criteria),
}
CHECK_NAMES = (PACKET_CHECK, *(kind.value for kind in PROJECT_KINDS), *CLOSEOUT_CHECKS)


def demanded_evidence(check: str) -> Evidence | None:
    """The evidence that an entry spells, such as `tests` or `command: make e2e`."""
    if not check.startswith("{"):
        evidence = parse_evidence(check)
        return None if evidence.kind is Kind.NOTE else evidence
    try:
        item = json.loads(check)
    except ValueError:
        return None
    packet = {"claim": check, "evidence": [item], "known_gaps": [], "review_ready": True}
    return (
        None if violations("packet", packet) or item["type"] == Kind.NOTE else parse_evidence(item)
    )


def is_known_check(check: str) -> bool:
    return check in CHECK_NAMES or demanded_evidence(check) is not None


def nearest_check(check: str) -> str:
    """A hint for an entry that is not known."""
    near = difflib.get_close_matches(check.lower(), CHECK_NAMES, n=1, cutoff=0.5)
    return f"did you mean {near[0]}?" if near else f"use {', '.join(CHECK_NAMES)} or `command: CMD`"
