"""Runs a shell line and gathers all that can be known about what it did."""

import contextlib
import glob
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from gptodo_proof.model.evidence import Kind
from gptodo_proof.model.suite import RED, SuiteRun
from gptodo_proof.runners.classification import Check, check_of, checks_of
from gptodo_proof.runners.printed import RUNNERS, plain, read_output
from gptodo_proof.runners.probing import NodeRun, probing
from gptodo_proof.runners.reading import Place, TestRun, merged
from gptodo_proof.shell import inert
from gptodo_proof.shell.invocation import every_command, invocation
from gptodo_proof.shell.parser import parse_or_empty
from gptodo_proof.shell.syntax import Group, Script, Simple, pipelines
from gptodo_proof.shell.watching import HIDDEN_OUTPUT, Watched, Watcher
from gptodo_proof.strategies.context import RunContext
from gptodo_proof.system import process

# These print one summary for each invocation; any other is that of a run inside a test.
_ONE_SUMMARY = ("pytest", "unittest", "node", "jest", "vitest", "mocha")
_LOOPS = ("for", "while", "until")
_Stamps = dict[Path, tuple[int, int, int]]


@dataclass(frozen=True)
class Observation:
    command: str
    script: Script
    checks: list[Check]
    place: Place
    run: process.ProcessResult
    text: str  # all the output, hidden or not, without colours
    watches_checks: bool
    statuses: list[tuple[Watched, int]]  # the exit codes of parts of the line
    runner_exits: dict[str, int | None]  # the last of each Node runner, however it was started
    readings: list[TestRun]
    tests: SuiteRun | None  # None if no outcomes could be read


def observe(command: str, folder: Path, timeout: float, context: RunContext) -> Observation:
    script, stale = parse_or_empty(command), _junit_stamps(context)
    direct = _direct_runners(script)
    with (
        probing(context, may_test_go=direct is None or "go" in direct) as probe,
        context.progress(command),
    ):
        watcher = Watcher(probe.folder, context.itemise, probe.additions)
        run = process.run(watcher.rewrite(command), cwd=folder, timeout=timeout, env=probe.env)
        shown, hidden = plain(run.output), _head_and_tail(probe.folder / HIDDEN_OUTPUT)
        statuses, node_runs = watcher.statuses(), probe.node_runs()
        probed = {"pytest": probe.pytest_runs()} | _by_runner(node_runs)
    place = Place(context.root.resolve(), _runner_folder(script, folder))
    readings = _readings(direct, probed, (hidden, shown), place)
    readings += _junit(context, stale, readings, place)
    ran = [reading.suite for reading in readings if not reading.listed]
    return Observation(
        command=command,
        script=script,
        checks=checks_of(script),
        place=place,
        run=run,
        text=shown + hidden if hidden.strip() else shown,
        watches_checks=any(watched.is_check for watched in watcher.watched),
        statuses=statuses,
        runner_exits={node_run.runner: node_run.exit_code for node_run in node_runs},
        readings=readings,
        tests=merged(ran) if ran else None,
    )


def _readings(
    direct: list[str] | None,
    probed: dict[str, list[TestRun]],
    outputs: tuple[str, ...],
    place: Place,
) -> list[TestRun]:
    """For each runner, what our probe in it saw; failing that, what it printed."""
    readings = []
    for runner in RUNNERS if direct is None else dict.fromkeys(direct):
        printed = (read_output(text, place, [runner]) for text in outputs)
        found = probed.get(runner) or next(filter(None, printed), [])
        if direct and runner in _ONE_SUMMARY and not probed.get(runner):
            found = found[-direct.count(runner) :]
        readings += found
    return readings


def _direct_runners(script: Script) -> list[str] | None:
    """The runners that the line starts, once each; None if it may start others, or repeat them."""
    stages = (stage for pipeline in pipelines(script) for stage in pipeline.stages)
    if not script or any(isinstance(s, Group) and s.opener in _LOOPS for s in stages):
        return None
    runners = []
    for command in every_command(script):
        if any(word.scripts for word in command.all_words):
            return None
        if check := check_of(command):
            if check.targets or (check.kind is Kind.TESTS and not check.runner):
                return None
            runners += [check.runner] if check.runner and not check.idle else []
        elif not _starts_nothing(command):
            return None
    return runners


def _starts_nothing(command: Simple) -> bool:
    compares = invocation(command).program in ("grep", "test", "[", "[[", "exit", "false")
    return compares or inert.always_succeeds(command) or inert.is_filter(command)


def _runner_folder(script: Script, folder: Path) -> Path:
    """Where the first check runs, since the paths that it prints start from there."""
    for command in every_command(script):
        if check_of(command):
            break
        if len(command.argv) == 2 and command.argv[0] == "cd" and not command.words[1].expands:
            folder = folder / command.argv[1]
    return folder


def _by_runner(runs: list[NodeRun]) -> dict[str, list[TestRun]]:
    """Leaves out a runner unless each of its runs wrote a report."""
    readings: dict[str, list[TestRun]] = {}
    unreported = {run.runner for run in runs if run.reading is None}
    for run in runs:
        if run.reading and run.runner not in unreported:
            readings.setdefault(run.runner, []).append(run.reading)
    return readings


def _head_and_tail(file: Path) -> str:
    kept = b""
    with contextlib.suppress(OSError), file.open("rb") as source:
        kept = source.read(process.KEPT_BYTES)
        source.seek(max(len(kept), file.stat().st_size - process.KEPT_BYTES))
        kept += source.read(process.KEPT_BYTES)
    return plain(kept.decode(errors="replace"))


def _junit_stamps(context: RunContext) -> _Stamps:
    stamps = {}
    names = glob.glob(context.policy.junit, root_dir=context.root, recursive=True)  # noqa: PTH207
    for file in sorted(context.root / name for name in names):
        with contextlib.suppress(OSError):
            status = file.stat()
            stamps[file] = (status.st_mtime_ns, status.st_size, status.st_ino)
    return stamps


def _junit(
    context: RunContext, stale: _Stamps, others: Collection[TestRun], place: Place
) -> list[TestRun]:
    fresh = [file for file, stamp in _junit_stamps(context).items() if stale.get(file) != stamp]
    if not fresh:
        return []
    from gptodo_proof.runners import junit

    report = junit.read(fresh, place)
    # It usually repeats what a runner has told us, so it is added only when it knows worse.
    news = report.suite.count(*RED) and not any(other.suite.count(*RED) for other in others)
    return [report] if news or not others else []
