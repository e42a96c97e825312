"""Runs a shell line and gathers all that can be known about what it did."""

import contextlib
from pathlib import Path
from typing import NamedTuple

from gptodo_proof.model.evidence import Kind
from gptodo_proof.model.suite import RED, SuiteRun
from gptodo_proof.runners import junit
from gptodo_proof.runners.base import Runner
from gptodo_proof.runners.classification import ToolCall
from gptodo_proof.runners.output import RunFolder, TestRun, merged, plain
from gptodo_proof.runners.probing import Probe, Variable, environment, probing
from gptodo_proof.runners.table import RUNNERS, read_output
from gptodo_proof.shell import exit_status
from gptodo_proof.shell.commands import every_command, invocation, tool_call, tool_calls
from gptodo_proof.shell.parser import parse_or_empty
from gptodo_proof.shell.rewriting import HIDDEN_OUTPUT, LineRewriter, PartExit
from gptodo_proof.shell.syntax import Group, Script, Simple, pipelines
from gptodo_proof.strategies.context import RunContext
from gptodo_proof.system import process


class Observation(NamedTuple):
    command: str
    script: Script
    calls: list[ToolCall]
    folder: RunFolder
    run: process.ProcessResult
    text: str  # all the output, hidden or not, without colours
    notes_checks: bool  # the line holds a check whose exit code would be noted
    exits: list[PartExit]
    runner_exits: dict[str, int | None]  # the last of each runner, however it was started
    test_runs: list[TestRun]
    tests: SuiteRun | None  # None if no outcomes could be read


def observe(command: str, cwd: Path, timeout: float, context: RunContext) -> Observation:
    script = parse_or_empty(command)
    direct = _direct_runners(script)
    folder = RunFolder(context.root.resolve(), _runner_folder(script, cwd))
    old_reports = set(junit.report_files(context.root, context.policy.junit))
    with probing(context.root, context.itemise) as probe, context.progress(command):
        variables = _prepare_runners(probe, direct)
        additions = {it.name: it.separator + it.value for it in variables if it.insist}
        rewriter = LineRewriter(probe.folder, context.itemise, additions)
        env = environment(variables, context.env)
        run = process.run(rewriter.rewrite(command), cwd=cwd, timeout=timeout, env=env)
        shown = plain(run.output)
        hidden = _head_and_tail(probe.folder / HIDDEN_OUTPUT)
        exits = rewriter.exits()
        runner_exits = {runner.name: runner.last_exit_code(probe) for runner in RUNNERS}
        test_runs = _test_runs(direct, probe, (hidden, shown), folder)
    test_runs += _junit_runs(context, old_reports, test_runs, folder)
    suites = [test_run.suite for test_run in test_runs if not test_run.listed]
    return Observation(
        command=command,
        script=script,
        calls=tool_calls(script),
        folder=folder,
        run=run,
        text=shown + hidden if hidden.strip() else shown,
        notes_checks=any(part.is_check for part in rewriter.parts),
        exits=exits,
        runner_exits=runner_exits,
        test_runs=test_runs,
        tests=merged(suites) if suites else None,
    )


def _prepare_runners(probe: Probe, direct: list[Runner] | None) -> list[Variable]:
    variables = []
    for runner in RUNNERS:
        variables += runner.prepare(probe, may_start=direct is None or runner in direct)
    return variables


def _test_runs(
    direct: list[Runner] | None, probe: Probe, outputs: tuple[str, ...], folder: RunFolder
) -> list[TestRun]:
    """For each runner, what our probe in it saw; failing that, what it printed."""
    candidates = RUNNERS if direct is None else tuple(dict.fromkeys(direct))
    test_runs = []
    for runner in candidates:
        found = runner.read_probe(probe)
        if not found:
            printed = (read_output(text, folder, [runner]) for text in outputs)
            found = next(filter(None, printed), [])
            if direct and runner.prints_one_summary:
                found = found[-direct.count(runner) :]
        test_runs += found
    return test_runs


def _direct_runners(script: Script) -> list[Runner] | None:
    """The runner of each call in the line; None if it may start others, or repeat them."""
    if not script or _has_loop(script) or any(map(_may_hide_runner, every_command(script))):
        return None
    return [call.runner for call in tool_calls(script) if call.runner and not call.only_lists]


def _has_loop(script: Script) -> bool:
    for pipeline in pipelines(script):
        for stage in pipeline.stages:
            if isinstance(stage, Group) and stage.opener in ("for", "while", "until"):
                return True
    return False


def _may_hide_runner(command: Simple) -> bool:
    if any(word.scripts for word in command.all_words):
        return True
    call = tool_call(command)
    if call is None:
        return not _starts_nothing(command)
    return bool(call.targets) or (call.kind is Kind.TESTS and call.runner is None)


def _starts_nothing(command: Simple) -> bool:
    compares = invocation(command).program in ("grep", "test", "[", "[[", "exit", "false")
    return compares or exit_status.always_succeeds(command) or exit_status.is_filter(command)


def _runner_folder(script: Script, folder: Path) -> Path:
    """Where the first check runs, since the paths that it prints start from there."""
    for command in every_command(script):
        if tool_call(command):
            break
        if len(command.argv) == 2 and command.argv[0] == "cd" and not command.words[1].expands:
            folder = folder / command.argv[1]
    return folder


def _head_and_tail(file: Path) -> str:
    kept = b""
    with contextlib.suppress(OSError), file.open("rb") as source:
        kept = source.read(process.KEPT_BYTES)
        source.seek(max(len(kept), file.stat().st_size - process.KEPT_BYTES))
        kept += source.read(process.KEPT_BYTES)
    return plain(kept.decode(errors="replace"))


def _junit_runs(
    context: RunContext, old: set[junit.ReportFile], others: list[TestRun], folder: RunFolder
) -> list[TestRun]:
    reports = junit.report_files(context.root, context.policy.junit)
    written = [report.path for report in reports if report not in old]
    if not written:
        return []
    report = junit.read(written, folder)
    # It usually repeats what a runner has told us, so it is added only when it knows worse.
    knows_worse = report.suite.count(*RED) and not any(run.suite.count(*RED) for run in others)
    return [report] if knows_worse or not others else []
