"""One side's code with the other side's tests."""

import re
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from gptodo_proof.checks.diff import Diff, Side
from gptodo_proof.runners.table import is_config_file, runner_calls, settings_in
from gptodo_proof.system.git import Repo
from gptodo_proof.system.listing import FILE, Listing, TreeEntry
from gptodo_proof.text.python_source import with_doctests_of

_SCRIPT = re.compile(r"(?:\.sh|\.mk|[Mm]akefile|[Jj]ustfile|(?:^|/)(?:scripts?|bin)/[\w-]+)$")
_RUST_TESTS = re.compile(r"^#\[cfg\(test\)\]\s*mod \w+ \{", re.MULTILINE)


def with_tests_of(diff: Diff, tests: Side, code: Side, also: Iterable[str] = ()) -> Listing:
    """`code`, with the tests, their data and the runner's settings as they are in `tests`."""
    listing = with_files(code.listing, tests, [*diff.changed_tests, *changed_settings(diff), *also])
    inline = {
        path: text
        for path in diff.changed_sources
        if path in code.listing and path in tests.listing and listing[path] != tests.listing[path]
        if (text := _with_inline_tests(path, tests, code)) != code.text(path)
    }
    return with_texts(diff.executor.code.repo, listing, inline)


def with_files(listing: Listing, side: Side, paths: Iterable[str]) -> Listing:
    """`listing`, with `paths` as they are on `side`, or gone if they are not there."""
    taken = set(paths)
    kept = {path: entry for path, entry in listing.items() if path not in taken}
    return kept | {path: side.listing[path] for path in taken if path in side.listing}


def with_texts(repo: Repo, listing: Listing, texts: Mapping[str, str]) -> Listing:
    """A snapshot is built from objects, so each text becomes one that git will later prune."""
    stored = {path: repo.store(text.encode(errors="replace")) for path, text in texts.items()}
    return {**listing, **{path: TreeEntry(FILE, oid) for path, oid in stored.items()}}


def changed_settings(diff: Diff) -> list[str]:
    """The files in which the work changed how tests are run."""
    return [
        path
        for path in diff.changed_sources
        if _settings(path, diff.old) != _settings(path, diff.new)
    ]


def starters(command: str, diff: Diff) -> list[str]:
    """The changed scripts and Makefiles through which `command` may start a test runner."""

    def calls(path: str, side: Side) -> list[str]:
        return runner_calls(side.text(path))

    scripts = filter(_SCRIPT.search, diff.changed_sources)
    named = named_files(command.replace("make ", "Makefile "), "", diff.changed)
    return named + [path for path in scripts if calls(path, diff.old) != calls(path, diff.new)]


def named_files(command: str, cwd: str, paths: Iterable[str]) -> list[str]:
    """Those of `paths` that a command line names."""
    words = {str(PurePosixPath(cwd, word)) for word in re.findall(r"[^\s'\";&|<>()=]+", command)}
    modules = {f"{word.replace('.', '/')}.py" for word in re.findall(r"-m +([\w.]+)", command)}
    return [path for path in paths if path in words or path in modules]


def _settings(path: str, side: Side) -> object:
    """What a file says about running tests. Some hold other things too, even the fix."""
    return side.listing.get(path) if is_config_file(path) else settings_in(path, side.text)


def _with_inline_tests(path: str, tests: Side, code: Side) -> str:
    if path.endswith(".rs"):
        return split_rust(code.text(path))[0] + split_rust(tests.text(path))[1]
    if path.endswith(".py"):
        return with_doctests_of(tests.text(path), code.text(path))
    return code.text(path)


def split_rust(text: str) -> tuple[str, str]:
    """Rust keeps unit tests in a module at the end of the file that they test."""
    tests = _RUST_TESTS.search(text)
    return (text[: tests.start()], text[tests.start() :]) if tests else (text, "")
