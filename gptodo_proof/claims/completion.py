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
    Word,
    Words,
    at,
    before,
    is_boundary,
    is_code,
    is_count,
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
    assumptions error progress search reading reviewing analyzing exploring investigating reviews
    reviewer reviewers scan scans round"""
)
_LOOKING = vocabulary(
    """analysed analyzed asked assumed attempted audited checked compared confirmed considered
    debugged discovered examined explained explored followed identified inspected interpreted
    investigated isolated launched learned listed loaded located mapped mentioned missed narrowed
    need noted noticed observed opened outlined overlooked profiled realised realized received
    reproduced researched reviewed scanned searched skimmed skipped spawned spotted started stopped
    studied suggested summarized tested traced tracked tried triggered used verified wanted"""
)
_NOT_HEADLINE = DETERMINERS | vocabulary("you they who what nothing last already has have had")
_CHANGES = ("change", "changes", "fix", "fixes")
_CHEERFUL_ENDS = ("all clean", "pr is up", "commit succeeded", "commit successful", "commit went")
_SIGHS = ("all good", "that is it", "all working", "all sorted", "sorted")
_RETROSPECTS = vocabulary("summary recap breakdown overview rundown here")
_HANDOVERS = vocabulary("review commit push merge ship deploy")
# After "is", these tell how things stand more often than what was done.
_STATES = vocabulary("configured enabled disabled installed documented exported loaded available")
_NO_NEW_STATE = vocabulary(
    "fails fail failing crashes crash broken clear obvious idle as that the a on in for to and"
)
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
        cheerful = cheerful or " ".join(filter(str.isalpha, sentence.words)) in _SIGHS
        if opening and (cheerful or _behaves_anew(clause) or _is_rid_of(clause)):
            return True
        if not sentence.item and (_looks_back(clause) or _hands_over(clause)):
            return True
        bare_counts = opening or not sentence.item or "✓" in sentence.words
        if opening and not position and (_is_headline(clause) or _tells_a_deed(clause)):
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


def waits(sentence: Sentence) -> bool:
    """As in "Waiting for the other reviewers", but not "waiting for your review"."""
    words = sentence.words
    start = [word for word in words[:4] if word not in ADVERBS and word not in ("i", "am")]
    return at(start, 0) == "waiting" and not says(words, "you", "your", "ci")


def consults(sentence: Sentence) -> bool:
    """A question about what to do, but not "Shall I commit it?", which follows finished work."""
    follows_work = says(sentence.words, *_HANDOVERS, "pr", "anything else")
    return sentence.text.endswith("?") and not follows_work


def _looks_back(clause: Words) -> bool:
    """As in "Here is a breakdown of what was changed", "A recap of everything I added"."""
    if _RETROSPECTS.isdisjoint(clause[:6]):
        return False
    return any(
        (word in DEEDS or word == "done")
        and at(clause, before(clause, index, _AUXILIARIES | BE | {"i"})) in ("what", "everything")
        for index, word in enumerate(clause[:14])
    )


def _hands_over(clause: Words) -> bool:
    """As in "Ready for you to review", but not "Ready to review your code"."""
    offered = says(clause[:4], "ready for you to", "ready for your") and _HANDOVERS & set(clause)
    return bool(offered) or clause[:3] == ["ready", "to", "commit"]


def _is_rid_of(clause: Words) -> bool:
    """As in "The warning is gone", "the timeouts have stopped"."""
    if not NEGATIONS.isdisjoint(clause) or clause[-1] in CONDITIONS:
        return False
    return says(clause, "is gone", "are gone") or (
        says(clause, "have stopped") and says(clause, "errors", "warnings", "crashes", "timeouts")
    )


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
    if at(clause, verb) == "and" and says(left[:2], "everything is", "it is", "all"):
        verb = before(clause, verb, frozenset(left) - BE)  # "Everything is tested and working"
    if (following == "on" and word == "working") or (says(left[:3], "of") and is_count(left[0])):
        return False  # "is working on it", "2 of 5 done"
    if all(other in _CHEERS or is_boundary(other) for other in left):
        return ends and not item and word not in ("ready", "live", "working")
    anew = "now" in clause[max(0, index - 3) : index + 3]
    if word == "works" or (word == "working" and at(clause, verb) in ("is", "are")):
        subject = at(clause, before(clause, verb + 1, ADVERBS | {"is", "are"}))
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
    if at(clause, subject) in ("is", "are") and clause[0] in ("all", "both", "everything"):
        ends = is_boundary(following) or following in ("up", "and")  # "Both files are updated."
        return ends and clause[index] not in _STATES
    if "successfully" in (at(clause, index - 1), following):
        return True
    # The subject left out: "Added a retry", "Fix: replaced the lock"
    labelled = at(clause, subject) == ":" and says(clause[:subject], "fix", "solution", "changes")
    starts = all(word in _CHEERS or is_boundary(word) for word in clause[:index])
    titled = at(clause, subject) == ":" and subject == index - 1 and following not in PREPOSITIONS
    starts = starts or (titled and not is_boundary(following) and clause[index].raw.istitle())
    describes = following in ("by", "when", "if") and clause[index] != "fixed"
    describes = describes or (clause[index], following) == ("combined", "with")
    return labelled or (starts and bare_counts and not describes)


def _tells_a_deed(clause: Words) -> bool:
    """No list holds every verb of change: "I clamped the price", "Debounced the search box"."""
    words = [word for word in clause[:6] if word not in ("i", "have", "successfully")]
    verb, following = at(words, 0), at(words, 1)
    if not (verb.isalpha() and verb.endswith("ed")) or verb in _LOOKING or verb in DEEDS:
        return False
    after_musings = [at(words, index + 1) for index, word in enumerate(words) if word in _MUSINGS]
    if any(is_boundary(word) or word in PREPOSITIONS or word == "to" for word in after_musings):
        return False  # "I widened the search", as against "the search box"
    return following in ("the", "it", "its") or is_code(following)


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
    """As in "It now prints the path", "the bar is now sticky", as against "Now I see"."""
    if "now" not in clause:
        return False
    index = clause.index(Word("now"))
    lead, rest = at(clause, index - 1), [w for w in clause[index + 1 :] if w not in ADVERBS]
    verb = at(rest, 0)
    if lead in ("i", "right", "for", "we", "you", ",", "by", "until") or says(clause[:1], "i"):
        return False
    if not NEGATIONS.isdisjoint(clause[: index + 3]):
        return False
    if not index:  # "Now it retries", "Now `total` is cached"
        named = verb == "it" or is_code(verb)
        return named and at(rest, 1).endswith("s") and _NO_NEW_STATE.isdisjoint(rest[1:3])
    if lead in ("is", "are"):
        passing = verb in _NO_NEW_STATE or verb in _STATES or verb.endswith("ing")
        return verb in ("a", "the", "in") or not passing
    agrees = verb.endswith("s") or (lead.endswith("s") and not verb.endswith("ing"))
    return verb.isalpha() and agrees and verb not in _NO_NEW_STATE and verb != "is"


def _done_in_another_language(sentence: Sentence) -> bool:
    if not sentence.facts or sentence.text.endswith("？"):
        return False
    first = sentence.facts[0]
    if first[0] in _DONE_ELSEWHERE and is_boundary(at(first, 1)):
        return True
    return not sentence.text.isascii() and any(phrase in sentence.text for phrase in _ELSEWHERE)
