"""JUnit XML, which nearly every other runner can write."""

import contextlib
import glob
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gptodo_proof.model.suite import Case, Status
from gptodo_proof.runners.output import RunFolder, TestRun, tally

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_TAGS = {"failure": Status.FAILED, "error": Status.ERROR, "skipped": Status.SKIPPED}


class ReportFile(NamedTuple):
    """Equal to an earlier one only if the file was not written in between."""

    path: Path
    modified: int
    size: int
    inode: int


def report_files(root: Path, pattern: str) -> list[ReportFile]:
    found = []
    names = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207
    for path in sorted(root / name for name in names):
        with contextlib.suppress(OSError):
            status = path.stat()
            found.append(ReportFile(path, status.st_mtime_ns, status.st_size, status.st_ino))
    return found


def read(files: Iterable[Path], folder: RunFolder) -> TestRun:
    """A report that breaks off, or is no XML, is a run that did not finish."""
    from defusedxml.ElementTree import ParseError, iterparse  # slow to load, and rarely needed

    cases: list[Case] = []
    complete = True
    for file in files:
        try:
            with file.open("rb") as source:
                for _, element in iterparse(source):
                    if element.tag == "testcase":
                        cases.append(_case(element, folder))
                        element.clear()
        except (ParseError, ValueError, LookupError, OSError):
            complete = False
    return TestRun(tally("junit", cases, complete=complete))


def _case(element: "Element", folder: RunFolder) -> Case:
    parts = (element.get("classname"), element.get("name"))
    name = folder.portable("::".join(filter(None, parts)))
    file = folder.file(element.attrib["file"]) if element.get("file") else ""
    for tag, status in _TAGS.items():
        problem = element.find(tag)
        if problem is not None:
            return Case(name, status, folder.detail(_message(problem)), file)
    if element.get("status") in ("notrun", "disabled", "skipped"):
        return Case(name, Status.SKIPPED, file=file)
    return Case(name, Status.PASSED, file=file)


def _message(problem: "Element") -> str:
    message = problem.get("message") or (problem.text or "").strip()
    exception = "" if problem.tag == "skipped" else problem.get("type", "")
    return ": ".join(filter(None, (exception, message.partition("\n")[0])))
