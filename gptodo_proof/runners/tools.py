"""The one table of the programs that check code, and of the flags that make them do otherwise."""

from typing import NamedTuple

from gptodo_proof.model.evidence import Kind


class Tool(NamedTuple):
    """Flags are separated by spaces."""

    kind: Kind
    runner: str = ""  # the name of its parser, if its outcomes can be read
    lists: str = ""  # with one of these it checks nothing
    acts: str = ""  # with one of these it rewrites files, waits for input or runs something else
    needs: str = ""  # without one of these it is no check
    selects: str = ""  # these narrow the run
    valued: str = ""  # these take the next word, which is then no test's name


TESTS, BUILD, LINT, TYPECHECK = Kind.TESTS, Kind.BUILD, Kind.LINT, Kind.TYPECHECK

_PYTEST = Tool(
    TESTS,
    "pytest",
    lists="--collect-only --collectonly --co --setup-only --setup-plan --fixtures --markers",
    acts="-f --looponfail --pdb --trace --basetemp --pastebin --force-regen --regen-all --accept"
    " --inline-snapshot --record-mode",
    selects="-k -m --deselect --ignore --ignore-glob --lf --last-failed --sw --stepwise --testmon",
    valued="-n -p -c -o -r -W --tb --maxfail --cov --cov-report --cov-fail-under --timeout --color"
    " --durations --junitxml --junit-xml --rootdir --dist --import-mode --reruns",
)
_JEST = Tool(
    TESTS,
    "jest",
    lists="--listTests --showConfig --clearCache",
    acts="-u --init",
    selects="-t --testNamePattern --testPathPattern --testPathPatterns --testPathIgnorePatterns -o"
    " --onlyChanged --onlyFailures --changedSince --selectProjects --shard",
    valued="-c --config -w --maxWorkers --reporters --env --testTimeout --outputFile --rootDir",
)
_VITEST = Tool(
    TESTS,
    "vitest",
    acts="-u -w --ui watch dev init",
    selects="-t --testNamePattern --changed --project --shard --exclude --dir",
    valued="-c --config --reporter --outputFile --pool --environment --root --bail --mode",
)
_CARGO_TEST = Tool(
    TESTS,
    "cargo",
    lists="--no-run --list",
    acts="--config",
    selects="-p --package --test --lib --bin --bins --doc --example --exclude --skip --ignored",
    valued="--features -F --manifest-path --target -j --jobs --profile --test-threads --color",
)
_GO_TEST = Tool(
    TESTS,
    "go",
    lists="-list -c -n",
    acts="-exec -toolexec -fuzz",
    selects="-run -skip -short",
    valued="-count -timeout -tags -p -parallel -coverprofile -covermode -coverpkg -cpu",
)
_CHECK_ONLY = Tool(LINT, needs="--check --check-only --diff", acts="-w")

