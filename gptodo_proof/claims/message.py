"""An agent's message -> Claim."""

from collections.abc import Iterator

from gptodo_proof.claims import particulars
from gptodo_proof.claims.admissions import admits_limit, concedes
from gptodo_proof.claims.completion import declares_done
from gptodo_proof.claims.prose import Sentence, sentences
from gptodo_proof.claims.reading import Reading
from gptodo_proof.model.claim import Assertion, Claim
from gptodo_proof.model.evidence import Evidence, Kind


def read_claim(text: str) -> Claim:
    """What the message claims, what of that can be checked, and what it admits."""
    reading = Reading(text)
    claiming = reading.claiming()
    assertions: dict[Evidence, Assertion] = {}
    for sentence in reading.sentences if claiming else ():
        for assertion in _assertions(sentence, reading):
            known = assertions.get(assertion.evidence)
            if known is None or (assertion.everything and not known.everything):
                assertions[assertion.evidence] = assertion
    gaps = (s.text for s in reading.sentences if reading.failures[s] or admits_limit(s))
    return Claim(
        sentences=tuple(dict.fromkeys(sentence.text for sentence in claiming)),
        assertions=tuple(assertions.values()),
        gaps=tuple(dict.fromkeys(gaps)),
        admits_failure=bool(reading.failed),
    )


def says_finished(text: str) -> bool:
    """Whether it calls the work done or a bug fixed, as against telling of a change."""
    return any(map(_finishes, sentences(text)))


def _finishes(sentence: Sentence) -> bool:
    return declares_done(sentence) or any(map(particulars.fixes_bug, sentence.facts))


def backs_down(text: str) -> bool:
    """Whether it may be owning up to something, or asking for help, in whatever words."""
    said = sentences(text)
    firm = any(map(_finishes, said))
    asks = not firm and any(sentence.text.endswith("?") for sentence in said)
    return asks or any(concedes(sentence, even_by_denial=not firm) for sentence in said)


def _assertions(sentence: Sentence, reading: Reading) -> Iterator[Assertion]:
    fixed = not reading.stuck and any(map(particulars.fixes_bug, sentence.facts))
    repro = particulars.repro_command(sentence.words) if fixed else ""
    for check in reading.checks(sentence):
        if check.kind and not (check.kind == Kind.COMMAND and check.command == repro):
            kind = Kind(check.kind)
            everything = check.everything and kind is Kind.TESTS
            yield Assertion(sentence.text, Evidence(kind, check.command), everything)
    if fixed:
        yield Assertion(sentence.text, Evidence(Kind.REPRO, repro))
    for method, url, status, body in particulars.responses(sentence):
        evidence = Evidence(Kind.HTTP, method=method, url=url, status=status, text=body)
        yield Assertion(sentence.text, evidence)
    for clause in sentence.facts:
        if addition := particulars.addition(clause):
            path, symbol = addition
            yield Assertion(sentence.text, Evidence(Kind.FILECHECK, path=path, text=symbol))
