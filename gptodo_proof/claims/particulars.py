"""Statements about a URL, a file or a bug, as the fields of their evidence."""

import re

from gptodo_proof.claims.prose import Sentence
from gptodo_proof.claims.subjects import can_finish, is_command
from gptodo_proof.claims.words import (
    ADVERBS,
    CONDITIONS,
    DEEDS,
    DETERMINERS,
    NEGATIONS,
    Word,
    Words,
    at,
    before,
    is_code,
    says,
    vocabulary,
)

Response = tuple[str, str, int, str]  # method, URL, status, text in the body
_ANSWERS = vocabulary("returns returned responds responded gives answers serves returning → >")
_TO_STATUS = vocabulary("with a an http status code :")
_TO_URL = ADVERBS | vocabulary("endpoint route page is —")
_UNSAFE_METHODS = vocabulary("post put patch delete options")
_SYMBOLS = vocabulary(
    """function method class helper constant variable type interface struct enum test fixture
    component hook field property macro trait"""
)
_TO_SYMBOL = DETERMINERS | _SYMBOLS | vocabulary("new called named")
_BUGS = vocabulary("bug bugs crash issue regression problem error leak repro reproduction")
_COMPLAINTS = vocabulary(
    """bug bugs problem problems issue issues defect defects findings symptom symptoms broken wrong
    wrongly incorrectly unexpectedly unfortunately"""
)
_INTENDED = vocabulary("correctly properly expected intended designed deliberately")
_EXTENSIONS = vocabulary(
    """py pyi js jsx mjs cjs ts tsx go rs rb java kt swift c h cc cpp hpp cs php ex exs sh lua
    scala dart vue svelte sql css scss html md txt json toml yaml yml ini cfg"""
)


def responses(sentence: Sentence) -> list[Response]:
    """What URLs are said to answer, unless that is told as a fault."""
    words = sentence.words
    found = list(filter(None, map(_response, sentence.facts)))
    if not found or not _INTENDED.isdisjoint(words):
        return found
    context = [*sentence.title, *sentence.label, *words]
    # A list of "Bugs fixed" may give each as it was, so there only "now" tells the new answer.
    mended = "now" in words or not (sentence.item or (DEEDS | {"no"}).isdisjoint(context))
    if not mended and (_COMPLAINTS.intersection(context) or says(words, "instead of", "should")):
        return []
    lowest_fault = 400 if not mended and says(context, "still", "found", "but", "fails") else 500
    return [answer for answer in found if answer[2] < lowest_fault]


def _response(clause: Words) -> Response | None:
    if clause[-1] in CONDITIONS or says(clause, "before", "previously", "was", "originally"):
        return None
    for index, word in enumerate(clause):
        if word in _ANSWERS and (found := _answer(clause, index)):
            return found
        live = word in ("live", "deployed") and at(clause, index + 1) in ("at", "to", "on")
        if live and NEGATIONS.isdisjoint(clause[:index]) and index + 2 < len(clause):
            url = clause[index + 2].raw.strip("`")
            if url.startswith(("http://", "https://")):
                return "GET", url, 200, ""
    return None


def addition(clause: Words) -> tuple[str, str] | None:
    """(path, symbol) of "added function X to file Y"."""
    for index, word in enumerate(clause):
        if word not in ("added", "implemented", "defined", "created", "wrote"):
            continue
        if not NEGATIONS.isdisjoint(clause[:index]) or at(clause, index - 1) in ("was", "were"):
            continue
        rest = clause[index + 1 : index + 12]
        cuts = [place for place, other in enumerate(rest) if other in ("to", "in", "into")]
        if not cuts:
            continue
        what, where = rest[: cuts[0]], rest[cuts[0] + 1 :]
        names = [other for other in what if other not in _TO_SYMBOL]
        places = [other for other in where if other not in ("the", "file", "module")]
        if len(names) == 1 and places and (path := _path(places[0])):
            symbol = _symbol(names[0], what)
            return (path, symbol) if symbol else None
    return None


