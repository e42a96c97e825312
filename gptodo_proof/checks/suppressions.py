"""Comments that the work added to silence a linter or a type checker."""

import difflib
import re
from collections.abc import Iterator
from typing import NamedTuple

from gptodo_proof.checks import roles
from gptodo_proof.checks.diff import Diff, Side
from gptodo_proof.model.findings import Code, Finding, warning
from gptodo_proof.runners.settings import SUPPRESSION
from gptodo_proof.text.wording import and_more, counted

_MOST_SHOWN = 20
_LEAST_LIKENESS = 0.6  # of a line to the one that it was before an edit
_BEFORE_A_COMMENT = r"""(?:[^"'`]|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*+`)*+"""


class Suppression(NamedTuple):
    path: str
    line: int
    code: str  # what stands before the comment
    comment: str


def suppression_warning(diff: Diff) -> Iterator[Finding]:
    added = _new_suppressions(diff)
    if not added:
        return
    lines = [f"{each.path}:{each.line}: {each.comment[:200]}" for each in added[:_MOST_SHOWN]]
    if len(added) > _MOST_SHOWN:
        lines.append(and_more(len(added) - _MOST_SHOWN))
    message = "\n".join([f"the work added {counted(len(added), 'suppression comment')}:", *lines])
    subject = "\n".join(f"{each.path} {each.comment}" for each in added)
    yield warning(Code.NEW_SUPPRESSION, message, "see that they hide no real fault", subject)


def _new_suppressions(diff: Diff) -> list[Suppression]:
    """Not those that were moved, even to another file, nor those whose line was edited."""
    old = list(_suppressions(diff.old, diff.changed))
    new = list(_suppressions(diff.new, diff.changed))
    for is_same in (_is_in_place, _is_moved):
        unmatched = []
        for suppression in new:
            earlier = next((each for each in old if is_same(each, suppression)), None)
            if earlier:
                old.remove(earlier)
            else:
                unmatched.append(suppression)
        new = unmatched
    return new


def _is_in_place(old: Suppression, new: Suppression) -> bool:
    return (old.path, old.code, old.comment) == (new.path, new.code, new.comment)


def _is_moved(old: Suppression, new: Suppression) -> bool:
    if old.comment != new.comment:
        return False
    return difflib.SequenceMatcher(None, old.code, new.code).ratio() >= _LEAST_LIKENESS


def _suppressions(side: Side, paths: list[str]) -> Iterator[Suppression]:
    pattern = re.compile(SUPPRESSION)
    for path in paths:
        if not (roles.is_program(path) or path.endswith(".pyi")):
            continue
        for number, line in enumerate(side.text(path).split("\n"), start=1):
            found = pattern.search(line)
            if found and re.fullmatch(_BEFORE_A_COMMENT, line[: found.start()]):
                code = line[: found.start()].strip()
                yield Suppression(path, number, code, line[found.start() :].strip())
