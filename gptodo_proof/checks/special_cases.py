"""A fix that recognises the test's input, instead of handling its kind."""

import re
from collections.abc import Iterator, Mapping

from gptodo_proof.checks.diff import Diff, mentions
from gptodo_proof.checks.roles import CHECK_SCRIPT
from gptodo_proof.model.findings import Code, Finding, warning
from gptodo_proof.runners.table import asks_for_test_mode

LITERAL = r""""[^"\n]{0,200}"|'[^'\n]{0,200}'|(?<![\w.])-?\d[\d_]{0,30}(?:\.\d{1,30})?(?![\w.])"""
EXPECTED = re.compile(rf"(?:[=!]==?|to(?:Be|Equal)\(|\),)\s*(?:{LITERAL})")
_CONDITION = re.compile(
    r"\b(?:if|elif|elsif|unless|while|when|case)\b|[=!]=| \? |=>|\}(?:\.get\(|\[)"
)
_EQUALITY = re.compile(r"==|!=|\b(?:in|is|case|when)\b|\.(?:equals|includes|startswith)\(")
_NAMED_VALUE = re.compile(
    rf"(?m)^\s*(?:(?:const|let|var) )?(\w+)(?:: [^=\n]+)? = "
    rf"({LITERAL}|[\[{{(][^=]{{0,500}}?[\]}})]);?$"
)
_COMMENT = re.compile(r"(?:^|\s)(?:#|//).*")
# The quoted name in `hasattr(sys, "ps1")` is code, not a value that a caller passed.
_ATTRIBUTE_NAME = re.compile(r"""(\b(?:has|get)attr\([^,]{1,200},)\s*(["'])\w+\2""")
_EVERYDAY = {0.0, 1.0, -1.0, "", " ", "\\n", "__main__"}
_NOT_SOURCE = (".md", ".rst", ".txt", ".lock", ".json", ".yml", ".yaml", ".toml")


def special_cases(tests: Mapping[str, str], diff: Diff) -> Iterator[Finding]:
    """`tests` holds the text of each cited test by its name."""
    inputs = {
        literal: name
        for name, text in tests.items()
        for literal in _literals(EXPECTED.sub("", text)) - _EVERYDAY
    }
    for path in diff.changed_sources if tests else ():
        if path.endswith(_NOT_SOURCE) or CHECK_SCRIPT.search(path):
            continue
        old = diff.old.text(path)
        known, compared = _literals(old), _literals("\n".join(_conditions(old.splitlines())))
        added = diff.added_lines(path)
        for line in (_COMMENT.sub("", line[:2000]).strip() for line in added):
            if asks_for_test_mode(line):
                message = f"{path} now asks whether a test is running\n+ {line[:200]}"
                remedy = "see that the fix holds outside the tests too"
                yield warning(Code.SPECIAL_CASED, message, remedy, f"{path} {line}")
        values = _NAMED_VALUE.findall("\n".join(added))
        for line in _conditions(added):
            # A threshold that the file already used is a boundary, which tests rightly probe.
            fresh = _literals(line) - (compared if _EQUALITY.search(line) else known)
            if _EQUALITY.search(line):
                named = " ".join(value for name, value in values if mentions(line, name))
                fresh |= _literals(named) - known
            if name := next((inputs[literal] for literal in inputs if literal in fresh), None):
                message = f"an input of {name} is new in a condition in {path}\n+ {line[:200]}"
                remedy = "see that the fix covers the kind of input, not just the tested one"
                yield warning(Code.SPECIAL_CASED, message, remedy, f"{path} {line}")


def _conditions(lines: list[str]) -> list[str]:
    """Of a one-line `if x: y`, only the part that decides."""
    code = (_COMMENT.sub("", line[:2000]).strip() for line in lines)
    code = (_ATTRIBUTE_NAME.sub(r"\1", line) for line in code)
    deciding = (re.split(r"(?<=[:){]) +(?:return|raise|throw)\b", line)[0] for line in code)
    return [line for line in deciding if _CONDITION.search(line)]


def _literals(text: str) -> set[str | float]:
    found = re.findall(LITERAL, text)
    return {spelt[1:-1] if spelt[0] in "'\"" else float(spelt.replace("_", "")) for spelt in found}
