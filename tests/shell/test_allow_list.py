import pytest

from gptodo_proof.model.evidence import Evidence, Kind
from gptodo_proof.model.policy import Policy
from gptodo_proof.strategies.static_rules import static_refusal
from judging import code_of

POLICY = Policy(
    allow=("pytest", "npm run test*", "./scripts/*", "go test ./...", "RUSTFLAGS=* cargo test"),
    commands={Kind.BUILD: "make all > build.log"},
)


def code(line, cwd=""):
    refusal = static_refusal(Evidence(Kind.COMMAND, line, cwd=cwd), POLICY)
    return refusal and refusal.code


@pytest.mark.parametrize(
    "line",
    [
        "pytest",
        "'pytest' -k 'a; b' 2>&1 | tail -n 5",
        "pytest | grep -q '3 passed'",
        "pytest >/dev/null && npm run test:unit",
        "cd web && npm run test && cd .. && pytest",
        "(cd web; npm run test)",
        "CI=1 PYTHONPATH=src:. pytest",
        "RUSTFLAGS=-Dwarnings cargo test",
        "./scripts/smoke.sh --fast",
        "go test ./... -race",
        "bash -c 'pytest -q'",
        "pytest $(./scripts/changed)",
        "make all > build.log",
        "case $A in a) pytest;; esac",
    ],
)
def test_allowed(line):
    assert code(line) is None


@pytest.mark.parametrize(
    "line",
    [
        "touch x",
        "pytest-evil",
        "./pytest",
        "npm run deploy",
        "npm",
        "pytest; touch x",
        "pytest\ntouch x",
        "pytest && touch x",
        "pytest || touch x",
        "touch x & pytest",
        "pytest | sh",
        "pytest | tee x",
        "pytest | sort -o x",
        "pytest | uniq - x",
        "pytest | cat notes",
        "pytest $(touch x)",
        'pytest "`touch x`"',
        "pytest <(touch x)",
        "pytest ${A:-$(touch x)}",
        "pytest $((a[$(touch x)]))",
        'pytest "$\\\n(touch x)"',
        "pytest <<E\n$(touch x)\nE",
        "A=$(touch x) pytest",
        "(pytest; touch x)",
        "if pytest; then touch x; fi",
        "for PATH in .; do pytest; done",
        "pytest() { touch x; }; pytest",
        "bash -c 'pytest; touch x'",
        'bash -c "pytest $A"',
        "pytest > x",
        "pytest >& x",
        "{ pytest; } >> x",
        "PATH=. pytest",
        "PATH=.; pytest",
        "PATH+=:. pytest",
        "LD_PRELOAD=x.so pytest",
        "PYTHONPATH=/tmp pytest",
        "PYTHONPATH=../x pytest",
        "PYTEST_ADDOPTS=-pevil pytest",
        "npm_config_script_shell=x npm run test",
        "LD_PRELOAD=x.so RUSTFLAGS=a cargo test",
        "$RUNNER",
        "./scripts/../other",
        "./scripts/.{.,}/other",
        "cd .. && pytest",
        "cd /tmp && pytest",
        "cd && pytest",
        "cd absent; cd ..; pytest",
        "(cd web) && cd .. && pytest",
        "pytest 'unclosed",
        "case $(touch x) in a) pytest;; esac",
        "f=($(touch x)); pytest",
        "((a)) && pytest",
        "pytest | cat | cat\ntouch x && pytest",
    ],
)
def test_not_allowed(line):
    assert code(line) == "not-allowed"


def test_cd_starts_from_the_evidences_folder():
    assert code("cd .. && pytest", cwd="web") is None
    assert code("cd ../.. && pytest", cwd="web") == "not-allowed"


def test_a_refused_line_is_not_executed(project):
    assert code_of(project, "test -d . && touch x", allow=("test",)) == "not-allowed"
    assert not (project.root / "x").exists()


def test_cd_does_not_follow_a_link_out_of_the_repository(project):
    (project.root / "link").symlink_to(project.root.parent)
    assert code_of(project, "cd link && test -d .", allow=("test",)) == "not-allowed"
