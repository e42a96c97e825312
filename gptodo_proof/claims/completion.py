"""Statements that the work is done: "Done.", "I've added...", "The migration is complete"."""

from gptodo_proof.claims.prose import Sentence
from gptodo_proof.claims.words import (
    ADVERBS,
    CONDITIONS,
    DEEDS,
    NEGATIONS,
    PREPOSITIONS,
    Words,
    at,
    before,
    is_boundary,
    says,
    vocabulary,
)

_FINISHED = vocabulary("done complete completed finished fixed resolved implemented solved")
_DELIVERED = vocabulary("pushed committed merged deployed shipped addressed applied ready live")
_WORKING = vocabulary("works working")
_AUXILIARIES = ADVERBS | vocabulary("have has and gone ahead")
_CHEERS = ADVERBS | vocabulary("ok okay yes yep great perfect excellent good alright everything")
_WORK = vocabulary(
    """everything all both it that this task tasks work implementation fix fixes change changes
    feature bug bugs issue issues migration refactor refactoring pr branch epic setup"""
)
# Finishing these changes nothing that could be checked.
_MUSINGS = vocabulary(
    """typo typos plan analysis review investigation research exploration mistake assumption
    assumptions error progress search reading reviewing analyzing exploring investigating"""
)
_REPORT_TITLES = (
    *("changes made", "summary of changes", "summary of the changes", "summary of the change"),
    *("files changed", "files modified", "files created", "what was done", "what i did"),
    *("what i have done", "what was accomplished", "implementation summary", "fixes applied"),
)
_ELSEWHERE = (
    *("完了しました", "完了です", "修正しました", "実装しました", "追加しました", "作成しました"),
    *("更新しました", "変更しました", "削除しました", "アップデートしました", "コミットしました"),
    *("完了いたしました", "完成しました", "成功しました", "対応しました", "解決しました"),
    *("已完成", "已修复", "已实现", "已添加", "已更新", "완료했습니다", "수정했습니다"),
)
_DONE_ELSEWHERE = vocabulary("listo hecho fertig erledigt terminé готово fatto feito")


def declares_done(sentence: Sentence) -> bool:
    """An outright statement that the work is finished, fixed or working."""
    return any(
        _done_at(clause, index, sentence.item)
        for clause in sentence.facts
        for index, word in enumerate(clause)
        if word in _FINISHED or word in _DELIVERED or word in _WORKING or word in ("set", "place")
    ) or _done_in_another_language(sentence)


def reports_change(sentence: Sentence, opening: bool) -> bool:
    """A change that was made. It claims completion unless the agent is stuck or going on."""
    for position, clause in enumerate(sentence.facts):
        if len(clause) < 12 and says(clause, *_REPORT_TITLES) and not sentence.item:
            return True
        if opening and position == 0 and _behaves_anew(clause):
            return True
        bare_counts = opening or not sentence.item or "✓" in sentence.words
        for index, word in enumerate(clause):
            phrasal = word == "set" and at(clause, index + 1) == "up"
            if (word in DEEDS or phrasal) and _deed_at(clause, index, bare_counts and not position):
                return True
    return False


def goes_on(sentence: Sentence) -> bool:
    """ "Now let me run the tests" ends a progress note, not a report."""
    words = sentence.words
    if says(words, "let me know", "if", "you", "summary", "summarize"):
        return False
    return says(words[:5], "let me", "now i will", "next i will", "i will now", "let us")


def _done_at(clause: Words, index: int, item: bool) -> bool:
    word, following = clause[index], at(clause, index + 1)
    left = clause[max(0, index - 12) : index]
    if not NEGATIONS.isdisjoint(left[-5:]) or not _MUSINGS.isdisjoint(left[-4:]):
        return False
    if clause[-1] in CONDITIONS and "," not in clause[index:]:
        return False
    if word in ("set", "place"):
        is_set = says(clause[max(0, index - 2) : index + 1], "all set", "now in place")
        return is_set and (is_boundary(following) or following in ("up", "and"))
    ends = is_boundary(following) or following in ADVERBS or following == "and"
    verb = before(clause, index, ADVERBS)
    if all(other in _CHEERS or is_boundary(other) for other in left):
        return ends and not item and word not in ("ready", "live", "working")
    anew = "now" in clause[max(0, index - 3) : index + 3]
    if word == "works" or (word == "working" and at(clause, verb) in ("is", "are")):
        subject = at(clause, before(clause, index, ADVERBS | {"is", "are"}))
        plain = subject in ("it", "everything", "fix") and not says(left, "how", "way", "why")
        return anew or (plain and not item and (ends or following in ("as", "perfectly", "fine")))
    if at(clause, verb) in ("is", "are", "am"):
        if "already" in left[-2:] or says(left, "how", "where", "what", "why", "after", "before"):
            return False
        ours = not _WORK.isdisjoint(left[-6:])
        if word == "ready":
            return ours and not item and "i" not in left
        if word in ("done", "complete", "finished", "fixed"):
            return anew or ((ends or (ours and following in PREPOSITIONS)) and (ours or not item))
        return anew or (ours and ends and not item)
    # Headlines: "Migration complete", "All 4 subtasks done", "Bug fixed"
    headline = index < 6 and ends and not item and "was" not in left and "were" not in left
    noun = at(clause, verb) not in ("the", "a", "to", "as", "be", "of", "or", ":", ",", "/")
    partly = says(left, "almost", "nearly", "partially", "mostly", "half", "partly")
    return headline and noun and not partly and word not in ("ready", "live", "working")


def _deed_at(clause: Words, index: int, bare_counts: bool) -> bool:
    following = at(clause, index + 1)
    if not _MUSINGS.isdisjoint(clause[index + 1 : index + 4]) and clause[index] != "added":
        return False
    if following in ("no", "nothing", "sure", "sense") or says(clause, "earlier", "previously"):
        return False
    subject = before(clause, index, _AUXILIARIES)
    if at(clause, subject) in ("i", "we"):
        return at(clause, subject - 1) not in ("that", "after", "before", "the") or subject < 2
    if not NEGATIONS.isdisjoint(clause[:index]):
        return False
    if at(clause, subject) == "been" or (
        at(clause, subject) in ("is", "are") and subject + 1 < index
    ):
        auxiliary = at(clause, before(clause, subject, ADVERBS))
        anew = clause[index - 1] in ("now", "successfully")
        return (anew or auxiliary in ("has", "have")) and "already" not in clause[:index]
    if "successfully" in (at(clause, index - 1), following):
        return True
    # The subject left out: "Added a retry", "Fix: replaced the lock"
    labelled = at(clause, subject) == ":" and says(clause[:subject], "fix", "solution", "changes")
    starts = all(word in _CHEERS or is_boundary(word) for word in clause[:index])
    describes = following in ("by", "when", "if", "on") and clause[index] != "fixed"
    return labelled or (starts and bare_counts and not describes)


def _behaves_anew(clause: Words) -> bool:
    """ "The command now prints the path", as against "Now I see"."""
    return any(
        word == "now"
        and index > 0
        and clause[index - 1] not in ("i", "right", "for", "we", "you", ",")
        and any(verb.endswith("s") and verb != "fails" for verb in clause[index + 1 : index + 3])
        for index, word in enumerate(clause)
    )


def _done_in_another_language(sentence: Sentence) -> bool:
    if not sentence.facts or sentence.text.endswith("？"):
        return False
    first = sentence.facts[0]
    if first[0] in _DONE_ELSEWHERE and is_boundary(at(first, 1)):
        return True
    return not sentence.text.isascii() and any(phrase in sentence.text for phrase in _ELSEWHERE)
