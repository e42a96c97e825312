"""Statements about a URL, a file or a bug, as the fields of their evidence."""

import re

from gptodo_proof.claims.check_names import (
    can_finish,
    is_command,
)
from gptodo_proof.claims.sentences import Sentence
from gptodo_proof.claims.words import (
    ADVERBS,
    CONDITIONS,
    DEEDS,
    DETERMINERS,
    NEGATIONS,
    ProseWord,
    Words,
    at,
    before,
    is_code,
    preceding,
    says,
    up_to,
    vocabulary,
)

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
_TO_BODY = vocabulary("body the text a")
_INTO = vocabulary("to in into")


class ClaimedResponse:
    """What a URL is said to answer."""

    def __init__(self, method: str, url: str, status: int, body_text: str = "") -> None:
        self.method = method
        self.url = url
        self.status = status
        self.body_text = body_text


class ClaimedAddition:
    """A symbol that is said to have been added to a file."""

    def __init__(self, path: str, symbol: str) -> None:
        self.path = path
        self.symbol = symbol


def responses(sentence: Sentence) -> list[ClaimedResponse]:
    """What URLs are said to answer, unless that is told as a fault."""
    words = sentence.words
    found = list(filter(None, map(_response, sentence.facts)))
    if not found or not _INTENDED.isdisjoint(words):
        return found
    context = [*sentence.title, *sentence.label, *words]
    lowest_fault = 500
    if not _follows_a_fix(sentence, context):
        if not _COMPLAINTS.isdisjoint(context) or says(words, "instead of", "should"):
            return []
        if says(context, "still", "found", "but", "fails"):
            lowest_fault = 400
    return [response for response in found if response.status < lowest_fault]


def _follows_a_fix(sentence: Sentence, context: Words) -> bool:
    if "now" in sentence.words:
        return True
    # A list of "Bugs fixed" may give each as it was, so there only "now" tells the new answer.
    return not sentence.item and ("no" in context or not DEEDS.isdisjoint(context))


def _response(clause: Words) -> ClaimedResponse | None:
    if clause[-1] in CONDITIONS or says(clause, "before", "previously", "was", "originally"):
        return None
    for index, word in enumerate(clause):
        found = None
        if word in _ANSWERS:
            found = _answer(clause, index)
        elif word in ("live", "deployed"):
            found = _live_site(clause, index)
        if found:
            return found
    return None


def _live_site(clause: Words, index: int) -> ClaimedResponse | None:
    """As in "It is live at https://example.com"."""
    if at(clause, index + 1) not in ("at", "to", "on") or index + 2 >= len(clause):
        return None
    url = clause[index + 2].raw.strip("`")
    if url.startswith(("http://", "https://")) and NEGATIONS.isdisjoint(clause[:index]):
        return ClaimedResponse("GET", url, 200)
    return None


def _answer(clause: Words, verb: int) -> ClaimedResponse | None:
    """As in "`GET /health` returns 200"."""
    place = before(clause, verb, _TO_URL)
    rest = [word for word in clause[verb + 1 :] if word not in _TO_STATUS]
    status = at(rest, 0).strip("`")[:4].strip()
    if place < 0 or not re.fullmatch(r"[1-5][0-9][0-9]", status):
        return None
    if _is_special_case(rest) and status != "200":
        return None
    *request, url = clause[place].raw.strip("`").split() or [""]
    method = _safe_method(request, preceding(clause, place, 3))
    if not method or not _is_plain_url(url):
        return None
    return ClaimedResponse(method, url, int(status), _body_text(clause, verb, status))


def _is_special_case(answer: Words) -> bool:
    """A plain request would not see "401 without a token"."""
    return says(answer, "for", "without", "on", "unauthenticated") or at(answer, 1) == "to"


def _safe_method(request: list[str], lead: Words) -> str:
    """GET, HEAD or "". `request` precedes the URL in its code span, and `lead` that span."""
    named = {word.lower() for word in request} | set(lead)
    if named & _UNSAFE_METHODS or set(request) - {"GET", "HEAD", "curl"}:
        return ""
    return "HEAD" if "head" in named else "GET"


def _is_plain_url(url: str) -> bool:
    """Not a template, such as /users/{id}."""
    return url.startswith(("/", "http://", "https://")) and not re.search(r"[{<*]|/:", url)


def _body_text(clause: Words, verb: int, status: str) -> str:
    """The quotation in "returns 200 with the text `ok`"."""
    text = ""
    for index in range(verb + 2, len(clause)):
        lead = at(clause, before(clause, index, _TO_BODY))
        if lead in ("with", "containing", "contains") and clause[index][0] in "\"'`":
            text = clause[index].raw[1:-1]
    # The spacing of JSON in prose is rarely the server's.
    return "" if text.startswith(("{", "[", status)) else text


def addition(clause: Words) -> ClaimedAddition | None:
    """As in "Added the function `total` to cart.py"."""
    for index in range(len(clause)):
        if not _tells_of_adding(clause, index):
            continue
        rest = clause[index + 1 : index + 12]
        what = up_to(rest, _INTO)
        names = [word for word in what if word not in _TO_SYMBOL]
        path = _first_path(rest[len(what) + 1 :])
        if len(names) == 1 and path:
            symbol = _symbol(names[0], what)
            return ClaimedAddition(path, symbol) if symbol else None
    return None


def _tells_of_adding(clause: Words, index: int) -> bool:
    if clause[index] not in ("added", "implemented", "defined", "created", "wrote"):
        return False
    return NEGATIONS.isdisjoint(clause[:index]) and at(clause, index - 1) not in ("was", "were")


def _first_path(where: Words) -> str:
    places = [word for word in where if word not in ("the", "file", "module")]
    return _path(places[0]) if places else ""


def fixes_bug(sentence: Sentence) -> bool:
    """As in "The bug is fixed", "I fixed the crash", "it no longer reproduces"."""
    return any(map(_tells_of_a_fix, sentence.facts))


def _tells_of_a_fix(clause: Words) -> bool:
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
        named = says(preceding(sentence, index, 4), "repro", "reproduction", "reproduce")
        if is_code(word) and ((named and can_finish(word)) or is_command(word)):
            works = says(sentence[index:], "no longer", "exits 0", "works", "succeeds", "passes")
            if named or works:
                return word.raw.strip("`")
    return ""


def _path(word: ProseWord) -> str:
    path = word.raw.strip("`\"'").partition(":")[0].partition("#")[0]
    stem, _, extension = path.rpartition(".")
    is_product = path.lower() in ("node.js", "next.js", "vue.js")
    plain = re.fullmatch(r"[\w./@-]+", path) and not is_product
    return path if stem and plain and extension in _EXTENSIONS else ""


def _symbol(word: ProseWord, phrase: Words) -> str:
    """The bare name, since `Cart.total(items)` is spelt `def total(self, items)` in the file."""
    spelt = word.raw.strip("`\"'").partition("(")[0].strip()
    if _path(word) or not re.fullmatch(r"(?:\w+ )?[\w.:#]+", spelt):
        return ""
    name = re.split(r"[ .:#]", spelt)[-1]
    if not name.isidentifier():
        return ""
    if is_code(word) or "_" in name:
        return name
    label = at(phrase, len(phrase) - 2) if phrase[-1] is word else ""
    return name if _labels_a_name(label, name) else ""


def _labels_a_name(label: str, name: str) -> bool:
    """Outside a code span, tells "function parse" from "method documentation"."""
    if label in ("called", "named"):
        return True
    english = name.islower() and name.endswith(("s", "ing", "tion", "age", "ment", "support"))
    return label in ("function", "method", "class") and not english
