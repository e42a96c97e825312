"""The parts of the work that cannot have changed what the product does."""

import ast
import re

from gptodo_proof.checks.diff import Diff, mentions
from gptodo_proof.checks.overlay import split_rust
from gptodo_proof.checks.roles import is_program, spelling
from gptodo_proof.text.python_source import outside_words, parsed, top_level_decorated

_DEFINITION = re.compile(
    r"(?:export |async |pub )*+(?:def|class|function\*?|const|let|var|fn|func) (\w+)"
    r"|(?:(?:module\.)?exports\.)?(\w+)(?:: [^=]+)? = "
)
_ONLY_PASSES_ON = re.compile(r"#|//|from |import |export \{|__all__|.*\bexports\b[^=(]*(?:= )?\{")
_LOADS = (
    r"(?m)^(?![ \t]*(?:#|//)).*?(?:import|from|require|use|find_spec|exists|is_?file|open|read)"
)
_TITLE_OR_COMMENT = re.compile(r"""\b(?:it|test)\((["'`]).*?\1|(?:^|\s)(?://|# ).*""")


def idle_files(diff: Diff) -> list[str]:
    """New files that only tests name, and Python files with nothing new but comments and layout."""
    return [
        path
        for path in diff.changed_sources
        if (_only_tests_load(path, diff) if path in diff.added else _reads_the_same(path, diff))
    ]


def _only_tests_load(path: str, diff: Diff) -> bool:
    """A plug-in that the source discovers is named nowhere, except by chance in a test's prose."""
    if not diff.only_tests_name(path):
        return False
    tests = "\n".join(diff.new.texts(diff.changed_tests))
    loading = rf"{_LOADS}.*\b{re.escape(spelling(path))}\b"
    return not is_program(path) or re.search(loading, tests) is not None


def _reads_the_same(path: str, diff: Diff) -> bool:
    if not path.endswith(".py") or path not in diff.new.listing:
        return False
    old, new = diff.old.text(path), diff.new.text(path)
    if old == new or old.startswith("#!") or new.startswith("#!"):
        return False  # a mode or an interpreter line is behaviour
    before, after = parsed(old), parsed(new)
    return bool(before and after and ast.dump(before) == ast.dump(after))


def unused_names(diff: Diff) -> list[str]:
    """The new top-level names that the changed sources define, and at most export."""
    sources = list(filter(is_program, diff.changed_sources))
    old = "\n".join(map(diff.old.text, sources))
    lines = [line for path in sources for line in diff.added_lines(path)]
    inline_tests = set("".join(split_rust(diff.new.text(p))[1] for p in sources).splitlines())
    lines = [line for line in lines if line not in inline_tests]
    code = "\n".join(line for line in lines if not _ONLY_PASSES_ON.match(line.strip()))
    defined = {found[1] or found[2] for line in lines if (found := _DEFINITION.match(line))}
    # A decorator can register a function that nothing calls by name.
    defined -= {name for path in sources for name in top_level_decorated(diff.new.text(path))}
    return sorted(
        name
        for name in defined
        if len(name) > 1 and not name.startswith("__") and not mentions(old, name)
        if len(re.findall(rf"\b{name}\b", code)) == 1
    )


def unused_name_in(test: str, names: list[str], diff: Diff) -> str | None:
    """One of `names` that the test's code refers to, and no untouched source does."""
    code = outside_words(test) if names else ""
    code = _TITLE_OR_COMMENT.sub("", test) if code is None else code
    referred = (name for name in names if mentions(code, name))
    return next((name for name in referred if not diff.untouched_source_names(name)), None)
