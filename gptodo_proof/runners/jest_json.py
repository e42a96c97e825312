"""jest's JSON report, which vitest and our hook into mocha write too."""

import json
from collections.abc import Iterator
from typing import Any

from gptodo_proof.model.suite import Case, Status
from gptodo_proof.runners.output import RunFolder, TestRun, exception_in, plain, tally

_STATUSES = {"passed": Status.PASSED, "failed": Status.FAILED, "todo": Status.XFAILED}


def read(runner: str, report: bytes, folder: RunFolder) -> TestRun | None:
    """None if the report is not whole."""
    cases: list[Case] = []
    try:
        document = json.loads(report)
        for result in document["testResults"]:
            cases += _cases_of_file(result, folder)
        complete = not document.get("wasInterrupted")
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    return TestRun(tally(runner, cases, complete=complete))


def _cases_of_file(result: dict[str, Any], folder: RunFolder) -> Iterator[Case]:
    file = folder.file(result["name"])
    tests = result["assertionResults"]
    for test in tests:
        yield _case(test, file, folder)
    if result.get("status") == "failed" and all(test["status"] != "failed" for test in tests):
        message = result.get("message", "").replace("● Test suite failed to run", "")
        yield Case(file, Status.ERROR, _detail(message, folder), file)


def _case(test: dict[str, Any], file: str, folder: RunFolder) -> Case:
    name = folder.portable(" > ".join([file, *test["ancestorTitles"], test["title"]]))
    status = _STATUSES.get(test["status"], Status.SKIPPED)
    if status is Status.PASSED and test.get("failing"):  # marked with test.failing
        return Case(name, Status.XFAILED, file=file)
    if status is Status.FAILED and test.get("failureMessages"):
        return Case(name, status, _detail(test["failureMessages"][0], folder), file)
    return Case(name, status, file=file)


def _detail(message: str, folder: RunFolder) -> str:
    return folder.portable(exception_in(plain(message)))
