"""A cited test fails on the old code, and passes now."""

import re
from collections.abc import Iterator, Sequence

from gptodo_proof.checks.absence import absent_line
from gptodo_proof.checks.closeout import CloseoutInput, CloseoutResult
from gptodo_proof.checks.definitions import files_that_only_check
from gptodo_proof.checks.diff import Diff
from gptodo_proof.checks.edits import source_of
from gptodo_proof.checks.old_code import OldCodeRun, try_on_old_code, why_in_doubt
from gptodo_proof.checks.overlay import named_files
from gptodo_proof.checks.remedies import acceptable, record_again
from gptodo_proof.checks.results import TestResults, judged_as_a_whole
from gptodo_proof.checks.roles import is_check_script, is_document
from gptodo_proof.checks.special_cases import special_cases
from gptodo_proof.model.evidence import Kind, Outcome
from gptodo_proof.model.findings import Code, Finding
from gptodo_proof.model.suite import Case
from gptodo_proof.model.task import Task
from gptodo_proof.shell.recognition import checks_in
from gptodo_proof.system.history import is_ancestor

_ONLY_READS_FILES = r"!? ?(?:[ef]?grep|rg|test|\[\[?|ls|cat|git|stat|find) [^|$`]*"


def red_green(closeout: CloseoutInput) -> CloseoutResult:
    return _red_then_green(closeout, "red_green", absence_counts=False)


def new_tests(closeout: CloseoutInput) -> CloseoutResult:
    return _red_then_green(closeout, "new_tests", absence_counts=True)


def _red_then_green(closeout: CloseoutInput, name: str, *, absence_counts: bool) -> CloseoutResult:
    base = _base(closeout)
    cited = _cited_tests(closeout.outcomes)
    diff = Diff(closeout.executor, base, cited)
    # A rule for every task cannot expect a test of documents; a task that asks for one can.
    if name not in closeout.task.checks and _changes_only_documents(diff):
        return CloseoutResult(base=base or "")
    if not cited:
        return CloseoutResult(tuple(_nothing_cited(closeout)), base or "")

    runs = _runs_on_old_code(cited, diff, absence_counts=absence_counts)
    red = [test for run in runs for test in run.red]
    if red and _changes_no_source(diff):
        return CloseoutResult((_no_source_changed(closeout.task),), base or "")

    findings = list(_findings(runs, diff, closeout.task, base))
    texts = {test.id: _text_of(test, diff) for test in red}
    findings += special_cases(texts, diff, is_fix=not absence_counts)
    return CloseoutResult(tuple(findings), base or "", tuple(texts))


def _runs_on_old_code(
    cited: list[Outcome], diff: Diff, *, absence_counts: bool
) -> list[OldCodeRun]:
    """One red test is enough, but every reproduction must have failed."""
    runs: list[OldCodeRun] = []
    for outcome in cited:
        if _is_repro(outcome) or not any(run.red for run in runs):
            scripts = _test_scripts(outcome, diff)
            runs.append(try_on_old_code(outcome, diff, scripts, absence_counts=absence_counts))
    return runs


def _base(closeout: CloseoutInput) -> str | None:
    """The worker may say that work began later than git shows, but never earlier."""
    repo = closeout.code.repo
    base = closeout.base.commit
    tip = closeout.code.tree.tip
    named = closeout.manifest.start_commit
    if base is None or tip is None or named == base or not named.isalnum():
        return base
    start = repo.commit(named)
    if start and is_ancestor(repo, base, start) and is_ancestor(repo, start, tip):
        return start
    return base


def _cited_tests(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Test runs and reproductions. Other commands stand in only where there is no test run."""
    passed = [ran for ran in outcomes if ran.passed and ran.exit_code is not None]
    return list(filter(_is_test_run, passed)) or list(filter(_may_be_a_test, passed))


def _is_test_run(ran: Outcome) -> bool:
    return ran.tests is not None or ran.evidence.kind is Kind.TESTS or _is_repro(ran)


def _is_repro(ran: Outcome) -> bool:
    return ran.evidence.kind is Kind.REPRO and not re.fullmatch(_ONLY_READS_FILES, ran.command)


def _may_be_a_test(ran: Outcome) -> bool:
    if ran.evidence.kind is not Kind.COMMAND or re.fullmatch(_ONLY_READS_FILES, ran.command):
        return False
    kinds = {check.kind for check in checks_in(ran.command)}
    return not kinds or Kind.TESTS in kinds


def _test_scripts(cited: Outcome, diff: Diff) -> list[str]:
    """The files that are part of the cited check, as against the program under repair."""
    named = named_files(cited.command, cited.evidence.cwd, diff.changed)
    scripts = [path for path in named if path in diff.added or is_check_script(path)]
    return scripts + files_that_only_check(cited, diff)


def _changes_only_documents(diff: Diff) -> bool:
    return bool(diff.changed) and all(map(is_document, diff.changed))


def _changes_no_source(diff: Diff) -> bool:
    return all(map(is_document, diff.changed_sources))


def _findings(
    runs: list[OldCodeRun], diff: Diff, task: Task, base: str | None
) -> Iterator[Finding]:
    any_red = any(run.red for run in runs)
    for run in runs:
        is_repro = _is_repro(run.cited)
        if run.red and not is_repro and not TestResults(run.cited).itemised:
            yield judged_as_a_whole(run.cited.command)
        elif not run.red and (is_repro or not any_red):
            yield why_in_doubt(run, diff) or _not_red(run, task, base)


def _nothing_cited(closeout: CloseoutInput) -> Iterator[Finding]:
    # Evidence that is missing or fails has its own refusal; a second for the same cause is noise.
    if closeout.outcomes and all(ran.passed for ran in closeout.outcomes):
        message = "no evidence runs a test or a reproduction"
        finding = Finding(Code.NO_CITED_TEST, message, record_again(closeout.task))
        yield acceptable(finding, closeout.task, "if no test can show it")


def _no_source_changed(task: Task) -> Finding:
    message = "the work changes no source, so no test of it shows a fix"
    remedy = f"fix the code, then {record_again(task)}"
    return acceptable(Finding(Code.NEVER_RED, message, remedy), task, "if that is the fix")


def _not_red(run: OldCodeRun, task: Task, base: str | None) -> Finding:
    command = run.cited.command
    old = f"the old code ({base[:10] if base else 'no commit'})"
    if run.absent:
        why = absent_line(run.absent[0].detail)
        message = f"{command}: fails on {old} only because something new is absent: {why}"
        remedy = "cite a test of behaviour that was wrong; for a feature, ask for new_tests"
        finding = Finding(Code.RED_BY_ABSENCE, message, remedy, command)
        return acceptable(finding, task, "if adding it is the fix")
    message = f"{command}: nothing in it fails on {old}, so it shows no change"
    remedy = f"cite a test that fails without your change: {record_again(task)}"
    finding = Finding(Code.NEVER_RED, message, remedy, command)
    return acceptable(finding, task, "if the bug shows only elsewhere")


def _text_of(test: Case, diff: Diff) -> str:
    """A test's own lines, or a whole command with the new scripts that it runs."""
    scripts = map(diff.new.text, named_files(test.id, "", diff.added))
    return source_of(test, diff.new, diff) or " ".join([test.id.replace('"', " "), *scripts])
