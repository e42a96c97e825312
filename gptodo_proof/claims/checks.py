"""Statements that tests, a build, lint, a type check or a named command succeed."""

from gptodo_proof.claims.phrases import (
    JOINS,
    VERBS,
    Check,
    affirms,
    checks_of,
    run_command,
    subjects_of,
)
from gptodo_proof.claims.subjects import (
    BUILD,
    COMMAND,
    GLUE,
    TESTS,
    TYPECHECK,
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
    PREPOSITIONS,
    Words,
    at,
    before,
    is_boundary,
    is_count,
    label_of,
    says,
    vocabulary,
)

_PASSES = vocabulary("pass passes passed passing green")
_WORKS = vocabulary("works work worked working runs")
_SUCCEEDS = _PASSES | vocabulary(
    """succeeds succeed succeeded successful successfully success clean cleanly ok okay happy fine
    valid ✓"""
)
_AFTER = (
    ADVERBS
    | PREPOSITIONS
    | CONDITIONS
    | vocabulary("and as too locally fine clean here except apart ok 100 plus before using")
)
_LIST_WORDS = JOINS | vocabulary("fmt format formatting unit integration type check . : 0 fail")
_NOT_FAILING = (
    *("no failing tests", "no tests fail", "no tests fails", "no tests failing", "tests fixed"),
    *("none of the tests fail", "none of the tests failing", "failing tests fixed"),
    *("tests no longer fail", "tests no longer fails", "tests no longer failing"),
    *("fixed the failing tests", "fixed failing tests"),
)
_DEFECTS = vocabulary("errors error warnings issues failures violations problems offenses findings")
_REPORTS = vocabulary("reports reported shows showed finds found returns gives with there : — ,")
_UMBRELLAS = ("checks", "ci", "everything", "all", "gates", "pipeline", "hooks", "verification")
_PAST = (
    "previously",
    "originally",
    "earlier",
    "used to",
    "were passing",
    "was passing",
    "yesterday",
)
_FAILS = vocabulary("fail fails failing")
_OLD_CODE = ("before my", "before the change", "previous commit", "old code")
_SELF_EVIDENT = vocabulary("compiles compiled compile builds built typechecks type-checks")
_ENDS = vocabulary("completes completed finishes finished")
_VERDICTS = (
    _SUCCEEDS
    | _WORKS
    | _DEFECTS
    | _SELF_EVIDENT
    | _ENDS
    | _FAILS
    | {"fixed", "good"}
    | {"exits", "exited", "check", "checks"}
)


def passing_checks(facts: list[Words], sentence: Words) -> list[Check]:
    found: list[Check] = []
    earlier: Words = []
    for clause in facts:
        start = 0
        for index in range(len(clause)):
            if clause[index] not in _VERDICTS:
                continue
            if checks := _stated_at(clause, start, index, earlier):
                start = index + 1
                if not _is_qualified(clause, index):
                    found += checks
                    if at(clause, start) == "with":  # "Tests pass with lint and typecheck"
                        found += map(Check, _listed(clause[start + 1 :]))
        earlier = clause
    if any(check.kind in ("", COMMAND) for check in found):
        # "All checks pass (tests, lint and typecheck)"
        tails = (clause[len(label_of(clause, longest=6)) :] for clause in facts)
        found += [Check(kind) for tail in tails for kind in _listed(tail)]
    commands = [word for word in sentence if is_command(word)]
    for check in found:
        named = [word for word in commands if kind_of_word(word) == check.kind]
        if check.kind and not check.command and len(named) == 1:
            check.command = named[0].raw.strip("`")
    return [step for check in found for step in _steps(check)]


def _steps(check: Check) -> list[Check]:
    """`make lint && make test` is two checks, but `cd web && npm test` is one."""
    steps = [step.strip() for step in check.command.split("&&")]
    if any(step.startswith("cd ") or not is_command(f"`{step}`") for step in steps):
        return [check]
    named = [Check(kind, step) for step in steps if (kind := kind_of_word(step.lower()))]
    return named if len(named) > 1 else [check]


def _listed(words: Words) -> list[str]:
    """The checks in a bare list such as "lint, 40 unit tests and docs"; none in a sentence."""
    places = [index for index, word in enumerate(words) if word in PREPOSITIONS]
    words = words[: places[0]] if places else words
    others = [w for w in words if not (kinds_in([w]) or is_count(w) or w in _LIST_WORDS)]
    kinds = kinds_in(words)
    bare = VERBS.isdisjoint(words) and affirms(others) and not says(words, "skipped", "except")
    return kinds if bare and len(others) < len(kinds) else []


def _is_qualified(clause: Words, index: int) -> bool:
    if at(clause, index - 1) == "to" and not says(clause, "continue", "continues", "got"):
        return True  # "a rule requiring the tests to pass"
    if clause[-1] in CONDITIONS and "," not in clause[index:]:
        return True
    if says(clause[index:][:6], "on success"):
        return True
    past = says(clause[: index + 2], *_PAST) or says(clause, *_OLD_CODE)
    return past and not says(clause, "now", "still", "previously failing")