# By the words that start the command. The longest match wins.
TOOLS = {
    "pytest": _PYTEST,
    "py.test": _PYTEST,
    "unittest": Tool(TESTS, "unittest", selects="-k", valued="-s -p -t"),
    "unittest discover": Tool(TESTS, "unittest", selects="-k", valued="-s -p -t"),
    "manage.py test": Tool(TESTS, "unittest", selects="-k --tag", valued="-v --settings"),
    "tox": Tool(TESTS, lists="-l -a --notest list config", acts="exec", selects="-e"),
    "nox": Tool(TESTS, lists="-l --list", selects="-s -k -t --session"),
    "hatch test": Tool(TESTS),
    "node": Tool(
        TESTS,
        "node",
        needs="--test",
        acts="-e --eval",
        selects="--test-name-pattern --test-skip-pattern --test-only --test-shard",
        valued="--import --require -r --loader --test-reporter --test-reporter-destination",
    ),
    "tsx": Tool(TESTS, "node", needs="--test", selects="--test-name-pattern"),
    "jest": _JEST,
    "vitest": _VITEST,
    "vitest run": _VITEST,
    "vitest list": _VITEST._replace(lists="list"),
    "mocha": Tool(
        TESTS,
        "mocha",
        lists="--dry-run --list-reporters --list-interfaces",
        acts="-w init",
        selects="-g --grep -f --fgrep --ignore",
        valued="-R --reporter -r --require -t --timeout --config --extension -u --ui",
    ),
    "bun test": Tool(TESTS, acts="-u", selects="-t"),
    "deno test": Tool(TESTS, lists="--no-run", selects="--filter"),
    "playwright test": Tool(TESTS, lists="--list", acts="-u --ui --debug", selects="-g --grep"),
    "cargo test": _CARGO_TEST,
    "cargo nextest run": _CARGO_TEST._replace(runner=""),
    "go test": _GO_TEST,
    "dotnet test": Tool(TESTS, lists="-t --list-tests", selects="--filter", valued="-c -v"),
    "mix test": Tool(TESTS, selects="--only --exclude --failed --stale"),
    "swift test": Tool(TESTS, selects="--filter --skip"),
    "rspec": Tool(TESTS, lists="--dry-run", selects="-e -t --tag"),
    "phpunit": Tool(TESTS, lists="--list-tests", selects="--filter --group --testsuite"),
    "ctest": Tool(TESTS, lists="-N", acts="-D -S -T", selects="-R -E -L", valued="--test-dir -j"),
    "bats": Tool(TESTS, lists="-c --count", selects="-f"),
    "cargo build": Tool(BUILD, acts="--config"),
    "go build": Tool(BUILD, lists="-n", acts="-toolexec"),
    "dotnet build": Tool(BUILD),
    "mix compile": Tool(BUILD),
    "swift build": Tool(BUILD),
    "vite build": Tool(BUILD, acts="-w"),
    "next build": Tool(BUILD),
    "cmake": Tool(BUILD, needs="--build", acts="-t --target"),
    "ruff check": Tool(LINT, lists="--show-settings --show-files", acts="-w --add-noqa"),
    "ruff format": _CHECK_ONLY,
    "black": _CHECK_ONLY,
    "isort": _CHECK_ONLY,
    "prettier": _CHECK_ONLY._replace(needs="--check -c -l --list-different"),
    "cargo fmt": _CHECK_ONLY,
    "flake8": Tool(LINT),
    "pylint": Tool(LINT, acts="--init-hook"),
    "eslint": Tool(LINT, lists="--print-config", acts="--init --suppress-all"),
    "biome check": Tool(LINT, acts="--apply --apply-unsafe"),
    "biome lint": Tool(LINT, acts="--apply --apply-unsafe"),
    "biome ci": Tool(LINT),
    "stylelint": Tool(LINT),
    "shellcheck": Tool(LINT),
    "rubocop": Tool(LINT, acts="-a -A -x --autocorrect --autocorrect-all --auto-correct"),
    "cargo clippy": Tool(LINT, acts="--config"),
    "go vet": Tool(LINT, acts="-vettool -toolexec"),
    "golangci-lint run": Tool(LINT),
    "mypy": Tool(TYPECHECK),
    "pyright": Tool(TYPECHECK, acts="-w --createstub"),
    "basedpyright": Tool(TYPECHECK, acts="-w --createstub"),
    "ty check": Tool(TYPECHECK),
    "tsc": Tool(TYPECHECK, lists="--showConfig --listFilesOnly", acts="-w --init"),
    "vue-tsc": Tool(TYPECHECK, acts="-w"),
    "cargo check": Tool(TYPECHECK, acts="--config"),
}

# Programs that run the project's own targets, each with its options that take a value.
TASK_RUNNERS = {
    "make": "-C -f --directory --file",
    "gmake": "-C -f --directory --file",
    "just": "",
    "task": "",
    "rake": "",
    "mvn": "-pl -f -P -T",
    "mvnw": "-pl -f -P -T",
    "gradle": "-p -x --tests",
    "gradlew": "-p -x --tests",
}
PACKAGE_MANAGERS = {
    "npm": "--prefix -w --workspace",
    "pnpm": "-C --dir --filter -F",
    "yarn": "--cwd",
    "bun": "--cwd --filter",
    "composer": "",
}

# A target or a script is a check if one word of its name is here. The first match wins.
TARGET_WORDS = {
    TYPECHECK: "typecheck typechecks type types mypy pyright tsc",
    LINT: "lint clippy vet eslint ruff flake8 checkstyle",
    TESTS: "test tests pytest unittest jest vitest mocha e2e spec coverage",
    BUILD: "build compile assemble package",
}
# And it does more than check if one is here.
ACTING_WORDS = (
    "deploy publish release push upload install uninstall fix write update watch clean reset seed"
    " migrate serve start dev debug ui open format fmt gen generate prod production staging live"
    " docker record snapshot snapshots bump ship setup teardown"
)
