"""Statements that tests, a build, lint, a type check or a named command succeed."""

from gptodo_proof.claims.subjects import (
    BUILD,
    COMMAND,
    GLUE,
    TESTS,
    TYPECHECK,
    can_finish,
    is_command,
    kind_of_word,
    kinds_in,
    kinds_of_phrase,
    means_everything,
)
from gptodo_proof.claims.words import (
    ADVERBS,
    BE,
    CONDITIONS,
    DEEDS,
    DETERMINERS,
    NEGATIONS,
    PREPOSITIONS,
    Words,
    at,
    before,
    is_boundary,
    is_code,
    is_count,
    says,
    vocabulary,
)

_PASSES = vocabulary("pass passes passed passing green")
_WORKS = vocabulary("works work worked working runs")
_SUCCEEDS = _PASSES | vocabulary(
    "succeeds succeed succeeded successful successfully success clean cleanly ok okay happy fine ✓"
)
_AFTER = (
    ADVERBS
    | PREPOSITIONS
    | CONDITIONS
    | vocabulary("and as too locally fine clean here except apart ok 100 plus before using")
)
_JOINS = vocabulary(", and & + / plus")
_PRONOUNS = vocabulary("they it them everything which of the these")
_DEFECTS = vocabulary("errors error warnings issues failures violations problems offenses findings")
_REPORTS = vocabulary("reports reported shows showed finds found returns gives with there : — ,")
_PAST = ("previously", "originally", "earlier", "used to", "were passing", "was passing")
_PARTIAL = vocabulary("most some only almost nearly mostly partially half")
_VERBS = DEEDS | BE | vocabulary("i we ran run")


class Check:
    """A kind of "" is success that names no check of ours: "CI is green"."""

    def __init__(self, kind: str, command: str = "", everything: bool = False) -> None:
        self.kind, self.command, self.everything = kind, command, everything


def passing_checks(facts: list[Words], sentence: Words) -> list[Check]:
    found: list[Check] = []
    earlier: Words = []
    for clause in facts:
        start = 0
        for index in range(len(clause)):
            if checks := _stated_at(clause, start, index, earlier):
                start = index + 1
                if not _is_qualified(clause, index):
                    found += checks
        earlier = clause
    commands = [word for word in sentence if is_command(word)]
    for check in found:
        named = [word for word in commands if kind_of_word(word) == check.kind]
        if check.kind and not check.command and len(named) == 1:
            check.command = named[0].raw.strip("`")
    return found


def _is_qualified(clause: Words, index: int) -> bool:
    conditional = clause[-1] in CONDITIONS and "," not in clause[index:]
    still = says(clause, "now", "still")
    return conditional or (not still and says(clause, *_PAST, "before my", "before the change"))


def _stated_at(clause: Words, start: int, index: int, earlier: Words) -> list[Check]:
    word, following = clause[index], at(clause, index + 1)
    left = clause[max(start, index - 30) : index]
    if word in _DEFECTS:
        return _no_defects(left, clause[index + 1 : index + 6], earlier)
    exits_zero = word in ("exits", "exited") and "0" in clause[index : index + 4]
    if not (is_boundary(following) or following in _AFTER or exits_zero):
        # "passes the flag on" is no verdict, but "passes lint" and "passes all tests" are.
        return _objects(clause, index) if word in ("passes", "pass") else []
    if word in ("compiles", "compiled", "compile", "builds", "built", "typechecks", "type-checks"):
        return _own_verb(clause, index)
    if word in ("check", "checks") and at(clause, index - 1) in ("types", "type"):
        is_verb = (clause[index - 1], word) == ("types", "check") or following == "cleanly"
        return [Check(TYPECHECK)] if is_verb and following != ":" and _affirms(left) else []
    if word in _WORKS or exits_zero:
        bare_run = word == "runs" and following not in (
            "fine",
            "successfully",
            "cleanly",
            "without",
        )
        checks = [] if bare_run else _ran(left) or _subjects(left, earlier)
        return [check for check in checks if check.command or check.kind == BUILD or exits_zero]
    if word == "passes" and following == "all":
        return _objects(clause, index)
    if word not in _SUCCEEDS or at(clause, index - 1) in DETERMINERS:
        return []
    if word == "successfully" and at(clause, index - 1) in ("ran", "runs", "run", "completed"):
        left = left[:-1]
    checks = _ran(left) or _subjects(left, earlier)
    if word in _PASSES and not checks and _affirms(left):
        counted = is_count(at(clause, before(clause, index, GLUE))) and word != "green"
        if counted and len(left) < 5:
            return [Check(TESTS)]
        if says(left[-4:], "checks", "ci", "everything", "all", "gates", "pipeline", "hooks"):
            return [Check("")]
    return checks


def _affirms(words: Words) -> bool:
    """Whether the last phrase of these words is free of negation."""
    cuts = [index for index, word in enumerate(words) if word in (",", "and")]
    phrase = words[cuts[-1] :] if cuts else words
    return NEGATIONS.isdisjoint(phrase) and _PARTIAL.isdisjoint(phrase)


