"""One cited command, tried on the old code."""

from dataclasses import dataclass, field, replace

from gptodo_proof.checks.absence import absent_files, is_absence, is_import_error
from gptodo_proof.checks.diff import Diff
from gptodo_proof.checks.excerpts import source_of
from gptodo_proof.checks.idle_changes import idle_files, unused_name_in, unused_names
from gptodo_proof.checks.overlay import named_files, with_files, with_tests_of, with_texts
from gptodo_proof.checks.placeholders import placeholders
from gptodo_proof.checks.results import TestResults, flaky
from gptodo_proof.checks.roles import CHECK_SCRIPT
from gptodo_proof.model.evidence import Outcome
from gptodo_proof.model.findings import FAILED_RUN_CODES, Code, Finding
from gptodo_proof.model.suite import RED, Case, Status
from gptodo_proof.system.listing import Listing
from gptodo_proof.text.wording import some_of


@dataclass(frozen=True)
class OldCodeRun:
    """Each test here passes now, and has what it said on the old code as its detail."""

    cited: Outcome
    old: Listing  # where it ran
    red: list[Case] = field(default_factory=list)
    absent: list[Case] = field(default_factory=list)  # failed for want of something new
    doubt: Finding | None = None


def try_on_old_code(cited: Outcome, diff: Diff, *, absence_counts: bool) -> OldCodeRun:
    # A script that the command names is the test, unless it is the very program under repair.
    named = named_files(cited.command, cited.evidence.cwd, diff.changed)
    scripts = [path for path in named if path in diff.added or CHECK_SCRIPT.search(path)]
    trial = _run(cited, diff, with_tests_of(diff, diff.new, diff.old, scripts))
    if absence_counts:
        trial = replace(trial, red=trial.red + trial.absent)
    else:
        trial = _despite_idle_changes(_behind_absence(trial, diff), diff)
    return _confirmed(trial, diff) if trial.red else trial


def _run(cited: Outcome, diff: Diff, old: Listing) -> OldCodeRun:
    results = TestResults(diff.executor.run(cited.evidence, old, itemise=True))
    if doubt := results.doubt("on the old code"):
        return OldCodeRun(cited, old, doubt=doubt)
    trial, unused = OldCodeRun(cited, old), unused_names(diff)
    for test in _subjects(cited):
        failure = _failure(test, results, cited)
        if failure is None:
            continue
        # Old source that cannot load is broken, whatever the test goes on to ask of it.
        text = "" if is_import_error(failure) else source_of(test, diff.new, diff) or cited.command
        if is_absence(failure, f"{cited.command} {diff.new.text(test.file)}", diff):
            trial.absent.append(replace(test, detail=failure))
        elif name := unused_name_in(text, unused, diff):
            trial.absent.append(replace(test, detail=f"{name}, which no source uses"))
        elif results.cases or _is_whole(test, cited):
            trial.red.append(replace(test, detail=failure))
        else:
            trial = replace(trial, doubt=_no_test_ran(results.outcome))
    return trial


def _behind_absence(trial: OldCodeRun, diff: Diff) -> OldCodeRun:
    """Supply what the tests could not find, in case a real failure hides behind that."""
    if trial.red or not trial.absent:
        return trial
    failures = "\n".join({test.detail for test in trial.absent})
    supplied = with_files(trial.old, diff.new, absent_files(failures, diff))
    if is_import_error(failures):
        supplied = with_texts(diff.executor.code.repo, supplied, placeholders(diff, supplied))
    if supplied == trial.old:
        return trial
    return replace(trial, old=supplied, red=_run(trial.cited, diff, supplied).red)


def _despite_idle_changes(trial: OldCodeRun, diff: Diff) -> OldCodeRun:
    """A test that a comment or an unused file turns green shows no fix."""
    if not trial.red or not (idle := idle_files(diff)):
        return trial
    old = with_files(trial.old, diff.new, idle)
    if old == trial.old:
        return trial
    results = TestResults(diff.executor.run(trial.cited.evidence, old, itemise=True))
    if doubt := results.doubt("on the old code"):
        return replace(trial, red=[], doubt=doubt)
    why = f"it passes with only {some_of(idle)}, which changes no behaviour"
    red = [test for test in trial.red if _failure(test, results, trial.cited) is not None]
    return replace(trial, red=red, absent=[replace(trial.red[0], detail=why)])


def _confirmed(trial: OldCodeRun, diff: Diff) -> OldCodeRun:
    """Keep the tests that are red again, and green in a snapshot of the new code."""
    cited, executor = trial.cited, diff.executor
    again = TestResults(executor.run(cited.evidence, trial.old, repeat=1, itemise=True))
    control = TestResults(executor.run(cited.evidence, executor.code.whole_tree, itemise=True))
    if doubt := again.doubt("on the old code") or control.doubt("in a snapshot of the new code"):
        return replace(trial, red=[], doubt=doubt)

    steady = [test for test in trial.red if _failure(test, again, cited) is not None]
    if red := _green(steady, control, cited):
        return replace(trial, red=red)

    names = some_of([test.id for test in trial.red])
    if not steady or _green(
        steady,
        TestResults(executor.run(cited.evidence, executor.code.whole_tree, repeat=1, itemise=True)),
        cited,
    ):
        return replace(trial, red=[], doubt=flaky(names))
    return replace(trial, red=[], doubt=_only_passes_here(names))


def _subjects(cited: Outcome) -> list[Case]:
    """The tests that pass now, or one that stands for the whole command."""
    results = TestResults(cited)
    return results.passing if results.itemised else [Case(cited.command, Status.PASSED)]


def _is_whole(test: Case, cited: Outcome) -> bool:
    return test.id == cited.command


def _failure(test: Case, results: TestResults, cited: Outcome) -> str | None:
    """What the failure said, or None if the test did not fail."""
    ran = results.outcome
    if _is_whole(test, cited) or not results.cases:
        return ran.output if ran.code in FAILED_RUN_CODES else None
    case = results.of(test) or results.unloaded()
    return (case.detail or ran.output) if case and case.status in RED else None


def _green(tests: list[Case], results: TestResults, cited: Outcome) -> list[Case]:
    if tests and _is_whole(tests[0], cited):
        return tests if results.outcome.passed else []
    return [test for test in tests if results.status(test) is Status.PASSED]


def _no_test_ran(ran: Outcome) -> Finding:
    message = f"on the old code, no test ran: {ran.command}: {ran.reason}"
    remedy = "list what the tests need under [snapshot] test_paths in .proof.toml"
    return Finding(Code.SNAPSHOT_UNRELIABLE, message, remedy, ran.command)


def _only_passes_here(names: str) -> Finding:
    message = f"passes here, but not in a snapshot of the same code: {names}"
    remedy = (
        "it needs something that git does not carry: commit that, or name it under "
        "[snapshot] carry or setup in .proof.toml"
    )
    return Finding(Code.SNAPSHOT_UNRELIABLE, message, remedy, names)
