"""Markdown -> the sentences that the agent says in its own voice, and their clauses."""

import re

from gptodo_proof.claims.fences import split_fences
from gptodo_proof.claims.mood import asserted, clauses, introduces_wishes
from gptodo_proof.claims.words import Words, says, split_words, vocabulary

LONGEST_SENTENCE = 1000
_MARKER = re.compile(r"(#{1,6}|[-*+•]|\d{1,3}[.)])\s+(?:\[([ xX])\]\s*)?")
_LINK = re.compile(r"(`[^`]*`)|\[([^\[\]]{1,200})\]\([^()\s]{0,500}\)|~~[^~]{1,500}~~|\*\*")
_END = re.compile(r'`[^`]*`|"[^"]{0,300}"|(\S)[.!?]\)?(?=\s)')
_ABBREVIATIONS = ("e.g.", "i.e.", " vs.", " cf.", "incl.")
_LIMITS = vocabulary("limitation limitations caveat caveats gaps untested unverified")
_LIMIT_HEADINGS = ("known issues", "not tested", "not verified", "not done", "not covered")


class Sentence:
    def __init__(self, text: str, *, item: bool, wished: bool, limit: bool) -> None:
        self.text = text
        self.words = split_words(text)
        self.item = item  # in a list or a table
        self.limit = limit  # under a heading such as "Known limitations"
        self.clauses = clauses(self.words)
        # What is stated as fact: the clauses without their plans, conditions and questions.
        self.facts = [] if wished or limit else asserted(self.clauses)


def sentences(text: str) -> list[Sentence]:
    found: list[Sentence] = []
    heading: Words = []
    lead_in: Words = []  # the line that introduces the list we are in
    for line in _prose_lines(text):
        marker = _MARKER.match(line)
        is_heading = line.startswith("#") or (line.startswith("**") and line.endswith("**"))
        item = line.startswith("|") or (marker is not None and not is_heading)
        body = _plain(line[marker.end() :] if marker else line)
        box = marker[2] if marker else None
        titles = (heading, lead_in) if item else ()
        wished = box == " " or (not box and any(map(introduces_wishes, titles)))
        limit = any(map(_introduces_limits, titles))
        for part in _split(body):
            found.append(Sentence(part, item=item, wished=wished, limit=limit))
        if found and not item:
            introduces = is_heading or body.endswith(":")
            lead_in = found[-1].words if introduces else []
            heading = lead_in if line.startswith("#") else [] if introduces else heading
    return found


def _prose_lines(text: str) -> list[str]:
    """Without code blocks, block quotes and a model's private reasoning."""
    lines: list[str] = []
    thinking = False
    for info, piece in split_fences(text):
        for line in piece.splitlines() if info is None else ():
            bare = line.strip()
            thinking = thinking or bare.startswith(("<think>", "<thinking>"))
            indented_code = line.startswith(("    ", "\t")) and lines and not lines[-1]
            if thinking:
                thinking = not bare.endswith(("</think>", "</thinking>"))
            elif not bare.startswith(">") and not (indented_code and not _MARKER.match(bare)):
                lines.append(bare)
    return [line for line in lines if line]


def _plain(line: str) -> str:
    if line.startswith("|"):
        line = ": ".join(filter(None, (cell.strip() for cell in line.split("|"))))
    return _LINK.sub(lambda found: found[1] or found[2] or "", line).strip()


def _split(line: str) -> list[str]:
    parts = []
    start = 0
    for stop in _END.finditer(line):
        if stop[1] and not line.endswith(_ABBREVIATIONS, 0, stop.end()):
            parts.append(line[start : stop.end()])
            start = stop.end()
    parts.append(line[start:])
    return [part.strip()[:LONGEST_SENTENCE] for part in parts if part.strip()]


def _introduces_limits(title: Words) -> bool:
    return len(title) < 7 and (not _LIMITS.isdisjoint(title) or says(title, *_LIMIT_HEADINGS))
