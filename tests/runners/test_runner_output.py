"""Properties of the output parsers. tests/strategies has them read the real runners."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from gptodo_proof.model.suite import Case, Status
from gptodo_proof.runners import probe_log
from gptodo_proof.runners.merging import merged
from gptodo_proof.runners.output import RunFolder, plain, tally
from gptodo_proof.runners.output import TestRun as Run
from gptodo_proof.runners.pytest import LoggedSession as pytest_events
from gptodo_proof.runners.table import read_output

PLACE = RunFolder(Path("/project"), Path("/project/sub"))
FRAGMENTS = [
    "=== test session starts ===",
    "a.py .Fs [100%]",
    "FAILED a.py::b - assert 0",
    "___ ERROR collecting a.py ___",
    "1 failed, 2 passed in 0.1s",
    "test_a (m.T.test_a) ... ok",
    "=" * 70 + "\nERROR: m (unittest.loader._FailedTest.m)",
    "Ran 2 tests in 0.1s\n\nFAILED (errors=3)",
    "# Subtest: a",
    "    not ok 1 - /project/a.js\n      error: 'x'",
    "ok 2 - b # SKIP",
    "# tests 1\n# pass 1\n# duration_ms 1",
    "FAIL a.js\n  ● a › b",
    "Tests:       1 failed, 1 total",
    " FAIL  a.js > b",
    " Test Files  1 failed (1)\n      Tests  no tests",
    "  1 passing (1ms)",
    " Exception during run: ",
    "     Running tests/a.rs (target/a-1f)",
    "running 1 test",
    "test a ... FAILED",
    "test result: ok. 1 passed; 0 failed",
    "--- PASS: TestA/b (0.00s)",
    "FAIL\tshop [build failed]",
    '{"Time":1,"Action":"output","Output":3}',
]
outputs = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=20), max_size=20).map("\n".join)
runs = st.dictionaries(st.sampled_from("abcd"), st.sampled_from(Status)).map(
    lambda statuses: tally("x", [Case(name, status) for name, status in statuses.items()])
)


@given(outputs)
def test_any_output_gives_positive_counts_and_distinct_ids(output):
    for reading in read_output(plain(output), PLACE):
        assert all(count > 0 for count in reading.suite.counts.values())
        assert len({case.id for case in reading.suite.cases}) == len(reading.suite.cases)


@given(outputs)
def test_colours_change_nothing(output):
    output = output.replace("\r", "").replace("\x1b", "")
    coloured = output.replace(" ", "\x1b[1;31m \x1b[0m").replace("\n", "\r\n")
    assert read_output(plain(coloured), PLACE) == read_output(plain(output), PLACE)


@given(st.binary(max_size=40) | st.sampled_from([b"[]\n", b"{}\n", b'{"status": 1}\n']))
def test_a_broken_report_is_no_reading(data):
    assert probe_log.parse(data, PLACE.root) is None
    assert pytest_events.read([data], PLACE.root) == []


@given(st.lists(runs, min_size=1, max_size=4), st.booleans())
def test_merged_runs_count_each_test_once(suites, line_retries):
    whole = merged([Run(suite) for suite in suites], line_retries)
    assert whole.counts == tally("x", whole.cases).counts
    assert {case.id for case in whole.cases} == {c.id for suite in suites for c in suite.cases}


def test_a_retry_replaces_a_failure_but_a_skip_or_another_run_does_not():
    failed, passed, skipped = (
        Run(tally("x", [Case("a", status)]))
        for status in (Status.FAILED, Status.PASSED, Status.SKIPPED)
    )
    assert merged([failed, passed], line_retries=True).summary == "1 passed"
    assert merged([failed, skipped], line_retries=True).summary == "1 failed"
    assert merged([failed, passed], line_retries=False).summary == "1 failed"
