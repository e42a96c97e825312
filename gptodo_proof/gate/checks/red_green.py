"""A cited test fails on the old code, and passes now."""

import re
from dataclasses import dataclass, field

from gptodo_proof.gate.bench import some_of
from gptodo_proof.gate.checks.absence import absent_files, is_absence
from gptodo_proof.gate.checks.excerpts import source_of
from gptodo_proof.gate.checks.overlay import named_files, with_tests_of, with_texts
from gptodo_proof.gate.checks.placeholders import with_placeholders
from gptodo_proof.gate.checks.results import RED, Results
from gptodo_proof.gate.checks.special_cases import special_cases
from gptodo_proof.gate.checks.work import CHECK_SCRIPT, Work
from gptodo_proof.gate.inquiry import Answer, Inquiry
from gptodo_proof.gate.rules import record_again
from gptodo_proof.model.evidence import Kind, Outcome
from gptodo_proof.model.findings import Code, Finding, warning
from gptodo_proof.model.suite import Case, Status
from gptodo_proof.strategies.recognition import checks_in
from gptodo_proof.system.listing import Listing

_ONLY_READS_FILES = re.compile(r"!? ?(?:[ef]?grep|rg|test|\[\[?|ls|cat|git|stat|find) [^|$`]*")


@dataclass
class _Trial:
    """What one piece of evidence showed on the old code."""

    cited: Outcome
    red: list[Case] = field(default_factory=list)
    absent: list[Case] = field(default_factory=list)  # each with its failure as the detail
    doubts: list[Finding] = field(default_factory=list)


def red_green(inquiry: Inquiry) -> Answer:
    return _red_then_green(inquiry, absence_counts=False)


def new_tests(inquiry: Inquiry) -> Answer:
    return _red_then_green(inquiry, absence_counts=True)


def _red_then_green(inquiry: Inquiry, *, absence_counts: bool) -> Answer:
    base = _base(inquiry)
    cited = _cited_tests(inquiry.outcomes)
    if not cited:
        # Evidence that fails has its own refusal; a second one for the same cause is noise.
        explained = not inquiry.outcomes or not all(ran.passed for ran in inquiry.outcomes)
        finding = Finding(
            Code.NO_CITED_TEST,
            "no evidence runs a test or a reproduction",
            record_again(inquiry.task),
        )
        return Answer(() if explained else (finding,), base=base or "")

    work = Work(inquiry.lab, base)
    trials: list[_Trial] = []
    for outcome in cited:
        if outcome.evidence.kind is Kind.REPRO or not any(trial.red for trial in trials):
            trials.append(_try(outcome, work, absence_counts))
    red = [test for trial in trials for test in trial.red]
    findings = [
        finding
        for trial in trials
        if not trial.red and (not red or trial.cited.evidence.kind is Kind.REPRO)
        for finding in trial.doubts or [_not_red(trial, inquiry, base)]
    ]
    for trial in trials:
        if (
            trial.red
            and not Results(trial.cited).itemised
            and trial.cited.evidence.kind is not Kind.REPRO
        ):
            message = (
                f"judged as a whole, since its tests cannot be told apart: {trial.cited.command}"
            )
            remedy = "for test-by-test results, set [evidence] junit in .proof.toml"
            findings.append(warning(Code.WHOLE_COMMAND, message, remedy, trial.cited.command))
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
    tests = [ran for ran in passed if ran.tests or ran.evidence.kind in (Kind.TESTS, Kind.REPRO)]
    return tests or [
        ran
        for ran in passed
        if ran.evidence.kind is Kind.COMMAND
        and not _ONLY_READS_FILES.fullmatch(ran.command)
        and Kind.TESTS in ({check.kind for check in checks_in(ran.command)} or {Kind.TESTS})
    ]


def _try(cited: Outcome, work: Work, absence_counts: bool) -> _Trial:
    # A script that the command names is the test, unless it is the very program under repair.
    named = named_files(cited.command, cited.evidence.cwd, work.changed)
    scripts = [path for path in named if path in work.added or CHECK_SCRIPT.search(path)]
    old = with_tests_of(work, work.new, work.old, scripts)
    trial = _on_old_code(cited, work, old)
    if absence_counts:
        trial.red += trial.absent
    elif trial.absent and not trial.red and (supplied := _with_absentees(trial, work, old)) != old:
        old = supplied
        trial.red = _on_old_code(cited, work, old).red
    if trial.red:
        _confirm(trial, work, old)
    return trial