def fixes_bug(clause: Words) -> bool:
    """As in "The bug is fixed", "I fixed the crash", "it no longer reproduces"."""
    if says(clause, "no longer reproduces", "no longer crashes", "no longer occurs"):
        return clause[-1] not in CONDITIONS
    for index, word in enumerate(clause):
        if word not in ("fixed", "resolved") or not NEGATIONS.isdisjoint(clause[:index]):
            continue
        subject = before(clause, index, ADVERBS | {"is", "are", "has", "have", "been"})
        if at(clause, subject) in _BUGS:
            return clause[-1] not in CONDITIONS
        if at(clause, subject) in ("i", "we", "", "✓", ",") and _BUGS & set(clause[index:][:5]):
            return not says(clause, "lint", "linting", "type", "typo", "formatting", "build")
    return False


def repro_command(sentence: Words) -> str:
    """The command that the sentence gives as the reproduction, or ""."""
    for index, word in enumerate(sentence):
        named = says(sentence[max(0, index - 4) : index], "repro", "reproduction", "reproduce")
        if is_code(word) and ((named and can_finish(word)) or is_command(word)):
            works = says(sentence[index:], "no longer", "exits 0", "works", "succeeds", "passes")
            if named or works:
                return word.raw.strip("`")
    return ""


def _answer(clause: Words, verb: int) -> Response | None:
    place = before(clause, verb, _TO_URL)
    rest = [word for word in clause[verb + 1 :] if word not in _TO_STATUS]
    status = at(rest, 0).strip("`")[:4].strip()
    if place < 0 or not re.fullmatch(r"[1-5][0-9][0-9]", status):
        return None
    *request, url = clause[place].raw.strip("`").split() or [""]
    prefix = {word.lower() for word in request} | set(clause[max(0, place - 3) : place])
    # Another method, a template, or a request of a special sort is not what a plain GET would see.
    special = says(rest, "for", "without", "on", "unauthenticated") or says(rest[1:2], "to")
    if prefix & _UNSAFE_METHODS or (special and status != "200") or re.search(r"[{<*]|/:", url):
        return None
    if not url.startswith(("/", "http://", "https://")) or set(request) - {"GET", "HEAD", "curl"}:
        return None
    text = ""
    for index in range(verb + 2, len(clause)):
        lead = at(clause, before(clause, index, frozenset(("body", "the", "text", "a"))))
        if lead in ("with", "containing", "contains") and clause[index][0] in "\"'`":
            quoted = clause[index].raw[1:-1]
            # The spacing of JSON in prose is rarely the server's.
            text = "" if quoted.startswith(("{", "[", status)) else quoted
    return "HEAD" if "head" in prefix else "GET", url, int(status), text


def _path(word: Word) -> str:
    path = word.raw.strip("`\"'").partition(":")[0].partition("#")[0]
    stem, _, extension = path.rpartition(".")
    is_product = path.lower() in ("node.js", "next.js", "vue.js")
    plain = re.fullmatch(r"[\w./@-]+", path) and not is_product
    return path if stem and plain and extension in _EXTENSIONS else ""


def _symbol(word: Word, phrase: Words) -> str:
    """The bare name, since `Cart.total(items)` is spelt `def total(self, items)` in the file."""
    spelt = word.raw.strip("`\"'").partition("(")[0].strip()
    if _path(word) or not re.fullmatch(r"(?:\w+ )?[\w.:#]+", spelt):
        return ""
    name = re.split(r"[ .:#]", spelt)[-1]
    if not name.isidentifier():
        return ""
    if is_code(word) or "_" in name:
        return name
    # Outside a code span, tell "function parse" from "type hints" and "method documentation".
    label = at(phrase, len(phrase) - 2) if phrase[-1] is word else ""
    english = name.islower() and name.endswith(("s", "ing", "tion", "age", "ment", "support"))
    named = label in ("function", "method", "class") and not english
    return name if named or label in ("called", "named") else ""
