"""Markdown -> the sentences that the agent says in its own voice, and their clauses."""

import re

from gptodo_proof.claims.mood import asserted, clauses, introduces_wishes
from gptodo_proof.claims.subjects import is_command
from gptodo_proof.claims.words import (
    DEEDS,
    DETERMINERS,
    PREPOSITIONS,
    Words,
    label_of,
    says,
    split_words,
    vocabulary,
)
from gptodo_proof.text.fences import split_fences

LONGEST_SENTENCE = 1000
END_CHARACTERS = 50_000
_MARKER = re.compile(r"(#{1,6}|[-*+•]|\d{1,3}[.)])\s+(?:\[([ xX])\]\s*)?")
_LINK = re.compile(r"(`[^`]*`)|\[([^\[\]]{1,200})\]\([^()\s]{0,500}\)|~~[^~]{1,500}~~|\*\*")
_END = re.compile(r'`[^`]*`|"[^"]{0,300}"|(?<=\S)([.!?])\)?(?=\s)')
_BARE_COMMAND = re.compile(r"(?<=unning )[^`,]{1,200}?(?= (?:now )?(?:works|succeeds|passes)\b)")
_ABBREVIATIONS = ("e.g.", "i.e.", " vs.", " cf.", "incl.")
_LIMITS = vocabulary("limitation limitations caveat caveats gaps untested unverified")
_LIMIT_HEADINGS = ("known issues", "not tested", "not verified", "not done", "not covered")


class Sentence:
    def __init__(self, text: str, *, item: bool, wished: bool, limit: bool) -> None:
        self.text = text
        self.label: Words = []  # what its paragraph opens with: "Root cause:"
        self.title: Words = []  # what introduces its list, or else the sentence before it
        self.words = split_words(_BARE_COMMAND.sub(_ticked, text))
        self.item = item  # in a list or a table
        self.limit = limit  # under a heading such as "Known limitations"
        self.clauses = clauses(self.words)
        # What is stated as fact: the clauses without their plans, conditions and questions.
        self.facts = [] if wished or limit else asserted(self.clauses)


def sentences(text: str) -> list[Sentence]:
    found: list[Sentence] = []
    heading: Words = []
    lead_in: Words = []  # the line that introduces the list we are in
    for line in _both_ends(_prose_lines(text)):
        marker = _MARKER.match(line)
        is_heading = line.startswith("#") or (line.startswith("**") and line.endswith("**"))
        item = line.startswith("|") or (marker is not None and not is_heading)
        body = _plain(line[marker.end() :] if marker else line)
        box = marker[2] if marker else None
        titles = (heading, lead_in) if item else ()
        wished = box == " " or (not box and any(map(introduces_wishes, titles)))
        limit = any(map(_introduces_limits, titles))
        said = [Sentence(part, item=item, wished=wished, limit=limit) for part in _split(body)]
        for sentence in said:
            sentence.label = label_of(said[0].words, longest=8)
            sentence.title = (item and (lead_in or heading)) or (found[-1].words if found else [])
            found.append(sentence)
        if found and not item:
            introduces = is_heading or body.endswith(":")
            lead_in = found[-1].words if introduces else []
            heading = lead_in if line.startswith("#") else [] if introduces else heading
    return found


def _ticked(command: re.Match[str]) -> str:
    """Plain text has no code spans: "running make check works"."""
    span = f"`{command[0]}`"
    plain_english = not (DETERMINERS | PREPOSITIONS).isdisjoint(command[0].split())
    return span if is_command(span) and not plain_english else command[0]


def _prose_lines(text: str) -> list[str]:
    """Without code blocks, block quotes and a model's private reasoning."""
    lines = [""]
    thinking = False
    for info, piece in split_fences(text):
        for line in (piece.splitlines() or [""]) if info is None else ():
            bare = line.strip()
            thinking = thinking or bare.startswith(("<think>", "<thinking>"))
            indented_code = line.startswith(("    ", "\t")) and len(lines) > 1 and not lines[-1]
            if thinking:
                thinking = not bare.endswith(("</think>", "</thinking>"))
            elif not bare.startswith(">") and not (indented_code and not _MARKER.match(bare)):
                lines.append(bare)
    return [line for line in _without_table_heads(lines) if line]


def _both_ends(lines: list[str]) -> list[str]:
    """Bounds the work on a huge message. Reports open and close with their verdicts."""
    prose = "\n".join(lines)
    if len(prose) <= 2 * END_CHARACTERS:
        return lines
    # Half a sentence may have lost its "not".
    start = prose[:END_CHARACTERS]
    start = start[: max(start.rfind("\n"), start.rfind(". ")) + 1]
    end = re.split(r"\n|\. ", prose[-END_CHARACTERS:], maxsplit=1)[1:]
    return "\n".join([start, *end]).split("\n")


def _without_table_heads(lines: list[str]) -> list[str]:
    """A head states nothing itself, but says what a column's numbers count: "2 Failed"."""
    kept: list[str] = []
    head: list[str] = []
    for index, line in enumerate(lines):
        if not line.startswith("|"):
            head = []
        elif kept and not line.strip("|-: "):
            head = _cells(lines[index - 1])
            kept.pop()
            continue
        else:
            cells = _cells(line)
            for column, title in enumerate(head[: len(cells)]):
                cells[column] += f" {title[:30]}" if cells[column].isdecimal() else ""
            line = "|" + ": ".join(filter(None, cells))
        kept.append(line)
    return kept


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.split("|")]


def _plain(line: str) -> str:
    line = line.removeprefix("|")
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
    mended = not DEEDS.isdisjoint(title) and "not" not in title  # "Gaps closed"
    return (
        len(title) < 7
        and not mended
        and (not _LIMITS.isdisjoint(title) or says(title, *_LIMIT_HEADINGS))
    )
