"""Whether a test failed because of how the code behaves, or because something was not there."""

import re
from pathlib import PurePosixPath

from gptodo_proof.checks.diff import Diff, mentions
from gptodo_proof.runners.table import absence_pattern

PLACEHOLDER_ERROR = "is absent from the old code"

# The test never got to exercise anything.
_NEVER_RAN = re.compile(f"{PLACEHOLDER_ERROR}|{absence_pattern(lambda signs: signs.never_ran)}")
# Absence if it is the test that asks for the name. If the source does, the source has a bug.
_NOT_IMPORTABLE = re.compile(absence_pattern(lambda signs: signs.not_importable))
# Also a common way for a real bug to show, so the name must be one that the work brought in.
_NOT_THERE = re.compile(absence_pattern(lambda signs: signs.not_there))
_NO_FILE = re.compile(r"No such file or directory|ENOENT|can't open file", re.IGNORECASE)


def is_absence(failure: str, asker: str, diff: Diff) -> bool:
    """`failure` is what the old code gave; `asker` is the text of the test or the command."""
    if _NEVER_RAN.search(failure) or absent_files(failure, diff):
        return True
    asked = " ".join([asker, *map(diff.new.text, diff.changed_tests)])
    return any(mentions(asked, name) for name in _names(_NOT_IMPORTABLE, failure)) or any(
        mentions(asked, name) and _is_new(name, diff) for name in _names(_NOT_THERE, failure)
    )


def is_import_error(failure: str) -> bool:
    return bool(_NOT_IMPORTABLE.search(failure))


def absent_files(failure: str, diff: Diff) -> list[str]:
    """The files that the work added, and whose lack the failure complains of."""
    lines = [line for line in failure.splitlines() if _NO_FILE.search(line)]
    return [p for p in diff.added if any(PurePosixPath(p).name in line for line in lines)]


def _names(pattern: re.Pattern[str], failure: str) -> list[str]:
    """The last word of each name, so that `./lib/clamp.js` and `lib.clamp` both give `clamp`."""
    spelt = (next(filter(None, found.groups())) for found in pattern.finditer(failure))
    bare = (re.sub(r"\.[cm]?[jt]sx?$", "", name) for name in spelt)
    return [word for name in bare for word in re.findall(r"[\w-]+", name)[-1:]]


def _is_new(name: str, diff: Diff) -> bool:
    if not any(mentions(" ".join(diff.added_lines(p)), name) for p in diff.changed_sources):
        return False
    old, word = "\n".join(map(diff.old.text, diff.changed_sources)), re.escape(name)
    moved = re.search(rf"\b(?:def|class|function|const|let|var) {word}\b", old)
    used = re.search(rf"\.{word}\b|\b{word}[(.=]\S", old)
    return bool(moved or not used)
