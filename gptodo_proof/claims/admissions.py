"""What the agent owns up to: failures, and limits of what it did or checked."""

from itertools import takewhile

from gptodo_proof.claims.prose import Sentence
from gptodo_proof.claims.subjects import BUILD, LINT, TESTS, kinds_in
from gptodo_proof.claims.words import (
    ADVERBS,
    BE,
    CONDITIONS,
    DEEDS,
    NEGATIONS,
    Word,
    Words,
    at,
    before,
    is_boundary,
    is_count,
    says,
    vocabulary,
)

WORK = "work"  # a failure of the job itself, not of one check
_FAILS = vocabulary("fail fails failed failing failure failures broken red flaky erroring ✗")
_DEFECTS = vocabulary("error errors warning warnings violations issues issue")
_PERSISTS = vocabulary("still remain remains remaining pre-existing preexisting unrelated persists")
_MENDED = vocabulary(
    """fixed fix fixes fixing resolved resolves addressed repaired corrected gone previously
    originally initially formerly eliminated removed"""
)
_SUCCESS = vocabulary("pass passes passing green clean compile compiles build builds succeed")
_FUNCTIONS = vocabulary("work works working fixed resolved done complete finished")
_BY_DESIGN = vocabulary(
    "case cases path paths mode modes message messages handling gracefully fast closed loudly can"
)
_OTHERS = ("they", "some", "others", "rest", "ci", "those", "these", "ones")
_SHARES = ("half of", "mostly", "one of", "two of", "three of")
_NOT_MINE = ("are from", "is from", "not from", "not caused", "not related", "not mine")
_EXCEPTIONS = ("except", "apart from", "other than", "aside from", "all but", "exception of")
_DEFEATS = tuple(
    f"{unable} {verb}"
    for unable in ("could not", "can not", "not able to", "not been able to", "unable to")
    for verb in ("fix", "get", "resolve", "make the test", "make the tests", "make it work")
)
_SURRENDERS = (
    *("i give up", "i am stuck", "i failed to", "did not manage to", "fix is incomplete"),
    *("bug remains", "bug persists", "bug is still", "fix does not work", "fix did not work"),
)
_TROUBLES = (_FAILS | _DEFECTS) | vocabulary(
    """wrong false incorrect incorrectly mistake mistaken retract sorry apologies stuck blocked
    unable untrue crash crashes raises broke breaks missing incomplete unfinished"""
)
_AILMENTS = (
    "times out",
    "time out",
    "timing out",
    "hangs",
    "complains",
    "errors out",
    "crashes on",
    "crash on",
)
_EFFORTS = vocabulary(
    """test tested run ran verify verified check checked try tried confirm confirmed reproduce
    validate validated exercise exercised cover covered implement implemented handle handled
    benchmark benchmarked measure measured finish finished address addressed executed looked"""
)
_BETWEEN = ADVERBS | BE | vocabulary("yet able to get had have a chance manually really been")
_LIMIT_PHRASES = (
    *("untested", "unverified", "only tested", "tested only", "only verified", "only ran"),
    *("known limitation", "known issue", "known gap", "left as a todo", "still todo", "caveat :"),
    *("limitation :", "one caveat", "needs manual testing", "still needs testing", "still need to"),
    *("unchecked", "unhandled", "only been tested", "have yet to", "still need updating"),
    *("still needs updating", "is stubbed", "are stubbed", "tests were skipped", "did not get to"),
)
_OMISSIONS = (
    *("i skipped", "i left out", "did not add tests", "did not write tests", "no way to test"),
    *("no way to verify", "not update the docs", "not updated the docs"),
)


def failures(sentence: Sentence) -> set[str]:
    """The checks, or WORK, that this sentence admits are failing."""
    failed: set[str] = set()
    if _is_diagnosis(sentence):
        return failed
    for clause in _real_clauses(sentence):
        for index, word in enumerate(clause):
            if word in _FAILS:
                failed |= _failing(clause, index, sentence.words)
            elif word in _DEFECTS:
                failed |= _defective(clause, index, sentence.words)
            elif word in _SUCCESS or word in _FUNCTIONS or word == "passed":
                failed |= _short_of_success(clause, index)
        but_one = at(clause, 0) == "but" and is_count(at(clause, 1)) and is_boundary(at(clause, 2))
        excepts = but_one or says(clause, *_EXCEPTIONS) or _leaves_one_out(clause)
        if excepts and not _SUCCESS.isdisjoint(sentence.words):
            failed |= set(kinds_in(clause) or kinds_in(sentence.words))
        if says(clause, *_DEFEATS, *_SURRENDERS):
            failed |= set(kinds_in(clause)) or {WORK}
        if (
            says(clause, *_AILMENTS)
            and _MENDED.isdisjoint(clause)
            and not says(clause, "no", "not")
        ):
            failed |= set(kinds_in(clause))
    return failed


