"""JUnit XML, which nearly every other runner can write."""

from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import ParseError, iterparse

from gptodo_proof.model.suite import Case, Status
from gptodo_proof.runners.reading import DETAIL, Place, TestRun, tally

_TAGS = {"failure": Status.FAILED, "error": Status.ERROR, "skipped": Status.SKIPPED}


def read(files: Iterable[Path], place: Place) -> TestRun:
    """A report that breaks off, or is no XML, is a run that did not finish."""
    cases: list[Case] = []
    complete = True
    for file in files:
        try:
            with file.open("rb") as source:
                for _, element in iterparse(source):
                    if element.tag == "testcase":
                        cases.append(_case(element, place))
                        element.clear()
        except (ParseError, ValueError, LookupError, OSError):
            complete = False
    return TestRun(tally("junit", cases, complete=complete))


def _case(element: Element, place: Place) -> Case:
    name = place.portable("::".join(filter(None, map(element.get, ("classname", "name")))))
    file = place.file(element.attrib["file"]) if element.get("file") else ""
    for tag, status in _TAGS.items():
        if (problem := element.find(tag)) is not None:
            message = problem.get("message") or (problem.text or "").strip()
            kind = "" if status is Status.SKIPPED else problem.get("type", "")
            detail = ": ".join(filter(None, (kind, message.partition("\n")[0])))
            return Case(name, status, place.portable(detail)[:DETAIL], file)
    unrun = element.get("status") in ("notrun", "disabled", "skipped")
    return Case(name, Status.SKIPPED if unrun else Status.PASSED, file=file)