def _stated_at(clause: Words, start: int, index: int, earlier: Words) -> list[Check]:
    word, following = clause[index], at(clause, index + 1)
    if word == "✓" and index == 0 and len(clause) < 4 and VERBS.isdisjoint(clause):
        return checks_of(clause[1:])
    left = clause[max(start, index - 30) : index]
    if word in _FAILS or word == "fixed":
        return _no_longer_failing(clause)
    if word == "good":
        return subjects_of(left, []) if left[-1:] == ["all"] and len(left) > 2 else []
    if word in _ENDS and _is_manner(clause, index):
        return run_command(left) or subjects_of(left, earlier)
    if word in _DEFECTS:
        return _no_defects(left, clause[index + 1 : index + 6], earlier)
    exits_zero = word in ("exits", "exited") and says(clause[index:][:4], "0", "clean", "cleanly")
    if not (is_boundary(following) or following in _AFTER or exits_zero or word == "✓"):
        # "passes the flag on" is no verdict, but "passes lint" and "passes all tests" are.
        return _objects(clause, index) if word in ("passes", "pass", "passed") else []
    if word in _SELF_EVIDENT:
        return _own_verb(clause, index)
    if word in ("check", "checks") and at(clause, index - 1) in ("types", "type"):
        is_verb = (clause[index - 1], word) == ("types", "check") or following == "cleanly"
        return [Check(TYPECHECK)] if is_verb and following != ":" and affirms(left) else []
    if word in _WORKS or exits_zero:
        bare_run = word == "runs" and following not in (
            "fine",
            "successfully",
            "cleanly",
            "without",
        )
        checks = [] if bare_run else run_command(left) or subjects_of(left, earlier)
        plain = exits_zero or "now" in (following, at(clause, index - 1))
        return [check for check in checks if check.command or check.kind == BUILD or plain]
    if word in ("passes", "passed") and following == "all":
        return _objects(clause, index)
    if word not in _SUCCEEDS or at(clause, index - 1) in DETERMINERS:
        return []
    if word == "successfully" and at(clause, index - 1) in ("ran", "runs", "run", "completed"):
        left = left[:-1]
    checks = run_command(left) or subjects_of(left, earlier)
    if word in _PASSES and not checks and affirms(left):
        counted = is_count(at(clause, before(clause, index, GLUE))) and word != "green"
        if counted and (len(left) < 5 or "," in left[-3:] or ":" in left[-3:]):
            return [Check(TESTS)]
        if says(left[-4:], *_UMBRELLAS):
            return checks_of(label_of(left)) or [Check("")]
    if not checks and word in _PASSES | {"✓"} and ":" in left:
        return _row(left)
    return checks


def _no_longer_failing(clause: Words) -> list[Check]:
    """As in "No failing tests", "none of the tests fail", "I fixed the failing tests"."""
    words = [word for word in clause if word not in ADVERBS and word not in BE and word != "."]
    words = words[1:] if at(words, 0) in ("i", "there") else words
    text = " ".join(TESTS if kinds_in([word]) == [TESTS] else word for word in words)
    text = text.removeprefix("have ").removeprefix("the ").removesuffix(" left")
    return [Check(TESTS)] if text in _NOT_FAILING else []


def _row(left: Words) -> list[Check]:
    """A label or a table row with a remark before its verdict: "Tests: 42 in 3 s: ✅"."""
    label = label_of(left)
    return checks_of(label) if len(label) < 4 and len(left) < 8 and affirms(left) else []


def _objects(clause: Words, index: int) -> list[Check]:
    rest = clause[index + 1 : index + 8]
    if not affirms(clause[:index]) or at(clause, index - 1) in ("to", "") or "to" in rest:
        return []
    if says(rest[:2], "all checks"):
        return [Check("")]
    kinds = kinds_of_phrase(rest) and kinds_in(rest)
    return [Check(kind, everything=means_everything(rest)) for kind in kinds]


def _own_verb(clause: Words, index: int) -> list[Check]:
    """As in "Compiles clean", "it builds", but not "it builds on the parser" or "faster builds"."""
    word, following = clause[index], at(clause, index + 1)
    manner = _is_manner(clause, index)
    subject = at(clause, before(clause, index, ADVERBS))
    if word == "builds":
        plain = subject in ("it", "everything", "project", "code", "app", "package", "site")
        plain = plain and not says(clause[:index], "what", "how")
    else:
        plain = word in ("compiles", "typechecks", "type-checks") or subject == "types"
    ends = following in ("", ".", ",", "!", "and", "now", "again")
    if not (manner or (plain and ends)) or not affirms(clause[:index]):
        return []
    typed = word.startswith("type") or subject in ("typescript", "types")
    return [Check(TYPECHECK if typed else BUILD)]


def _is_manner(clause: Words, verb: int) -> bool:
    """Whether the verb is followed by "cleanly", "without errors" or the like."""
    manners = ("clean", "cleanly", "successfully", "fine", "ok", "without", "✓")
    flawless = says(clause[verb : verb + 3], "with no", "with zero", "with 0")
    return flawless or at(clause, verb + 1) in manners


def _no_defects(left: Words, right: Words, earlier: Words) -> list[Check]:
    """As in "No lint errors", "mypy reports 0 issues", "all type errors are fixed"."""
    zeros = [index for index, word in enumerate(left) if word in ("no", "zero", "0")]
    if zeros and len(left) - zeros[-1] < 6:
        what, subject = left[zeros[-1] + 1 :], left[: zeros[-1]] or earlier
        if "new" in what or not (PREPOSITIONS.isdisjoint(what) and BE.isdisjoint(what)):
            return []
        subject = subject[: before(subject, len(subject), _REPORTS) + 1]
        source = kinds_in(right[1:2]) if at(right, 0) == "from" else []
        source += [TESTS] * says(right, "in the test suite", "in the suite")
        if kinds := _defect_kinds(what) + source:
            return [Check(kind) for kind in kinds]
        return checks_of(subject) if len(subject) < 6 and DEEDS.isdisjoint(subject) else []
    mended = says(left[-6:] + right[:3], "fixed", "resolved", "gone")
    if mended and "all" in left[-4:] and affirms(left + right) and "in" not in right:
        return [Check(kind) for kind in _defect_kinds(left[-2:])]
    return []


def _defect_kinds(words: Words) -> list[str]:
    return kinds_in(words) + [TYPECHECK] * says(words, "type", "typescript", "ts")
