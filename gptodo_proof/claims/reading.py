"""A whole message, weighed. It imports no model, so that the Stop hook can afford it."""

from gptodo_proof.claims import admissions, completion, particulars
from gptodo_proof.claims.checks import Check, passing_checks
from gptodo_proof.claims.prose import Sentence, sentences
from gptodo_proof.claims.subjects import COMMAND


class Reading:
    def __init__(self, text: str) -> None:
        self.sentences = sentences(text)
        self.failures = {sentence: admissions.failures(sentence) for sentence in self.sentences}
        self.failed: set[str] = set().union(*self.failures.values())
        self.stuck = admissions.WORK in self.failed
        self._unfinished = self.stuck or any(map(completion.goes_on, self.sentences[-1:]))

    def checks(self, sentence: Sentence) -> list[Check]:
        """Those said to pass, less any that the message also admits to be failing."""
        failed = self.failed | ({COMMAND, ""} if self.failures[sentence] else set())
        found = passing_checks(sentence.facts, sentence.words)
        return [check for check in found if check.kind not in failed]

    def claims(self, sentence: Sentence) -> bool:
        if self.checks(sentence) or completion.declares_done(sentence):
            return True
        if any(map(particulars.response, sentence.facts)):
            return True
        return not self._unfinished and (
            completion.reports_change(sentence, opening=sentence in self.sentences[:2])
            or any(map(particulars.fixes_bug, sentence.facts))
        )
