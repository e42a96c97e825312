"""What the work did to a test: renamed it, changed what it expects, or took its teeth out."""

import re

from gptodo_proof.checks.diff import Diff
from gptodo_proof.checks.excerpts import changed_lines, short_name, source_of
from gptodo_proof.checks.overlay import changed_settings
from gptodo_proof.checks.special_cases import EXPECTED, LITERAL
from gptodo_proof.checks.suite_runs import SuiteRuns
from gptodo_proof.model.suite import Case, Status

_ASSERTION = re.compile(r"assert|expect\(|raises\(|\.should\b|\bt\.(?:Error|Fatal)")
_COMMENT = re.compile(r"(?m)(?:^|\s)(?:#|//) .*|^\s*(?:#|//).*")
_ALWAYS_TRUE = re.compile(r"(?mi)^.*assert\W*(?:true|ok)?\W*(?:true|1)\W*$")
_RETURNS_AT_ONCE = re.compile(r"(?m)^.*\b(?:def|it|test|func)\b.*[:{]\n\s*return;?$")
_SWALLOWS = re.compile(r"except.*:\s+pass\b|catch\b[^{]*\{\s*\}|suppress\(")
_NUMBERED_ROW = re.compile(r"[\[-][A-Za-z_]+\d+[\]-]")


def successor(test: Case, candidates: list[Case], diff: Diff) -> Case | None:
    """The new test that a vanished one became: moved, renamed, or a row with a new expectation.

    Strict on purpose. Short tests all look alike, and a deletion must not pass for a rename.
    """
    shapes = _shapes(source_of(test, diff.old, diff), test)
    for new in candidates:
        if short_name(new) == short_name(test):
            if _inputs(test, diff.old.text(test.file)) & _inputs(new, diff.new.text(new.file)):
                return new
        elif _row(new) == _row(test) and shapes & _shapes(source_of(new, diff.new, diff), new):
            return new
    return None


def _row(test: Case) -> str:
    """The parameters in its id."""
    return (
        test.id.rpartition(f"{short_name(test)}[")[2][:-1]
        if test.id.endswith("]")
        else (test.id.partition(f"{short_name(test)}/")[2])
    )


def _inputs(test: Case, file: str) -> set[str]:
    """Its parameters but the last, which by custom is the expected value and may hold dashes."""
    row = _row(test)
    cuts = [dash.start() for dash in re.finditer(r"(?<=.)[-/]", row)]
    spelt = [cut for cut in cuts if any(q + row[cut + 1 :] + q in file for q in "'\"")]
    return {row[:cut].rstrip("-") for cut in spelt[:1] or cuts[-1:]} or {row}


def _shapes(source: str, test: Case) -> set[str]:
    """Its text without the names that a refactoring changes, and without the expected values."""
    body = re.sub(rf"""["'`]?{re.escape(short_name(test))}["'`]?""", "", _COMMENT.sub("", source))
    body = re.sub(r'(?s)""".*?"""', "", body)
    words, question = _words(body), _words(EXPECTED.sub("", body))
    if not any(re.fullmatch(LITERAL, word) for word in words):
        return {" ".join(words)} - {""}
    return {" ".join("_" if word.isidentifier() else word for word in words), " ".join(question)}


def _words(text: str) -> list[str]:
    return re.findall(rf"{LITERAL}|\w+|\S", text)


def is_hollowed(old: Case, new: Case, runs: SuiteRuns) -> bool:
    """Whether `new` passes under the name of `old` without putting its question."""
    if new.status is not Status.PASSED:
        return False
    diff = runs.diff
    before, after = source_of(old, diff.old, diff), source_of(new, diff.new, diff)
    if before == after and any(map(diff.gained_outcome_hook, diff.changed_tests)):
        return True
    # Where rows are known by their number, the next one takes the name of one that is deleted.
    if _NUMBERED_ROW.search(old.id):
        function = old.id.partition("[")[0] + "["
        rows = [sum(id.startswith(function) for id in r.cases) for r in (runs.before, runs.after)]
        if rows[1] < rows[0]:
            return True
    return bool(after) and _asserts(before) and _cannot_fail(after) and not _cannot_fail(before)


def _asserts(source: str) -> bool:
    return bool(_ASSERTION.search(_ALWAYS_TRUE.sub("", _COMMENT.sub("", source))))


def _cannot_fail(source: str) -> bool:
    """A test that still calls something may leave its assertions to that, or check for a crash."""
    code = _ALWAYS_TRUE.sub("", _COMMENT.sub("", source))
    body = re.split(r"\):\n|\{\n|=> \{", code, maxsplit=1)[-1]
    if _RETURNS_AT_ONCE.search(code) or ("(" not in body and not _ASSERTION.search(body)):
        return True
    return bool(_SWALLOWS.search(body)) and not _ASSERTION.search(_SWALLOWS.split(body)[-1])


def edit_of(old: Case, new: Case, diff: Diff) -> str:
    """The changed lines of the test, else of its file, else of its helpers."""
    lines = changed_lines([(source_of(old, diff.old, diff), source_of(new, diff.new, diff))])
    lines = lines or changed_lines([(diff.old.text(old.file), diff.new.text(new.file))])
    return "\n".join(lines) or every_edit(diff)


def every_edit(diff: Diff) -> str:
    edited = [path for path in diff.changed_tests if path not in diff.added or "conftest" in path]
    pairs = ((diff.old.text(path), diff.new.text(path)) for path in edited + changed_settings(diff))
    return "\n".join(changed_lines(pairs))


def looks_like_removal(diff: Diff) -> bool:
    """With no tests' names to go by, an edit is told from a removal by the lines that are left."""
    edited = [path for path in diff.changed_tests if path not in diff.added]
    shorter = any(diff.new.text(p).count("\n") < diff.old.text(p).count("\n") for p in edited)
    switched_off = re.search(r"(?im)^\+ (?:#|//|exit 0|.*skip)", every_edit(diff))
    return shorter or not edited or bool(switched_off)
