"""The table of test runners, and the questions that are put to all of them at once."""

import re
from collections.abc import Callable, Collection, Iterable
from pathlib import PurePosixPath

from gptodo_proof.runners import (
    bun,
    cargo,
    go,
    gotestsum,
    jest,
    jvm,
    mocha,
    nextest,
    node,
    phpunit,
    playwright,
    pytest,
    rspec,
    unittest,
    vitest,
)
from gptodo_proof.runners.base import AbsenceSigns, Runner
from gptodo_proof.runners.output import RunFolder, TestRun
from gptodo_proof.store.layout import matcher

# Where a project could use several, detection takes the first.
RUNNERS: tuple[Runner, ...] = (
    unittest.Unittest(),
    pytest.Pytest(),
    vitest.Vitest(),
    jest.Jest(),
    mocha.Mocha(),
    node.NodeTest(),
    bun.Bun(),
    playwright.Playwright(),
    cargo.Cargo(),
    nextest.Nextest(),
    go.Go(),
    gotestsum.Gotestsum(),
    jvm.Maven(),
    jvm.Gradle(),
    rspec.Rspec(),
    phpunit.Phpunit(),
)

# These add what holds in every language, and for the tools that have no file of their own.
_TEST_PATHS = (
    *("test/", "tests/", "/testing/", "e2e/", "testdata/", "test[-_]data/", "*.golden"),
    *("test_*.*", "test-*.*", "test.*", "*_test.*", "*-test.*"),
    "*Tests.cs",
)
_CONFIG_FILES = r"tox\.ini|noxfile\.py"
_TEST_MODE = r"NODE_ENV *[=!]=+ *.test\b"
_ABSENCE_SIGNS = AbsenceSigns(
    never_ran=("No rule to make target", r"No such (?:option|command)"),
)

# Inside a Python package, a module in one of these is the product's own.
_AMBIGUOUS_FOLDERS = ("spec/", "specs/", "fixtures/", "golden/")


def any_of(patterns: Iterable[str]) -> str:
    """One pattern that matches what any of these does. Empty ones are left out."""
    return "|".join(dict.fromkeys(filter(None, patterns)))


def runner_named(name: str) -> Runner | None:
    return next((runner for runner in RUNNERS if runner.name == name), None)


def runner_of_file(path: str) -> Runner | None:
    """A runner that knows the language of the file."""
    return next((runner for runner in RUNNERS if path.endswith(runner.suffixes)), None)


def read_output(text: str, folder: RunFolder, runners: Iterable[Runner] = RUNNERS) -> list[TestRun]:
    """Every run that `plain` text reports, for each runner in the order printed."""
    runs = []
    for runner in runners:
        if any(sign in text for sign in runner.output_signs):
            runs += runner.read_output(text, folder)
    return runs


def is_test_path(path: str, files: Collection[str], configured: tuple[str, ...]) -> bool:
    """Whether it is a test, or a test's data or helper, among the project's `files`.

    `configured` is [snapshot] test_paths, which adds patterns, or with `!` takes paths away.
    """
    patterns = [*_TEST_PATHS]
    for runner in RUNNERS:
        patterns += runner.test_paths
    if not _is_in_python_package(path, files):
        patterns += _AMBIGUOUS_FOLDERS
    return matcher((*dict.fromkeys(patterns), *configured))(path)


def _is_in_python_package(path: str, files: Collection[str]) -> bool:
    outer_folders = PurePosixPath(path).parents[1:]
    return path.endswith(".py") and any(f"{at}/__init__.py" in files for at in outer_folders)


def is_test_script(name: str) -> bool:
    """Whether a file of this name is a test file that can be run by itself."""
    return bool(re.fullmatch(any_of(runner.test_file_pattern for runner in RUNNERS), name))


def is_config_file(path: str) -> bool:
    """Whether the file does nothing but configure how tests are run."""
    pattern = any_of([_CONFIG_FILES, *(runner.config_pattern for runner in RUNNERS)])
    return bool(re.fullmatch(pattern, PurePosixPath(path).name))


def holds_outcome_hook(path: str, lines_of: Callable[[str], Iterable[str]]) -> bool:
    """Whether one of the file's lines begins a hook that can decide what becomes of a test."""
    runners = (runner for runner in RUNNERS if path.endswith(runner.suffixes))
    pattern = any_of(runner.outcome_hook_pattern for runner in runners)
    return bool(pattern) and any(re.match(pattern, line) for line in lines_of(path))


def asks_for_test_mode(line: str) -> bool:
    """Whether a line of source asks whether a test runner is running it."""
    pattern = any_of([_TEST_MODE, *(runner.test_mode_pattern for runner in RUNNERS)])
    return bool(re.search(pattern, line))


def absence_pattern(kind: Callable[[AbsenceSigns], tuple[str, ...]]) -> str:
    """One kind of sign, from every runner: a failure's text does not say where it came from."""
    patterns = [*kind(_ABSENCE_SIGNS)]
    for runner in RUNNERS:
        patterns += kind(runner.absence_signs)
    return any_of(patterns)
