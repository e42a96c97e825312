"""jest's JSON report, which vitest and our hook into mocha write too."""

import json
from collections.abc import Iterator
from typing import Any

from gptodo_proof.model.suite import Case, Status
from gptodo_proof.runners.printed import plain
from gptodo_proof.runners.reading import Place, TestRun, exception_in, tally

_STATUSES = {"passed": Status.PASSED, "failed": Status.FAILED, "todo": Status.XFAILED}


def read(runner: str, report: bytes, place: Place) -> TestRun | None:
    """None if the report is not whole."""
    try:
        document = json.loads(report)
        cases = [case for file in document["testResults"] for case in _cases(file, place)]
        complete = not document.get("wasInterrupted")
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    return TestRun(tally(runner, cases, complete=complete))


def _cases(result: dict[str, Any], place: Place) -> Iterator[Case]:
    file = place.file(result["name"])
    tests = result["assertionResults"]
    for test in tests:
        name = place.portable(" > ".join([file, *test["ancestorTitles"], test["title"]]))
        status = _STATUSES.get(test["status"], Status.SKIPPED)
        if status is Status.PASSED and test.get("failing"):  # test.failing
            status = Status.XFAILED
        messages = test.get("failureMessages") if status is Status.FAILED else None
        yield Case(name, status, _detail(messages[0], place) if messages else "", file)
    if result.get("status") == "failed" and all(test["status"] != "failed" for test in tests):
        message = result.get("message", "").replace("● Test suite failed to run", "")
        yield Case(file, Status.ERROR, _detail(message, place), file)


def _detail(message: str, place: Place) -> str:
    return place.portable(exception_in(plain(message)))
