"""A cited test fails on the old code, and passes now."""

import re
from collections.abc import Iterator

from gptodo_proof.checks.closeout import CloseoutInput, CloseoutResult
from gptodo_proof.checks.diff import Diff
from gptodo_proof.checks.excerpts import source_of
from gptodo_proof.checks.old_code import OldCodeRun, try_on_old_code
from gptodo_proof.checks.overlay import named_files
from gptodo_proof.checks.remedies import record_again
from gptodo_proof.checks.results import TestResults, judged_as_a_whole
from gptodo_proof.checks.special_cases import special_cases
from gptodo_proof.model.evidence import Kind, Outcome
from gptodo_proof.model.findings import Code, Finding
from gptodo_proof.model.suite import Case
from gptodo_proof.model.task import Task
from gptodo_proof.shell.recognition import checks_in
from gptodo_proof.system.history import is_ancestor

_ONLY_READS_FILES = re.compile(r"!? ?(?:[ef]?grep|rg|test|\[\[?|ls|cat|git|stat|find) [^|$`]*")


def red_green(closeout: CloseoutInput) -> CloseoutResult:
    return _red_then_green(closeout, absence_counts=False)


def new_tests(closeout: CloseoutInput) -> CloseoutResult:
    return _red_then_green(closeout, absence_counts=True)


def _red_then_green(closeout: CloseoutInput, *, absence_counts: bool) -> CloseoutResult:
    base = _base(closeout)
    cited = _cited_tests(closeout.outcomes)
    if not cited:
        return CloseoutResult(tuple(_nothing_cited(closeout)), base=base or "")

    # One red test is enough, but every reproduction must have failed.
    diff = Diff(closeout.executor, base, cited)
    trials: list[OldCodeRun] = []
    red: list[Case] = []
    for outcome in cited:
        if _is_repro(outcome) or not red:
            trials.append(try_on_old_code(outcome, diff, absence_counts=absence_counts))
            red += trials[-1].red

    findings = []
    for trial in trials:
        if not trial.red and (not red or _is_repro(trial.cited)):
            findings.append(trial.doubt or _not_red(trial, closeout.task, base))
        elif trial.red and not _is_repro(trial.cited) and not TestResults(trial.cited).itemised:
            findings.append(judged_as_a_whole(trial.cited.command))
    findings += special_cases({test.id: _text_of(test, diff) for test in red}, diff)
    return CloseoutResult(tuple(findings), base=base or "", red=tuple(test.id for test in red))


def _base(closeout: CloseoutInput) -> str | None:
    """The worker may say that work began later than git shows, but never earlier."""
    repo, base, tip = closeout.code.repo, closeout.base.commit, closeout.code.tree.tip
    named = closeout.manifest.start_commit
    start = repo.commit(named) if named.isalnum() and named != base else None
    if start and base and tip and is_ancestor(repo, base, start) and is_ancestor(repo, start, tip):
        return start
    return base


def _cited_tests(outcomes: tuple[Outcome, ...]) -> list[Outcome]:
    """Test runs and reproductions. Other commands stand in only where there is no test run."""
    passed = [ran for ran in outcomes if ran.passed and ran.exit_code is not None]
    tests = [
        ran for ran in passed if ran.tests or ran.evidence.kind is Kind.TESTS or _is_repro(ran)
    ]
    return tests or list(filter(_may_be_a_test, passed))


def _is_repro(ran: Outcome) -> bool:
    return ran.evidence.kind is Kind.REPRO and not _ONLY_READS_FILES.fullmatch(ran.command)


def _may_be_a_test(ran: Outcome) -> bool:
    if ran.evidence.kind is not Kind.COMMAND or _ONLY_READS_FILES.fullmatch(ran.command):
        return False
    kinds = {check.kind for check in checks_in(ran.command)}
    return not kinds or Kind.TESTS in kinds


def _nothing_cited(closeout: CloseoutInput) -> Iterator[Finding]:
    # Evidence that is missing or fails has its own refusal; a second for the same cause is noise.
    if closeout.outcomes and all(ran.passed for ran in closeout.outcomes):
        message = "no evidence runs a test or a reproduction"
        yield Finding(Code.NO_CITED_TEST, message, record_again(closeout.task))


def _not_red(trial: OldCodeRun, task: Task, base: str | None) -> Finding:
    command, old = trial.cited.command, f"the old code ({base[:10] if base else 'no commit'})"
    if trial.absent:
        why = trial.absent[0].detail.strip().rpartition("\n")[2][:200]
        message = f"{command}: fails on {old} only because something new is absent: {why}"
        remedy = "cite a test of behaviour that was wrong; for a feature, ask for new_tests"
        return Finding(Code.RED_BY_ABSENCE, message, remedy, command)
    message = f"{command}: nothing in it fails on {old}, so it shows no change"
    remedy = f"cite a test that fails without your change: {record_again(task)}"
    return Finding(Code.NEVER_RED, message, remedy, command)


def _text_of(test: Case, diff: Diff) -> str:
    """A test's own lines, or a whole command with the new scripts that it runs."""
    scripts = map(diff.new.text, named_files(test.id, "", diff.added))
    return source_of(test, diff.new, diff) or " ".join([test.id.replace('"', " "), *scripts])
