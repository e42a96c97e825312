"""JUnit XML, which nearly every other runner can write."""

import contextlib
import glob
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gptodo_proof.model.suite import RED, Case, Status
from gptodo_proof.runners.output import RunFolder, TestRun, tally

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_TAGS = {"failure": Status.FAILED, "error": Status.ERROR, "skipped": Status.SKIPPED}
_RISKY = "RiskyTestError"  # PHPUnit 9 passes such a test, but writes an `error`


class ReportFile(NamedTuple):
    """Equal to an earlier one only if the file was not written in between."""

    path: Path
    modified: int
    size: int
    inode: int


def configured_reports(root: Path, pattern: str) -> list[Path]:
    names = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207
    return [root / name for name in names]


def stamped(paths: Iterable[Path]) -> set[ReportFile]:
    found = set()
    for path in paths:
        with contextlib.suppress(OSError):
            status = path.stat()
            found.add(ReportFile(path, status.st_mtime_ns, status.st_size, status.st_ino))
    return found


def read(runner: str, files: Iterable[Path], folder: RunFolder, *, passed: bool = False) -> TestRun:
    """A report that breaks off, or is no XML, is a run that did not finish.

    If the command `passed`, a failed test whose name recurs in its report was tried again.
    """
    from defusedxml.ElementTree import ParseError, iterparse  # slow to load, and rarely needed

    cases: list[Case] = []
    complete = True
    for file in files:
        attempts = []
        try:
            with file.open("rb") as source:
                for _, element in iterparse(source):
                    if element.tag == "testcase":
                        attempts.append(_case(element, folder))
                        element.clear()
        except (ParseError, ValueError, LookupError, OSError):
            complete = False
        cases += _without_retried(attempts) if passed else attempts
    return TestRun(tally(runner, cases, complete=complete))


def _without_retried(attempts: list[Case]) -> list[Case]:
    last_status = {case.id: case.status for case in attempts}
    return [
        it for it in attempts if it.status not in RED or last_status[it.id] is not Status.PASSED
    ]


def _case(element: "Element", folder: RunFolder) -> Case:
    parts = (element.get("classname"), element.get("name"))
    name = folder.portable("::".join(filter(None, parts)))
    file = folder.file(element.attrib["file"]) if element.get("file") else ""
    for tag, status in _TAGS.items():
        problem = element.find(tag)
        if problem is None or problem.get("type", "").endswith(_RISKY):
            continue
        # Surefire and PHPUnit call any exception in a test's body an error, and give its type.
        body_raised = tag == "error" and problem.get("type") and element.get("name")
        detail = folder.detail(_message(problem))
        return Case(name, Status.FAILED if body_raised else status, detail, file)
    if element.get("status") in ("notrun", "disabled", "skipped"):
        return Case(name, Status.SKIPPED, file=file)
    return Case(name, Status.PASSED, file=file)


def _message(problem: "Element") -> str:
    text = (problem.text or "").strip()
    # PHPUnit has no `message`, and starts the text with the test's name.
    message = problem.get("message") or re.sub(r"\A[\w\\]+::\w.*\n", "", text)
    exception = "" if problem.tag == "skipped" else problem.get("type", "")
    if message.startswith(exception):
        exception = ""
    return ": ".join(filter(None, (exception, message.partition("\n")[0])))