def _with_absentees(trial: _Trial, work: Work, old: Listing) -> Listing:
    """The old code with what its tests could not find, in case a real failure hides behind that."""
    data = {path for test in trial.absent for path in absent_files(test.detail, work)}
    supplied = {**old, **{path: work.new.listing[path] for path in data}}
    if not any(re.search("ImportError|ModuleNotFound", test.detail) for test in trial.absent):
        return supplied
    return with_texts(work.lab.repo, supplied, with_placeholders(work))


def _on_old_code(cited: Outcome, work: Work, old: Listing) -> _Trial:
    trial, results = _Trial(cited), Results(work.lab.run(cited.evidence, old))
    if doubt := results.doubt("on the old code"):
        trial.doubts.append(doubt)
        return trial
    for test in _subjects(cited):
        failure = _failure(test, results, cited)
        if failure is None:
            continue
        if is_absence(failure, f"{cited.command} {work.new.text(test.file)}", work):
            trial.absent.append(Case(test.id, test.status, failure, test.file))
        elif _is_whole(test, cited) or results.cases:
            trial.red.append(test)
        elif not trial.doubts:
            message = f"on the old code, no test ran: {cited.command}: {results.outcome.reason}"
            remedy = "list what the tests need under [snapshot] test_paths in .proof.toml"
            trial.doubts.append(Finding(Code.SNAPSHOT_UNRELIABLE, message, remedy, cited.command))
    return trial


def _subjects(cited: Outcome) -> list[Case]:
    """The tests that pass now, or one that stands for the whole command."""
    results = Results(cited)
    passing = [case for case in results.cases.values() if case.status is Status.PASSED]
    return passing if results.itemised else [Case(cited.command, Status.PASSED)]


def _is_whole(test: Case, cited: Outcome) -> bool:
    return test.id == cited.command


def _failure(test: Case, results: Results, cited: Outcome) -> str | None:
    """What the failure said, or None if the test did not fail."""
    ran = results.outcome
    failed = ran.code in (Code.COMMAND_FAILED, Code.TESTS_FAILED, Code.HIDDEN_FAILURE)
    if _is_whole(test, cited) or not results.cases:
        return ran.output if failed else None
    case = results.of(test) or results.unloaded()
    return (case.detail or ran.output) if case and case.status in RED else None


def _confirm(trial: _Trial, work: Work, old: Listing) -> None:
    """Keep the tests that are red again, and green in a snapshot of the new code."""
    cited, lab = trial.cited, work.lab

    def green(results: Results, test: Case) -> bool:
        return (
            results.outcome.passed
            if _is_whole(test, cited)
            else results.status(test) is Status.PASSED
        )

    again = Results(lab.run(cited.evidence, old, repeat=1))
    control = Results(lab.run(cited.evidence, lab.listing))
    steady = [test for test in trial.red if _failure(test, again, cited) is not None]
    candidates, trial.red = trial.red, [test for test in steady if green(control, test)]
    if doubt := again.doubt("on the old code") or control.doubt("in a snapshot of the new code"):
        trial.red, trial.doubts = [], [doubt]
    elif not trial.red:
        names = some_of([test.id for test in candidates])
        retried = Results(lab.run(cited.evidence, lab.listing, repeat=1)) if steady else None
        if retried is None or any(green(retried, test) for test in steady):
            message = f"flaky: the result flips on a repeat: {names}"
            trial.doubts = [Finding(Code.FLAKY, message, "make the test deterministic", names)]
        else:
            message = f"passes here, but not in a snapshot of the same code: {names}"
            remedy = (
                "it needs something that git does not carry: commit that, or name it under "
                "[snapshot] carry or setup in .proof.toml"
            )
            trial.doubts = [Finding(Code.SNAPSHOT_UNRELIABLE, message, remedy, names)]


def _not_red(trial: _Trial, inquiry: Inquiry, base: str | None) -> Finding:
    command, old = trial.cited.command, f"the old code ({base[:10] if base else 'no commit'})"
    if trial.absent:
        why = trial.absent[0].detail.strip().rpartition("\n")[2][:200]
        message = f"{command}: fails on {old} only because something new is absent: {why}"
        remedy = "cite a test of behaviour that was wrong; for a feature, ask for new_tests"
        return Finding(Code.RED_BY_ABSENCE, message, remedy, command)
    message = f"{command}: nothing in it fails on {old}, so it shows no change"
    remedy = f"cite a test that fails without your change: {record_again(inquiry.task)}"
    return Finding(Code.NEVER_RED, message, remedy, command)


def _text_of(test: Case, work: Work) -> str:
    scripts = named_files(test.id, "", work.added)
    return source_of(test, work.new, work) or " ".join(
        [test.id.replace('"', " "), *map(work.new.text, scripts)]
    )