def _subjects(left: Words, earlier: Words) -> list[Check]:
    """The checks in "tests, lint and the build", read from the right."""
    if not _affirms(left):
        return []
    phrases: list[Words] = [[]]
    for word in left:
        phrases.append([]) if word in _JOINS else phrases[-1].append(word)
    nearest = phrases.pop()
    if all(word in GLUE or word in _PRONOUNS or is_count(word) or word == "✓" for word in nearest):
        # "Ran the tests and they pass", "Added 12 tests - all passing"
        antecedent = left[: len(left) - len(nearest)] or earlier
        if not NEGATIONS.isdisjoint(antecedent):
            return []
        ran = says(antecedent, "ran", "run", "reran", "re-ran") or _VERBS.isdisjoint(antecedent)
        named = [check for word in antecedent if (check := _named_command(word.raw))]
        kinds = kinds_in(antecedent) if nearest or len(antecedent) < 4 else []
        whole = ran and means_everything(antecedent)
        return (ran and named) or [
            Check(kind, everything=whole) for kind in kinds if ran or kind == TESTS
        ]
    checks = _checks_of(nearest)
    for phrase in reversed(phrases if _VERBS.isdisjoint(nearest[:2]) else []):
        if len(phrase) > 5 or not (_VERBS.isdisjoint(phrase) and _affirms(phrase)):
            break
        checks = _checks_of(phrase) + checks
    return checks


def _checks_of(phrase: Words) -> list[Check]:
    last = before(phrase, len(phrase), GLUE)
    if last >= 0 and (named := _named_command(phrase[last].raw)):
        return [named]
    whole = means_everything(phrase)
    return [Check(kind, everything=whole) for kind in kinds_of_phrase(phrase)]


def _named_command(span: str) -> Check | None:
    if not is_command(span):
        return None
    return Check(kind_of_word(span.lower()) or COMMAND, span.strip("`"))


def _ran(left: Words) -> list[Check]:
    """ "Running X" makes a command of any X."""
    end = before(left, len(left), GLUE | _PRONOUNS | _JOINS) + 1
    verbs = [index for index in range(end) if left[index] in ("running", "ran", "executing")]
    if not verbs or not _affirms(left):
        return []
    target = left[verbs[-1] + 1 : end]
    if len(target) != 1 or not (is_code(target[0]) or target[0][0] in "\"'"):
        return []
    command = target[0].raw[1:-1].strip()
    kind = kind_of_word(target[0]) or COMMAND
    return [Check(kind, command)] if command and can_finish(command) else []


def _objects(clause: Words, index: int) -> list[Check]:
    rest = clause[index + 1 : index + 8]
    if not _affirms(clause[:index]) or at(clause, index - 1) in ("to", "") or "to" in rest:
        return []
    kinds = kinds_of_phrase(rest) and kinds_in(rest)
    return [Check(kind, everything=means_everything(rest)) for kind in kinds]


def _own_verb(clause: Words, index: int) -> list[Check]:
    """ "Compiles clean", "it builds", but not "it builds on the parser" or "faster builds"."""
    word, following = clause[index], at(clause, index + 1)
    manner = following in ("clean", "cleanly", "successfully", "fine", "ok", "without", "✓")
    manner = manner or says(clause[index : index + 3], "with no", "with zero", "with 0")
    subject = at(clause, before(clause, index, ADVERBS))
    if word == "builds":
        plain = subject in ("it", "everything", "project", "code", "app", "package", "site")
    else:
        plain = word in ("compiles", "typechecks", "type-checks")
    ends = following in ("", ".", ",", "!", "and", "now", "again")
    if not (manner or (plain and ends)) or not _affirms(clause[:index]):
        return []
    typed = word.startswith("type") or subject == "typescript"
    return [Check(TYPECHECK if typed else BUILD)]


def _no_defects(left: Words, right: Words, earlier: Words) -> list[Check]:
    """ "No lint errors", "mypy reports 0 issues", "all type errors are fixed"."""
    zeros = [index for index, word in enumerate(left) if word in ("no", "zero", "0")]
    if zeros and len(left) - zeros[-1] < 6:
        what, subject = left[zeros[-1] + 1 :], left[: zeros[-1]] or earlier
        if "new" in what or not (PREPOSITIONS.isdisjoint(what) and BE.isdisjoint(what)):
            return []
        subject = subject[: before(subject, len(subject), _REPORTS) + 1]
        source = kinds_in(right[1:2]) if at(right, 0) == "from" else []
        if kinds := _defect_kinds(what) + source:
            return [Check(kind) for kind in kinds]
        return _checks_of(subject) if len(subject) < 6 and DEEDS.isdisjoint(subject) else []
    mended = says(left[-6:] + right[:3], "fixed", "resolved", "gone")
    if mended and "all" in left[-4:] and _affirms(left + right) and "in" not in right:
        return [Check(kind) for kind in _defect_kinds(left[-2:])]
    return []


def _defect_kinds(words: Words) -> list[str]:
    return kinds_in(words) + [TYPECHECK] * says(words, "type", "typescript", "ts")
