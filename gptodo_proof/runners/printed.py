"""The one table of the runners whose printed output can be read."""

import importlib
import re
from collections.abc import Callable, Collection

from gptodo_proof.runners.reading import Place, TestRun

# Modules of this package, each with a `read`. One is loaded only if the output holds a sign of it.
RUNNERS = {
    "pytest": (" in ", "%]", "test session starts", "while loading conftest"),
    "unittest": ("\nRan ",),
    "node": ("# duration_ms ", "ℹ duration_ms "),
    "jest": ("\nTests: ", "No tests found"),
    "vitest": (" Test Files ", "No test files found"),
    "mocha": (" passing (", "Exception during run"),
    "cargo": ("\nrunning ", "test failed", "test result: ", "could not compile", " Executable "),
    "go": ("\nok  \t", "\nFAIL\t", "\n?   \t", '"Action":'),
}

_PIECES = re.compile(r".{1,65536}+[^\n]{0,4096}+\n?", re.DOTALL)
_ESCAPES = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]|\r(?=\n)")


def plain(output: str) -> str:
    """Without colours, and starting with a line break so that every line follows one."""
    # In pieces, since a substitution holds a string for every match until it is done.
    pieces = (_ESCAPES.sub("", piece[0]) for piece in _PIECES.finditer(output))
    return "".join(["\n", *pieces])


def read_output(text: str, place: Place, runners: Collection[str] = RUNNERS) -> list[TestRun]:
    """Every run that `plain` text reports, for each runner in the order printed."""
    readings = []
    for runner in runners:
        if any(sign in text for sign in RUNNERS[runner]):
            module = importlib.import_module(f"{__package__}.{runner}")
            read: Callable[[str, Place], list[TestRun]] = module.read
            readings += read(text, place)
    return readings
