"""A pytest plug-in that appends what happened to a file beside it, one JSON object a line.

It runs in the project's interpreter, which may be an old one without this package.
"""

from __future__ import annotations

import os
from collections.abc import Generator
from json import dumps  # bound now, since tests patch `json.dumps`
from pathlib import Path
from typing import Any

import pytest

FOLDER = Path(__file__).parent
INSIDE = "GPTODO_PROOF_INSIDE"  # set by the outermost runner: what its tests start is no result


def described(error: BaseException) -> str:
    # pytest wraps an import error, and the cause is what tells absence from misbehaviour.
    if type(error).__name__ in ("CollectError", "ConftestImportFailure") and error.__cause__:
        error = error.__cause__
    try:
        return f"{type(error).__name__}: {error}"[:500]
    except Exception:  # noqa: BLE001 - a broken __str__ must not break the run
        return type(error).__name__


class Witness:
    """Sees each exception before the project's hooks can swallow it."""

    def __init__(self) -> None:
        self.raised: dict[str, str] = {}

    def _attempt(self, item: Any) -> Generator[None, Any, None]:
        self.raised.pop(item.nodeid, None)  # a retry starts clean
        outcome = yield
        if outcome.excinfo:
            self.raised[item.nodeid] = described(outcome.excinfo[1])

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: Any) -> Generator[None, Any, None]:
        yield from self._attempt(item)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_pyfunc_call(self, pyfuncitem: Any) -> Generator[None, Any, None]:
        yield from self._attempt(pyfuncitem)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        yield
        if call.excinfo:
            self.raised[item.nodeid] = described(call.excinfo.value)
        elif call.when != "call":
            self.raised.pop(item.nodeid, None)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        excinfo = getattr(getattr(report, "call", None), "excinfo", None)
        if excinfo:
            report.proof_raised = described(excinfo.value)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_logreport(self, report: Any) -> Generator[None, Any, None]:
        if report.nodeid in self.raised:
            report.proof_raised = self.raised.pop(report.nodeid)  # travels with it from xdist
        yield
        vars(report).pop("proof_raised", None)  # a retry plug-in may log the same report again


class Recorder:
    def __init__(self, config: Any) -> None:
        self.run = os.urandom(8).hex()
        self.finished = 0
        # Opened now, since tests patch `open` and fake the file system.
        self.file = (FOLDER / "pytest.jsonl").open("ab", buffering=0)
        options = ("collectonly", "setuponly", "setupplan", "showfixtures", "cacheshow")
        self.write(
            event="start",
            root=str(getattr(config, "rootpath", None) or config.rootdir),
            cwd=str(Path.cwd()),
            arguments=[str(argument) for argument in config.args],
            lists=any(getattr(config.option, name, False) for name in options),
        )

    def write(self, **fields: object) -> None:
        self.file.write(dumps({"run": self.run, **fields}).encode() + b"\n")

    def record(self, report: Any) -> None:
        said = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
        if report.failed:
            said = str(report.longrepr).strip().rpartition("\n")[2]
        self.write(
            event="test",
            id=report.nodeid,
            when=getattr(report, "when", "collect"),
            outcome=report.outcome,
            xfail=getattr(report, "wasxfail", None),
            raised=getattr(report, "proof_raised", ""),
            said=said[:500],
        )

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.record(report)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        self.finished += report.when == "teardown"
        if report.when == "call" or not report.passed or hasattr(report, "proof_raised"):
            self.record(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: Any) -> None:
        self.write(event="finish", complete=self.finished >= session.testscollected)

    def pytest_unconfigure(self) -> None:
        self.file.close()
        os.environ.pop(INSIDE, None)
        (FOLDER / f"running-{os.getpid()}").unlink()


def pytest_configure(config: Any) -> None:
    # A test may clear the environment before it starts pytest, so look for its process too.
    nested = any((FOLDER / f"running-{pid}").exists() for pid in (os.getpid(), os.getppid()))
    outermost = os.environ.get(INSIDE) != str(FOLDER) and not nested
    if outermost or hasattr(config, "workerinput"):
        config.pluginmanager.register(Witness())
        if (FOLDER / "itemise").exists():
            config.option.maxfail = 0
            config.option.continue_on_collection_errors = True
    if outermost:
        os.environ[INSIDE] = str(FOLDER)
        (FOLDER / f"running-{os.getpid()}").touch()
        # The flags that stand in for this plug-in would change the runs that tests start.
        ours = os.environ.pop("GPTODO_PROOF_ADDOPTS", "")
        if ours and "PYTEST_ADDOPTS" in os.environ:
            os.environ["PYTEST_ADDOPTS"] = os.environ["PYTEST_ADDOPTS"].replace(ours, "")
        config.pluginmanager.register(Recorder(config))
