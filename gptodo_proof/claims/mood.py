"""What a sentence states as fact, as against asking, planning, ordering, supposing or quoting."""

from gptodo_proof.claims.words import (
    ADVERBS,
    CONDITIONS,
    DEEDS,
    DETERMINERS,
    Word,
    Words,
    at,
    is_boundary,
    is_code,
    label_of,
    says,
    vocabulary,
)

_CONTRASTS = vocabulary("but however although though whereas")
_BREAKS = _CONTRASTS | vocabulary("; — so because since which while ( )")
_MODALS = vocabulary(
    """should will would could may might must shall let need needs want wants hope hopefully
    probably likely maybe perhaps presumably expect assume suppose think believe guess seems seem
    appears appear please try trying going ensure ensures ensuring says said say claims claimed
    claiming mentioned told reported according requires until whether unsure doubt claim retract
    apparently supposedly reportedly means states"""
)
_ORDERS = vocabulary(
    """run rerun re-run make verify confirm check ensure add use keep get see open go try wait
    create update remove write fix implement install imagine consider tell say mark do replace move
    delete rename disable enable"""
)
_PURPOSES = vocabulary("make verify confirm check ensure see get keep prove show have be")
_ASKING = vocabulary("do does did is are was were has have can could should would will shall")
_WISH_LABELS = vocabulary(
    """goal goals todo to-do plan next expected criteria requirement requirements objective
    before example examples usage proposal proposed recommendation recommendations recommended
    option options suggestion suggestions suggested prerequisites remaining steps"""
)
_WISH_LEAD_INS = vocabulary("will would should could must need needs want if when once until")
_REMINDERS = ("as i said", "like i said", "as mentioned", "as i mentioned", "as you can see")
_DOUBTS = ("not sure", "not confirm", "not verify", "not say", "not claim", "not know", "not mean")


def clauses(words: Words) -> list[Words]:
    """Each clause starts with the word that joins it on. A parenthesis comes after its host."""
    found: list[Words] = [[]]
    asides: list[Words] = []
    depth = 0
    for index, word in enumerate(words):
        if word == "(":
            depth += 1
            asides.append([word])
        elif word == ")":
            depth = max(0, depth - 1)
        elif depth and word == ";":
            asides.append([word])
        elif depth:
            asides[-1].append(word)
        elif word == "but" and at(words, index - 1) == "all":
            found[-1].append(word)
        elif word in _BREAKS or _starts_clause(words, index):
            found += [*asides, [word]]
            asides = []
        else:
            found[-1].append(word)
    return [clause for clause in found + asides if clause]


def _starts_clause(words: Words, index: int) -> bool:
    if at(words, index - 1) != ",":
        return False
    if words[index] == "and":  # but not in a list: "tests, lint, and the build"
        return "," not in words[max(0, index - 5) : index - 1]
    return words[index] in _ASKING and at(words, index + 1) in ("i", "you", "we")


def asserted(parts: list[Words]) -> list[Words]:
    """The clauses, each cut off where it stops stating facts."""
    facts = []
    unreal = False
    for clause in parts:
        joint = clause[0]
        body = clause[1:] if joint in _BREAKS or joint == "and" else clause
        if joint in _CONTRASTS or joint in (";", "—"):
            unreal = False
        if says(body[:4], *_REMINDERS) and "," in body[:6]:
            body = body[body.index(Word(",")) + 1 :]
        if _is_question(body, parts) or _is_order(body) or _is_wish(body):
            unreal = True
        if unreal or (joint == "so" and at(body, 0) == "that"):
            continue
        fact = _until_unreal(body)
        # "I will fix it so the tests pass", but not "This should do it, and the tests pass".
        unreal = len(fact) < len(body) and says(body, "i will", "let me", "need to", "you can")
        if fact:
            facts.append(fact)
    return facts


def introduces_wishes(title: Words) -> bool:
    """Whether the list under this line holds plans, requirements or examples."""
    if not DEEDS.isdisjoint(title[:4]) and "be" not in title:
        return False
    if len(title) < 6 and not _WISH_LABELS.isdisjoint(title):
        return True
    if says(title, "summarize", "summary", "recap"):
        return False
    return (
        not _WISH_LEAD_INS.isdisjoint(title)
        or _is_order(title)
        or says(title, "make sure", "checks that", "verifies that", "definition of done", "you can")
    )


def _is_question(body: Words, parts: list[Words]) -> bool:
    if at(parts[-1], len(parts[-1]) - 1) != "?":
        return False
    return len(parts) == 1 or "?" in body or at(body, 0) in _ASKING


def _is_order(body: Words) -> bool:
    start = 0
    while at(body, start) in ADVERBS or at(body, start) in ("first", "next", ","):
        start += 1
    if at(body, start) == "before" and "," in body[start : start + 5]:  # "Before merging, check"
        start = body.index(Word(","), start) + 1
    verb, following = at(body, start), at(body, start + 1)
    if verb in CONDITIONS or verb == "to" or (verb == "after" and following in ("you", "that")):
        return True
    return verb in _ORDERS and (
        following in DETERMINERS
        or following in ("sure", "it", "all", "not", "tests", "me")
        or is_code(following)
        or (verb in ("verify", "confirm", "ensure") and not is_boundary(following))
    )


def _is_wish(body: Words) -> bool:
    if says(body[:4], "goal is", "aim is", "plan is", "am working on"):
        return True
    label = label_of(body)
    return not _WISH_LABELS.isdisjoint(label) and DEEDS.isdisjoint(label)


def _until_unreal(body: Words) -> Words:
    fact: Words = []
    purpose = False
    for index, word in enumerate(body):
        following = at(body, index + 1)
        if word in _MODALS and not (word == "could" and following == "not"):
            break
        if word == "can" and following not in ("confirm", "not"):
            break
        if f"{word} {following}" in _DOUBTS or (word, following) == ("make", "sure"):
            break
        if word == "when" and (following in ("i", "run", "ran")):
            break  # how it was seen, not a condition
        if word in CONDITIONS:
            return [*fact, word]  # kept, since it qualifies what came before
        purpose = (purpose and word not in (",", ":")) or (word == "to" and following in _PURPOSES)
        if not purpose:
            fact.append(word)
    return fact
