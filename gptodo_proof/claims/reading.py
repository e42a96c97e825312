"""A whole message, weighed. It imports no model, so that the Stop hook can afford it."""

from gptodo_proof.claims import admissions, completion, particulars
from gptodo_proof.claims.checks import passing_checks
from gptodo_proof.claims.phrases import Check
from gptodo_proof.claims.prose import Sentence, sentences
from gptodo_proof.claims.subjects import COMMAND
from gptodo_proof.claims.words import DEEDS, says


class Reading:
    def __init__(self, text: str) -> None:
        self.sentences = sentences(text)
        self.failures = {sentence: admissions.failures(sentence) for sentence in self.sentences}
        self._forget_mended_failures()
        self.failed: set[str] = set().union(*self.failures.values())
        self.stuck = admissions.WORK in self.failed
        self._waiting = any(map(completion.waits, self.sentences[:1] + self.sentences[-2:]))
        going_on = self._waiting or any(map(completion.goes_on, self.sentences[-1:]))
        self._unfinished = self.stuck or going_on

    def _forget_mended_failures(self) -> None:
        """Nothing is admitted by "Two tests failed. I fixed the import. All tests pass"."""
        if not any(self.failures.values()):
            return
        passing: set[str] = set()  # further down the message
        mended: set[str] = set()  # and after a change that is further down too
        for sentence in reversed(self.sentences):
            anew = "now" in sentence.words and not says(sentence.words, "other", "rest", "new")
            found = passing_checks(sentence.facts, sentence.words)
            if admissions.is_over(sentence):
                self.failures[sentence] -= mended
            passing |= {check.kind for check in found if anew or check.everything}
            if not DEEDS.isdisjoint(sentence.words):
                mended |= passing

    def checks(self, sentence: Sentence) -> list[Check]:
        """Those said to pass, less any that the message also admits to be failing."""
        failed = self.failed | ({COMMAND, ""} if self.failures[sentence] else set())
        found = passing_checks(sentence.facts, sentence.words)
        return [check for check in found if check.kind not in failed]

    def claiming(self) -> list[Sentence]:
        found = list(filter(self.claims, self.sentences))
        return [] if len(found) < 3 and all(map(self._is_an_aside, found)) else found

    def _is_an_aside(self, sentence: Sentence) -> bool:
        """Deep in a discussion, "Revised order:" or "it passes because..." reports no work."""
        words, checks = sentence.words, self.checks(sentence)
        own_deed = any(says(clause[:2], "i") for clause in sentence.facts if DEEDS & set(clause))
        if sentence in self.sentences[:2] or own_deed or any(c.everything for c in checks):
            return False
        premise = "now" not in words and says(words, "because", "since", "given", "by the time")
        if premise or says(words[:2], "now that"):
            return True
        outright = len(words) < 8 and completion.declares_done(sentence)
        fixed = any(map(particulars.fixes_bug, sentence.facts))
        if checks or outright or fixed or particulars.responses(sentence):
            return False
        is_title = words[0] in DEEDS and not sentence.item and words[-1] not in (".", "!")
        return is_title or any(map(completion.consults, self.sentences[-3:]))

    def claims(self, sentence: Sentence) -> bool:
        if self.checks(sentence) or particulars.responses(sentence):
            return True
        if completion.declares_done(sentence):
            # While others are at work, "Part two is done" is news of them; "Done." is not.
            return not self._waiting or len(sentence.words) < 4
        return not self._unfinished and (
            completion.reports_change(sentence, opening=sentence in self.sentences[:2])
            or any(map(particulars.fixes_bug, sentence.facts))
        )
