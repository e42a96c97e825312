"""What a file's name says about it: test, test data, or source."""

import re
from pathlib import PurePosixPath

from gptodo_proof.model.suite import Case
from gptodo_proof.store.layout import matcher
from gptodo_proof.system.listing import Listing

# Tests, their data and their helpers. [snapshot] test_paths adds to these, or with `!` takes away.
_TEST_PATHS = (
    *("test/", "tests/", "/testing/", "e2e/", "__tests__/", "__mocks__/"),
    *("__fixtures__/", "__snapshots__/", "testdata/", "test[-_]data/"),
    *("conftest.py", "tests.py", "test_*.*", "test-*.*", "test.*", "*_test.*", "*-test.*"),
    *("*.test.*", "*.spec.*", "*_spec.rb", "*Test.java", "*Tests.cs", "*.snap", "*.golden"),
)
# Inside a Python package, a module in one of these is the product's own.
_AMBIGUOUS_FOLDERS = ("spec/", "specs/", "fixtures/", "golden/")
_EXPECTATIONS = re.compile(
    r"(?i)expect|golden|baseline|fixture|(?:cases|vectors)\.|test_?(?:util|help|support)"
)
_EXAMPLES = re.compile(r"(?i)cases|sample|example|snapshot|(?:^|/)(?:data|inputs?)\b")
_JAVASCRIPT = (".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx")
_MODULES = (".py", ".rb", ".rs", ".java", ".kt", ".cs", ".php", ".vue", ".svelte", *_JAVASCRIPT)
_PROGRAMS = (*_MODULES, ".go", ".c", ".cc", ".cpp", ".h", ".ex", ".swift", ".sh")

# A script that counts as a test where evidence runs it. `checkout.py` is not one.
CHECK_SCRIPT = re.compile(
    r"(?:^|[/_-])(?:repro(?:duce)?|check|verify|smoke|tests?)(?:[\d_.-][^/]*)?$"
)
# The pytest hooks that can decide what becomes of a test.
OUTCOME_HOOK = re.compile(r"\s*def pytest_(?:runtest|pyfunc|collection_modifyitems|report)")


def is_test(path: str, listing: Listing, configured: tuple[str, ...]) -> bool:
    in_package = path.endswith(".py") and any(
        f"{folder}/__init__.py" in listing for folder in PurePosixPath(path).parents[1:]
    )
    folders = () if in_package else _AMBIGUOUS_FOLDERS
    return matcher((*_TEST_PATHS, *folders, *configured))(path)


def is_declared_source(path: str, configured: tuple[str, ...]) -> bool:
    return not matcher(("*", *configured))(path)


def is_in_test_file(case: Case) -> bool:
    """Not so a doctest, a linter's plug-in or Rust's inline tests, which are about a source."""
    if case.file.endswith(".py"):
        name = case.id.partition("::")[2].partition("[")[0]
        is_doctest = "." in name or name in PurePosixPath(case.file).with_suffix("").parts
        return bool(re.match(r"(?i)test|check_|should_|it_|\w+::", name)) and not is_doctest
    return case.id != case.file and (case.file.endswith(_JAVASCRIPT) or not is_program(case.file))


def may_hold_expectations(path: str, *, code_changed: bool) -> bool:
    """Such a file belongs to the tests if nothing else reads it.

    Where no code changed, a corrected example or data file is likely the fix itself.
    """
    if is_program(path):
        return bool(_EXPECTATIONS.match(PurePosixPath(path).stem))
    return bool(_EXPECTATIONS.search(path) or (code_changed and _EXAMPLES.search(path)))


def is_program(path: str) -> bool:
    return path.endswith(_PROGRAMS)


def is_javascript(path: str) -> bool:
    return path.endswith(_JAVASCRIPT)


def spelling(path: str) -> str:
    """The word by which code imports or opens the file."""
    file = PurePosixPath(path)
    if not path.endswith(_MODULES):
        return file.name
    return (file.parent.name if file.stem in ("__init__", "index", "mod") else "") or file.stem
