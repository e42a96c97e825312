"""A cited test fails on the old code, and passes now."""

import re
from collections.abc import Iterator

from gptodo_proof.gate.checks.excerpts import source_of
from gptodo_proof.gate.checks.overlay import named_files
from gptodo_proof.gate.checks.results import Results, judged_as_a_whole
from gptodo_proof.gate.checks.special_cases import special_cases
from gptodo_proof.gate.checks.trial import Trial, try_on_old_code
from gptodo_proof.gate.checks.work import Work
from gptodo_proof.gate.inquiry import Answer, Inquiry
from gptodo_proof.gate.rules import record_again
from gptodo_proof.model.evidence import Kind, Outcome
from gptodo_proof.model.findings import Code, Finding
from gptodo_proof.model.suite import Case
from gptodo_proof.model.task import Task
from gptodo_proof.strategies.recognition import checks_in

_ONLY_READS_FILES = re.compile(r"!? ?(?:[ef]?grep|rg|test|\[\[?|ls|cat|git|stat|find) [^|$`]*")


def red_green(inquiry: Inquiry) -> Answer:
    return _red_then_green(inquiry, absence_counts=False)


def new_tests(inquiry: Inquiry) -> Answer:
    return _red_then_green(inquiry, absence_counts=True)


def _red_then_green(inquiry: Inquiry, *, absence_counts: bool) -> Answer:
    base = _base(inquiry)
    cited = _cited_tests(inquiry.outcomes)
    if not cited:
        return Answer(tuple(_nothing_cited(inquiry)), base=base or "")

    # One red test is enough, but every reproduction must have failed.
    work = Work(inquiry.lab, base, cited)
    trials: list[Trial] = []
    red: list[Case] = []
    for outcome in cited:
        if _is_repro(outcome) or not red:
            trials.append(try_on_old_code(outcome, work, absence_counts=absence_counts))
            red += trials[-1].red

    findings = []
    for trial in trials:
        if not trial.red and (not red or _is_repro(trial.cited)):
            findings.append(trial.doubt or _not_red(trial, inquiry.task, base))
        elif trial.red and not _is_repro(trial.cited) and not Results(trial.cited).itemised:
            findings.append(judged_as_a_whole(trial.cited.command))
    findings += special_cases({test.id: _text_of(test, work) for test in red}, work)
    return Answer(tuple(findings), base=base or "", red=tuple(test.id for test in red))


def _base(inquiry: Inquiry) -> str | None:
    """The worker may say that work began later than git shows, but never earlier."""
    repo, base, tip = inquiry.lab.repo, inquiry.base, inquiry.lab.tree.tip
    named = inquiry.manifest.start_commit if inquiry.manifest else ""
    start = repo.commit(named) if named.isalnum() and named != base else None
    if start and base and tip and repo.is_ancestor(base, start) and repo.is_ancestor(start, tip):
        return start
    return base


def _cited_tests(outcomes: list[Outcome]) -> list[Outcome]:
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


def _nothing_cited(inquiry: Inquiry) -> Iterator[Finding]:
    # Evidence that is missing or fails has its own refusal; a second for the same cause is noise.
    if inquiry.outcomes and all(ran.passed for ran in inquiry.outcomes):
        message = "no evidence runs a test or a reproduction"
        yield Finding(Code.NO_CITED_TEST, message, record_again(inquiry.task))


def _not_red(trial: Trial, task: Task, base: str | None) -> Finding:
    command, old = trial.cited.command, f"the old code ({base[:10] if base else 'no commit'})"
    if trial.absent:
        why = trial.absent[0].detail.strip().rpartition("\n")[2][:200]
        message = f"{command}: fails on {old} only because something new is absent: {why}"
        remedy = "cite a test of behaviour that was wrong; for a feature, ask for new_tests"
        return Finding(Code.RED_BY_ABSENCE, message, remedy, command)
    message = f"{command}: nothing in it fails on {old}, so it shows no change"
    remedy = f"cite a test that fails without your change: {record_again(task)}"
    return Finding(Code.NEVER_RED, message, remedy, command)


def _text_of(test: Case, work: Work) -> str:
    """A test's own lines, or a whole command with the new scripts that it runs."""
    scripts = map(work.new.text, named_files(test.id, "", work.added))
    return source_of(test, work.new, work) or " ".join([test.id.replace('"', " "), *scripts])
