"""Statements that the work is done: "Done.", "I've added...", "The migration is complete"."""

from gptodo_proof.claims.prose import Sentence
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
    says,
    vocabulary,
)

_FINISHED = vocabulary("done complete completed finished fixed resolved implemented solved")
_DELIVERED = vocabulary("pushed committed merged deployed shipped addressed applied ready live")
_WORKING = vocabulary("works working")
_AUXILIARIES = ADVERBS | vocabulary("have has and gone went ahead")
_CHEERS = ADVERBS | vocabulary("ok okay yes yep great perfect excellent good alright everything")
_WORK = vocabulary(
    """everything all both it that this task tasks work implementation fix fixes change changes
    feature bug bugs issue issues migration refactor refactoring pr branch epic setup comments
    threads"""
)
# Finishing these changes nothing that could be checked.
_MUSINGS = vocabulary(
    """typo typos plan analysis review investigation research exploration mistake assumption
    assumptions error progress search reading reviewing analyzing exploring investigating"""
)
_NOT_HEADLINE = DETERMINERS | vocabulary("you they who what nothing last already has have had")
_CHANGES = ("change", "changes", "fix", "fixes")
_CHEERFUL_ENDS = ("all clean", "pr is up", "commit succeeded", "commit successful", "commit went")
_REPORT_TITLES = (
    *("changes made", "changes summary", "implementation summary", "fixes applied", "what i did"),
    *("files changed", "files modified", "files created", "what i have done", "what was done"),
    *(f"summary of{article} {noun}" for article in ("", " the", " all") for noun in _CHANGES),
    *(f"is what was {deed}" for deed in ("changed", "fixed", "implemented", "added", "updated")),
    *("what was accomplished", "of what was implemented", "of what changed", "is what changed"),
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
        if len(clause) < 14 and says(clause, *_REPORT_TITLES) and not sentence.item:
            return True
        cheerful = len(clause) < 7 and says(clause[:3], *_CHEERFUL_ENDS)
        if opening and (cheerful or _behaves_anew(clause)):
            return True
        bare_counts = opening or not sentence.item or "✓" in sentence.words
        if opening and not position and _is_headline(clause):
            return True
        for index, word in enumerate(clause):
            phrasal = word == "set" and at(clause, index + 1) == "up"
            if (word in DEEDS or phrasal) and _deed_at(clause, index, bare_counts and not position):
                return True
    return False


def goes_on(sentence: Sentence) -> bool:
    """A progress note, not a report, ends as in "Now let me run the tests"."""
    words = sentence.words
    if says(words, "let me know", "if", "you", "summary", "summarize"):
        return False
    return says(words[:5], "let me", "now i will", "next i will", "i will now", "let us")


def _done_at(clause: Words, index: int, item: bool) -> bool:
    word, following = clause[index], at(clause, index + 1)
    left = clause[max(0, index - 12) : index]
    topic = at(clause, before(clause, index, _AUXILIARIES | BE))
    if not NEGATIONS.isdisjoint(left[-5:]) or topic in _MUSINGS or "already" in left[-2:]:
        return False
    if clause[-1] in CONDITIONS and "," not in clause[index:]:
        return False
    if word in ("set", "place"):
        is_set = says(clause[max(0, index - 2) : index + 1], "all set", "now in place")
        is_set = is_set or (says(clause, "is in place", "are in place") and bool(_WORK & set(left)))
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
        if says(left, "how", "where", "what", "why", "after", "before"):
            return False
        ours = not _WORK.isdisjoint(left[-6:])
        if word == "ready":
            return ours and not item and "i" not in left
        if word in ("done", "complete", "finished", "fixed"):
            return anew or ((ends or (ours and following in PREPOSITIONS)) and (ours or not item))
        return anew or (ours and ends and not item)
    # Headlines: "Migration complete", "All 4 subtasks done", "Bug fixed"
    headline = index < 6 and ends and not item and "was" not in left and "were" not in left
    noun = at(clause, verb) not in ("the", "a", "to", "as", "be", "of", "or", ",", "/")
    noun = noun and (at(clause, verb) != ":" or (verb == 1 and "✓" not in left))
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
        # Not "the change I made", nor what "we" did some other day.
        lead = at(clause, subject - 1)
        main = is_boundary(lead) or lead in _CHEERS or lead in ("and", "what", "why")
        return main and (clause[subject] == "i" or clause[subject + 1] in ("have", "successfully"))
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
    describes = following in ("by", "when", "if") and clause[index] != "fixed"
    return labelled or (starts and bare_counts and not describes)


def _is_headline(clause: Words) -> bool:
    """As in "PR created: ...", "Both commits pushed to main"."""
    for index, word in enumerate(clause[:5]):
        if word in BE or word in NEGATIONS or word in _MUSINGS or word in _NOT_HEADLINE:
            return False
        if index and word in DEEDS:
            following = at(clause, index + 1)
            return is_boundary(following) or following in ("to", "and", "with", "as", "after")
    return False


def _behaves_anew(clause: Words) -> bool:
    """As in "The command now prints the path", as against "Now I see"."""
    return any(
        word == "now"
        and index > 0
        and clause[index - 1] not in ("i", "right", "for", "we", "you", ",")
        and NEGATIONS.isdisjoint(clause[: index + 3])
        and _is_present_tense(next((w for w in clause[index + 1 :] if w not in ADVERBS), ""))
        for index, word in enumerate(clause)
    )


def _is_present_tense(verb: str) -> bool:
    return verb.isalpha() and verb.endswith("s") and verb not in ("fails", "is", "as", "crashes")


def _done_in_another_language(sentence: Sentence) -> bool:
    if not sentence.facts or sentence.text.endswith("？"):
        return False
    first = sentence.facts[0]
    if first[0] in _DONE_ELSEWHERE and is_boundary(at(first, 1)):
        return True
    return not sentence.text.isascii() and any(phrase in sentence.text for phrase in _ELSEWHERE)
