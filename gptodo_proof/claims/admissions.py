"""What the agent owns up to: failures, and limits of what it did or checked."""

from gptodo_proof.claims.prose import Sentence
from gptodo_proof.claims.subjects import TESTS, kinds_in
from gptodo_proof.claims.words import (
    ADVERBS,
    BE,
    CONDITIONS,
    DEEDS,
    NEGATIONS,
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
_EXCEPTIONS = ("except", "apart from", "other than", "aside from", "all but", "exception of")
_EFFORTS = vocabulary(
    """test tested run ran verify verified check checked try tried confirm confirmed reproduce
    validate validated exercise exercised cover covered implement implemented handle handled
    benchmark benchmarked measure measured finish finished address addressed executed"""
)
_BETWEEN = ADVERBS | BE | vocabulary("yet able to get had have a chance manually really been")
_LIMIT_PHRASES = (
    *("untested", "unverified", "only tested", "tested only", "only verified", "only ran"),
    *("known limitation", "known issue", "known gap", "left as a todo", "still todo", "caveat :"),
    *("limitation :", "one caveat", "needs manual testing", "still needs", "still need to"),
)


def failures(sentence: Sentence) -> set[str]:
    """The checks, or WORK, that this sentence admits are failing."""
    failed: set[str] = set()
    for clause in _real_clauses(sentence):
        for index, word in enumerate(clause):
            if word in _FAILS:
                failed |= _failing(clause, index, sentence.words)
            elif word in _DEFECTS:
                failed |= _defective(clause, index, sentence.words)
            elif word in _SUCCESS or word in _FUNCTIONS or word == "passed":
                failed |= _short_of_success(clause, index)
        if says(clause, *_EXCEPTIONS) and not _SUCCESS.isdisjoint(sentence.words):
            failed |= set(kinds_in(clause) or kinds_in(sentence.words))
        if says(clause, "could not fix", "unable to fix", "not able to fix", "am stuck"):
            failed |= {WORK, *kinds_in(clause)}
    return failed


def admits_limit(sentence: Sentence) -> bool:
    """ "I didn't test on Windows", but not "I didn't need to change it" or "no errors"."""
    if sentence.limit:
        return at(sentence.words, 0) not in ("none", "n/a", "no", "—", ":", "")
    for clause in _real_clauses(sentence):
        if says(clause, *_LIMIT_PHRASES) and not says(clause, "no", "none", "previously", "you"):
            return True
        for index, word in enumerate(clause):
            if word in _EFFORTS and _left_undone(clause, index):
                return True
        if says(clause, "i skipped", "i left out", "did not add tests", "did not write tests"):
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
    return bare or clause[index] in ("tested", "verified") or says(clause, "were not run")


def _failing(clause: Words, index: int, sentence: Words) -> set[str]:
    word, following = clause[index], at(clause, index + 1)
    left, right = clause[max(0, index - 8) : index], clause[index + 1 : index + 8]
    if not NEGATIONS.isdisjoint(left[-3:]) or (following == ":" and at(right, 1) == "0"):
        return set()
    persists = not _PERSISTS.isdisjoint(left + right)
    undone = says(left + right, "not", "unable")
    if _is_history(left, right) and not undone and "still" not in left and "remain" not in right:
        return set()
    if following in ("case", "cases", "path", "paths", "mode", "modes", "gracefully", "fast"):
        return set()
    counted = any(map(is_count, left[-3:])) or (following == ":" and is_count(at(right, 1)))
    commas = [place for place, other in enumerate(left) if other in (",", "and")]
    own = left[commas[-1] :] if commas else left
    kinds = set(kinds_in(own + right[:2]))
    if kinds:
        return kinds | set(kinds_in(left) if _SUCCESS.isdisjoint(left) else ())
    if (counted or persists) and word != "broken":
        pronoun = says(own, "it", "fix", "bug")
        return {WORK} if pronoun else set(kinds_in(right) or kinds_in(sentence) or [TESTS])
    if says(own, "they", "some", "others", "rest", "ci"):
        return set(kinds_in(sentence) or [TESTS])
    return {WORK} if persists else set()


def _is_history(left: Words, right: Words) -> bool:
    """A failure that was put right, or that a new test showed on purpose."""
    if not _PERSISTS.isdisjoint(left + right) and _MENDED.isdisjoint(left):
        return False
    return (
        not _MENDED.isdisjoint(left)
        or says(left[-2:], "was", "were", "used to", "would", "longer")
        or says(right, "now pass", "now passes", "pass now", "passes now", "now passing")
        or says(right, "fixed", "resolved", "gone", "before", "without", "was", "were", "old")
    )


def _defective(clause: Words, index: int, sentence: Words) -> set[str]:
    left, right = clause[max(0, index - 6) : index], clause[index + 1 : index + 7]
    if not NEGATIONS.isdisjoint(left[-4:]) or _is_history(left, right) or DEEDS & set(left):
        return set()
    persists = not _PERSISTS.isdisjoint(left + right)
    counted = any(map(is_count, left[-3:])) or says(left, "there are", "has", "reports")
    kinds = set(kinds_in(clause[max(0, index - 6) : index + 1]))
    if persists:
        return kinds or set(kinds_in(sentence))
    return kinds if counted and not clause[index].startswith("warning") else set()


def _short_of_success(clause: Words, index: int) -> set[str]:
    """ "Does not compile", "not all tests pass", "12/14 passing", "it is not working"."""
    word, left = clause[index], clause[max(0, index - 8) : index]
    cuts = [place for place, other in enumerate(left) if other in (",", "and")]
    left = left[cuts[-1] :] if cuts else left
    if _is_history(left[:-1], []) or not (word in _SUCCESS or word in _FUNCTIONS or left):
        return set()
    negated = at(clause, before(clause, index, _BETWEEN | {"longer"})) in ("not", "no")
    if word in _FUNCTIONS:
        ours = says(left, "it", "still", "fix", "this", "bug", "issue", "i", "yet", "that")
        return {WORK, *kinds_in(left)} if negated and ours else set()
    if word.startswith(("compile", "build")):
        return {"build"} if negated and at(left, len(left) - 1) != "no" else set()
    if _is_fraction(left):
        return set(kinds_in(left) or [TESTS])
    partial = says(left, "not all", "no tests", "none of", "most", "only", "0 tests", "some")
    return set(kinds_in(left)) if negated or partial else set()


def _is_fraction(words: Words) -> bool:
    text = " ".join(words).replace(" out of ", "/").replace(" of ", "/").replace(" / ", "/")
    pairs = (word.partition("/") for word in text.split())
    return any(a.isdecimal() and b.isdecimal() and int(a) < int(b) for a, _, b in pairs)
