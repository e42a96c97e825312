"""cargo and go, against the real toolchains."""

import os
import shutil

import pytest

from gptodo_proof.model.suite import Case, Status
from judging import code_of, details, judged, statuses

RUST = """\
#[test] fn adds() { println!("3 failed"); }
#[test] fn breaks() { assert_eq!(1, 2); }
#[test] #[ignore = "slow"] fn later() {}
#[test] fn zdies() { if std::env::var("DIE").is_ok() { std::process::exit(0) } }
"""
GO = """\
package cart
import "testing"
func TestAdds(t *testing.T) { t.Log("3 failed") }
func TestBreaks(t *testing.T) { t.Errorf("got 1") }
func TestLater(t *testing.T) { t.Skip("slow") }
func TestGroup(t *testing.T) { t.Run("one", func(t *testing.T) { t.Skip() }) }
"""


@pytest.fixture
def crate(project):
    if not shutil.which("cargo"):
        pytest.skip("cargo is not installed")
    project.write("Cargo.toml", '[package]\nname = "cart"\nversion = "0.1.0"\nedition = "2021"\n')
    project.write("src/lib.rs", RUST)
    return project


@pytest.fixture
def module(project, tmp_path_factory, monkeypatch):
    if not shutil.which("go"):
        pytest.skip("go is not installed")
    # Compiling the standard library takes far longer than all these tests, so they share it.
    own = tmp_path_factory.getbasetemp()
    session = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    monkeypatch.setenv("GOCACHE", str(session / "go-cache"))
    monkeypatch.setenv("CGO_ENABLED", "0")
    monkeypatch.setenv("GOTOOLCHAIN", "local")
    project.write("go.mod", "module shop\ngo 1.20\n")
    project.write("cart/cart_test.go", GO)
    return project


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("cargo test -- --skip breaks --nocapture | head -1", "pass"),
        ("cargo test -q adds", "pass"),
        ("cargo test nothing", "no-test-passed"),
        ("cargo test later", "no-test-passed"),
        ("cargo test -- adds later", "named-test-skipped"),
        ("cargo test --no-run", "tests-not-run"),
        ("echo 'cargo test --no-run' | sh", "tests-not-run"),
        ("DIE=1 cargo test -- --skip breaks --test-threads=1", "tests-incomplete"),
        ("echo 'cargo test adds | tail -5' | sh", "pass"),
        ("echo 'cargo test | tail -3' | sh", "hidden-failure"),
    ],
)
def test_cargo(crate, line, code):
    assert code_of(crate, line) == code


def test_an_itemised_cargo_run_goes_on_after_a_failure(crate):
    crate.write("tests/more.rs", "#[test] fn adds() {}")
    outcome = judged(crate, "cargo test -q", itemise=True)
    assert statuses(outcome) == {
        "cart (src/lib.rs)::adds": "passed",
        "cart (src/lib.rs)::breaks": "failed",
        "cart (src/lib.rs)::later": "skipped",
        "cart (src/lib.rs)::zdies": "passed",
        "more (tests/more.rs)::adds": "passed",
    }
    assert details(outcome)["cart (src/lib.rs)::breaks"].startswith("panic: assertion")


def test_rust_that_does_not_compile_is_an_error_case(crate):
    crate.write("tests/more.rs", "#[test] fn adds() { cart::absent() }")
    outcome = judged(crate, "cargo test")
    assert statuses(outcome) == {"tests/more.rs": "error"}
    assert "cannot find function `absent`" in details(outcome)["tests/more.rs"]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("go test ./... -skip Breaks | head -1", "pass"),
        ("go test ./... -json -run Adds", "pass"),
        ("go test ./... -run Nothing", "no-test-passed"),
        ("go test ./... -run Later", "no-test-passed"),
        ("GOFLAGS=-mod=mod go test ./... -run Group", "no-test-passed"),
        ("go test ./... -run '^(TestAdds|TestLater)$'", "named-test-skipped"),
        ("go test ./... -list .", "tests-not-run"),
        ("echo 'go test ./... -json; true' | sh", "hidden-failure"),
    ],
)
def test_go(module, line, code):
    assert code_of(module, line) == code


def test_a_cached_go_result_is_not_taken(module):
    module.run("go", "test", "./...", "-run", "Adds")
    assert "(cached)" in module.run("go", "test", "./...", "-run", "Adds").stdout
    assert "(cached)" not in judged(module, "go test ./... -run Adds").output


def test_go_names_every_test_and_each_package_that_does_not_build(module):
    module.write("till/till_test.go", "package till\nvar _ = Absent\n")
    outcome = judged(module, "go test ./...")
    assert {case.id: (case.status, case.detail) for case in outcome.tests.cases} == {
        "shop/cart::TestAdds": ("passed", ""),
        "shop/cart::TestBreaks": ("failed", "got 1"),
        "shop/cart::TestLater": ("skipped", "slow"),
        "shop/cart::TestGroup": ("skipped", ""),
        "shop/cart::TestGroup/one": ("skipped", ""),
        "shop/till": ("error", "[build failed] undefined: Absent"),
    }


def test_go_runs_only_the_wanted_tests(module):
    only = [Case("shop/cart::TestBreaks", Status.PASSED)]
    outcome = judged(module, "echo 'go test ./...' | sh", only=only)
    assert statuses(outcome) == {"shop/cart::TestBreaks": "failed"}


FLAKY_GO = """\
package till
import ("os"; "testing")
func TestFlaky(t *testing.T) {
    t.Run("one", func(t *testing.T) { if os.Mkdir("seen", 0o700) == nil { t.Fail() } })
}
"""


@pytest.mark.skipif(not shutil.which("gotestsum"), reason="gotestsum is not installed")
@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("gotestsum --format standard-verbose --rerun-fails --packages ./till", "pass"),
        ("gotestsum -- ./cart -run Later", "no-test-passed"),
        ("gotestsum -- ./cart -run Breaks; gotestsum -- ./cart -run Adds", "hidden-failure"),
    ],
)
def test_gotestsum(module, script, code):
    module.write("till/till_test.go", FLAKY_GO)
    module.write("ci.sh", script)
    assert code_of(module, "sh ci.sh") == code


@pytest.fixture
def nextest(crate):
    if not shutil.which("cargo-nextest"):
        pytest.skip("cargo-nextest is not installed")
    return crate


def test_nextest(nextest):
    assert code_of(nextest, "cargo nextest run adds") == "pass"
    assert code_of(nextest, "cargo nextest run --no-tests=pass nothing") == "no-test-passed"
    outcome = judged(nextest, "cargo nextest run --retries 1", itemise=True)
    assert statuses(outcome) == {
        "cart::adds": "passed",
        "cart::breaks": "failed",
        "cart::later": "skipped",
        "cart::zdies": "passed",
    }
    assert details(outcome)["cart::breaks"].startswith("panic: assertion")
