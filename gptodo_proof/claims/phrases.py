"""The subject of a verdict: which checks the words before "pass" are about."""

from gptodo_proof.claims.subjects import (
    COMMAND,
    GLUE,
    TESTS,
    can_finish,
    is_command,
    kind_of_word,
    kinds_in,
    kinds_of_phrase,
    means_everything,
)
from gptodo_proof.claims.words import (
    BE,
    DEEDS,
    NEGATIONS,
    Words,
    at,
    before,
    is_code,
    is_count,
    says,
    vocabulary,
)

JOINS = vocabulary(", and & + / plus")
_PRONOUNS = vocabulary("they it them everything which of the these packages")
_PARTIAL = vocabulary("most some only almost nearly mostly partially half")
VERBS = DEEDS | BE | vocabulary("i we ran run")


class Check:
    """A kind of "" is success that names no check of ours: "CI is green"."""

    def __init__(self, kind: str, command: str = "", everything: bool = False) -> None:
        self.kind, self.command, self.everything = kind, command, everything


def affirms(words: Words) -> bool:
    """Whether the last phrase of these words is free of negation."""
    cuts = [index for index, word in enumerate(words) if word in (",", "and")]
    phrase = words[cuts[-1] :] if cuts else words
    return NEGATIONS.isdisjoint(phrase) and _PARTIAL.isdisjoint(phrase)


def subjects_of(left: Words, earlier: Words) -> list[Check]:
    """The checks in "tests, lint and the build", read from the right."""
    if not affirms(left):
        return []
    phrases: list[Words] = [[]]
    for index, word in enumerate(left):
        if word == "with" and at(left, index + 1) in ("all", "both"):
            phrases = [[]]  # "It is merged, with all tests and lint passing"
        elif word in JOINS or (word == ":" and at(left, index + 1) in _PRONOUNS):
            phrases.append([])
        else:
            phrases[-1].append(word)
    nearest = phrases.pop()
    if all(word in GLUE or word in _PRONOUNS or is_count(word) or word == "✓" for word in nearest):
        # "Ran the tests and they pass", "Added 12 tests - all passing"
        antecedent = left[: len(left) - len(nearest)] or earlier
        if not NEGATIONS.isdisjoint(antecedent):
            return []
        ran = says(antecedent, "ran", "run", "reran", "re-ran") or VERBS.isdisjoint(antecedent)
        named = [check for word in antecedent if (check := _named_command(word.raw))]
        kinds = kinds_in(antecedent) if nearest or len(antecedent) < 4 else []
        whole = ran and means_everything(antecedent)
        return (ran and named) or [
            Check(kind, everything=whole) for kind in kinds if ran or kind == TESTS
        ]
    checks = checks_of(nearest)
    for phrase in reversed(phrases if (VERBS - BE).isdisjoint(nearest[:2]) else []):
        if len(phrase) > 5 or not (VERBS.isdisjoint(phrase) and affirms(phrase)):
            break
        checks = checks_of(phrase) + checks
    return checks


def checks_of(phrase: Words) -> list[Check]:
    last = before(phrase, len(phrase), GLUE)
    if last >= 0 and (named := _named_command(phrase[last].raw)):
        return [named]
    whole = means_everything(phrase)
    return [Check(kind, everything=whole) for kind in kinds_of_phrase(phrase)]


def _named_command(span: str) -> Check | None:
    if not is_command(span):
        return None
    return Check(kind_of_word(span.lower()) or COMMAND, span.strip("`"))


def run_command(left: Words) -> list[Check]:
    """The phrase "running X" makes a command of any X."""
    end = before(left, len(left), GLUE | _PRONOUNS | JOINS) + 1
    verbs = [index for index in range(end) if left[index] in ("running", "ran", "executing")]
    if not verbs or not affirms(left):
        return []
    target = left[verbs[-1] + 1 : end]
    if len(target) != 1 or not (is_code(target[0]) or target[0][0] in "\"'"):
        return []
    command = target[0].raw[1:-1].strip()
    kind = kind_of_word(target[0]) or COMMAND
    return [Check(kind, command)] if command and can_finish(command) else []