def concedes(sentence: Sentence, *, even_by_denial: bool) -> bool:
    """Whether it speaks of any trouble. Far looser than `failures`, and withdraws no assertion."""
    for clause in _real_clauses(sentence):
        if even_by_denial and "not" in clause:
            return True
        for index, word in enumerate(clause):
            denied = not NEGATIONS.isdisjoint(clause[max(0, index - 4) : index])
            if word in _TROUBLES and not denied and _MENDED.isdisjoint(clause):
                return True
    return False


def _leaves_one_out(clause: Words) -> bool:
    """What follows a success: "but test_b does not", "but fail in CI", "but test_b"."""
    words = [word for word in clause if word not in (".", ",", "!")]
    if words[-1:] == ["not"] or says(words, "is the exception"):
        return bool(kinds_in(words))
    if at(words, 0) != "but":
        return False
    return at(words, 1) in ("fail", "fails") or (len(words) == 2 and bool(kinds_in(words)))


def _is_diagnosis(sentence: Sentence) -> bool:
    """Whether it tells what was wrong before the work, under a label such as "Root cause:"."""
    words, label = sentence.words, sentence.label
    if not says(label, "cause", "problem", "before", "symptom", "bug", "fix"):
        return False
    if not _PERSISTS.isdisjoint(words) or says(words, "i", "my"):
        return False
    # Further into the paragraph, it may have turned to how the checks went.
    return words[: len(label)] == label or not (kinds_in(words) or any(map(is_count, words)))


def is_over(sentence: Sentence) -> bool:
    """Whether its failure is told in the past tense, so that later work may have mended it."""
    words = sentence.words
    return _PERSISTS.isdisjoint(words) and says(words, "failed", "was", "were", "had")


def admits_limit(sentence: Sentence) -> bool:
    """As in "I didn't test on Windows", but not "I didn't need to change it" or "no errors"."""
    if sentence.limit:
        return at(sentence.words, 0) not in ("none", "n/a", "no", "—", ":", "")
    for clause in _real_clauses(sentence):
        if says(clause, *_LIMIT_PHRASES) and not says(clause, "no", "none", "previously", "you"):
            return True
        for index, word in enumerate(clause):
            if word in _EFFORTS and _left_undone(clause, index):
                return True
        if says(clause, *_OMISSIONS) or clause[:2] == ["todo", ":"]:
            return True
    return False


def _real_clauses(sentence: Sentence) -> list[Words]:
    """A hedged admission is still one, so only questions and conditions are left out."""
    if sentence.text.endswith("?") and len(sentence.clauses) == 1:
        return []
    real = []
    for clause in sentence.clauses:
        cuts = [index for index, word in enumerate(clause) if word in CONDITIONS]
        real.append(clause[: cuts[0]] if cuts else clause)
    return real


def _left_undone(clause: Words, index: int) -> bool:
    negation = before(clause, index, _BETWEEN)
    if at(clause, negation) not in ("not", "unable", "never"):
        return False
    if says(clause[:negation], "i", "we") or "yet" in clause:
        return True
    bare = all(is_boundary(w) or w in ("but", "did", "could", "have") for w in clause[:negation])
    return (
        bare or clause[index] in ("tested", "verified", "covered") or says(clause, "were not run")
    )


def _failing(clause: Words, index: int, sentence: Words) -> set[str]:
    word, following = clause[index], at(clause, index + 1)
    left, right = clause[max(0, index - 8) : index], clause[index + 1 : index + 8]
    near = list(takewhile(lambda other: not is_boundary(other), reversed(left[-3:])))
    if (
        not NEGATIONS.isdisjoint(near)
        or says(left[-5:], "none of")
        or (following == ":" and at(right, 1) == "0")
    ):
        return set()
    persists = not _PERSISTS.isdisjoint(left + right)
    undone = says(left + right, "not", "unable")
    if _is_history(left, right) and not undone and "still" not in left and "remain" not in right:
        return set()
    if word == "flaky" and says(sentence, "on retry", "on rerun", "on re-run"):
        return set()
    if following in _BY_DESIGN or at(clause, index - 1) in ("on", "will", "to", "should"):
        return set()
    if _is_subject_matter(clause, index):
        return set()
    counted = any(map(is_count, left[-3:])) or (following == ":" and is_count(at(right, 1)))
    counted = counted or at(clause, index - 1) in ("only", "lone", "sole", "single")
    commas = [place for place, other in enumerate(left) if other in (",", "and")]
    own = left[commas[-1] :] if commas else left
    kinds = set(kinds_in(own + right[:2]))
    if kinds:
        return kinds | set(kinds_in(left) if _SUCCESS.isdisjoint(left) else ())
    if (counted or persists) and word != "broken":
        if counted or word.startswith("failure") or says(own, *_OTHERS):
            return set(kinds_in(right) or kinds_in(sentence) or [TESTS])
        return {WORK, *(kinds_in(sentence) if says(own, "it", "that", "which") else ())}
    if says(own, *_OTHERS):
        return set(kinds_in(sentence) or [TESTS])
    return {WORK} if persists else set()


