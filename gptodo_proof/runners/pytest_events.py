"""The JSON lines that our pytest plug-in writes."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gptodo_proof.model.suite import RED, Case, Status
from gptodo_proof.runners.reading import Place, TestRun, tally


@dataclass
class _Session:
    place: Place  # its cwd is pytest's rootdir, which node ids start from
    listed: bool
    named: tuple[str, ...]
    complete: bool = False
    cases: dict[str, Case] = field(default_factory=dict)
    forged: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)

    def add(self, event: dict[str, Any]) -> None:
        path, separator, name = event["id"].partition("::")
        if path not in self.files:
            self.files[path] = self.place.file(path)
        test = self.files[path] + separator + self.place.portable(name)
        if event["outcome"] == "passed" and event["raised"]:
            self.forged.append(test)
        status, detail = _status(event)
        earlier = self.cases.get(test)
        if status and not (earlier and earlier.status in RED):
            self.cases[test] = Case(test, status, self.place.portable(detail), self.files[path])


def _status(event: dict[str, Any]) -> tuple[Status | None, str]:
    outcome = event["outcome"]
    if outcome == "skipped" and event["xfail"] is not None:
        return Status.XFAILED, event["xfail"].removeprefix("reason: ")
    if outcome == "skipped":
        return Status.SKIPPED, event["said"].removeprefix("Skipped").removeprefix(": ")
    if outcome not in ("passed", "failed"):  # an attempt that a retry plug-in will repeat
        return None, ""
    if outcome == "passed" and not event["raised"]:
        return Status.PASSED, ""
    status = Status.FAILED if event["when"] == "call" else Status.ERROR
    return status, event["raised"] or event["said"]


def _start(event: dict[str, Any], root: Path) -> _Session:
    invoked = Place(root, Path(os.path.realpath(event["cwd"])))
    ids = [argument.partition("::") for argument in event["arguments"]]
    named = tuple(f"{invoked.file(path)}::{name}" for path, _, name in ids if name)
    return _Session(Place(root, Path(os.path.realpath(event["root"]))), event["lists"], named)


def read(lines: Iterable[bytes], root: Path) -> list[TestRun]:
    sessions: dict[str, _Session] = {}
    for line in lines:
        try:
            event = json.loads(line)
            if event["event"] == "start":
                sessions[event["run"]] = _start(event, root)
            elif event["event"] == "finish":
                sessions[event["run"]].complete = event["complete"]
            else:
                sessions[event["run"]].add(event)
        except (ValueError, LookupError, TypeError, AttributeError):
            continue  # a run that was killed leaves half a line
    return [
        TestRun(
            tally("pytest", session.cases.values(), complete=session.complete),
            listed=session.listed,
            forged=tuple(session.forged),
            named=session.named,
        )
        for session in sessions.values()
    ]
