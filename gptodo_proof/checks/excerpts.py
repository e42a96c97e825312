"""The source text of one test, and how it was edited."""

import difflib
import re
from collections.abc import Iterable

from gptodo_proof.checks.diff import Diff, Side
from gptodo_proof.model.suite import Case
from gptodo_proof.text.python_source import functions

_TEST_START = r"^[ \t]*(?:(?:it|test|describe)(?:\.\w+)*\(|func Test|#\[test\]|@Test)"
_SHOWN_LINES = 12


def short_name(test: Case) -> str:
    """Without its file, class, group or parameters."""
    if " > " in test.id or " " in test.id.partition("[")[0]:
        return re.split(r"::| > ", test.id)[-1]
    return re.split(r"::|\.", test.id.partition("[")[0])[-1].partition("/")[0]


def source_of(test: Case, side: Side, diff: Diff) -> str:
    """The test's own lines, or "" if they cannot be found. Some runners do not name the file."""
    name = short_name(test)
    for path in [test.file] if test.file else diff.changed_tests:
        text = side.text(path)
        if name in text and (
            found := _python(text, test) if path.endswith(".py") else _other(text, name)
        ):
            return found
    return ""


def _python(text: str, test: Case) -> str:
    wanted = "." + test.id.partition("[")[0].replace("::", ".")
    matches = [name for name in functions(text) if wanted.endswith(name)]
    return functions(text)[max(matches, key=len)] if matches else ""


def _other(text: str, name: str) -> str:
    """From the line that names the test to the start of the next."""
    named = re.search(rf"""["'`]{re.escape(name)}["'`]|\b{re.escape(name)}\(""", text)
    if named is None:
        return ""
    following = re.compile(_TEST_START, re.MULTILINE).search(text, named.end())
    start = text.rfind("\n", 0, named.start()) + 1
    return text[start : following.start() if following else None].rstrip()


def changed_lines(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """`- old` and `+ new` lines of each pair of texts."""
    lines = [
        f"{line[0]} {line[1:].strip()[:200]}"
        for old, new in pairs
        for line in list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=0))[2:]
        if line[0] in "+-" and line[1:].strip()
    ]
    return lines if len(lines) <= _SHOWN_LINES else [*lines[:_SHOWN_LINES], "..."]