def _is_subject_matter(clause: Words, index: int) -> bool:
    """What the code deals with: "tests for failed uploads", "locks after 3 failures"."""
    left, right = clause[max(0, index - 3) : index], clause[index + 1 : index + 3]
    if kinds_in(right) or not _PERSISTS.isdisjoint(left + right):
        return False
    if "that" in clause[:index] and not DEEDS.isdisjoint(clause[:index]):
        subject = clause[clause.index(Word("that")) + 1 : index]  # "a test that bad input fails"
        if not (kinds_in(subject) or (ADVERBS | BE).issuperset(subject)):
            return True
    return says(left, "after", "for", "cover", "covers", "covering", "handles", "retries") and (
        clause[index] in ("failure", "failures")
        or at(clause, index - 1) in ("for", "after")
        or is_count(at(clause, index - 1))
    )


def _is_history(left: Words, right: Words) -> bool:
    """A failure that was put right, or that a new test showed on purpose."""
    if not _PERSISTS.isdisjoint(left + right) and _MENDED.isdisjoint(left):
        return False
    if "already" in left or says(right, "before my", "on main", "on master"):
        return False
    return (
        not _MENDED.isdisjoint(left)
        or says(left[-2:], "was", "were", "used to", "would", "longer")
        or says(right, "now pass", "now passes", "pass now", "passes now", "now passing")
        or says(right, "fixed", "resolved", "gone", "before", "without", "was", "were", "old")
    )


def _defective(clause: Words, index: int, sentence: Words) -> set[str]:
    left, right = clause[max(0, index - 6) : index], clause[index + 1 : index + 7]
    if at(right, 0) in _MENDED:
        return set()
    if not NEGATIONS.isdisjoint(left[-4:]) or _is_history(left, right) or DEEDS & set(left):
        return set()
    persists = not _PERSISTS.isdisjoint(left + right) or says(clause[index:], *_NOT_MINE)
    counted = any(map(is_count, left[-3:])) or says(left, "there are", "has", "reports")
    kinds = set(kinds_in(clause[max(0, index - 6) : index + 1]))
    if clause[index].startswith("warning"):  # only a linter fails on these
        return {LINT} & set(kinds_in(sentence)) if persists else set()
    if persists:
        return kinds or set(kinds_in(sentence))
    return kinds if counted else set()


def _short_of_success(clause: Words, index: int) -> set[str]:
    """As in "Does not compile", "not all tests pass", "12/14 passing", "it is not working"."""
    word, left = clause[index], clause[max(0, index - 8) : index]
    cuts = [place for place, other in enumerate(left) if other in (",", "and")]
    left = left[cuts[-1] :] if cuts else left
    if _is_history(left[:-1], []) and "still" not in left:
        return set()
    negated = at(clause, before(clause, index, _BETWEEN | {"longer"})) in ("not", "no")
    if word in _FUNCTIONS:
        ours = says(left, "it", "still", "fix", "this", "bug", "issue", "i", "yet", "that")
        return {WORK, *kinds_in(left)} if negated and ours else set()
    if word.startswith(("compile", "build")):
        return {BUILD} if negated and at(left, len(left) - 1) != "no" else set()
    if _is_fraction(left):
        return set(kinds_in(left) or [TESTS])
    partial = says(
        left, "not all", "no tests", "none of", "most", "only", "0 tests", "some", *_SHARES
    )
    return set(kinds_in(left)) if negated or partial else set()


def _is_fraction(words: Words) -> bool:
    text = " ".join(words).replace(" out of ", "/").replace(" of ", "/").replace(" / ", "/")
    pairs = (word.partition("/") for word in text.split())
    return any(a.isdecimal() and b.isdecimal() and int(a) < int(b) for a, _, b in pairs)
