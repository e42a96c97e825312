"""Which check a noun phrase or a command names."""

import re

from gptodo_proof.claims.words import (
    ADVERBS,
    BE,
    PREPOSITIONS,
    Words,
    is_boundary,
    is_code,
    is_count,
    vocabulary,
)

# The values of model.evidence.Kind, which is too slow to import for a message without a claim.
TESTS, BUILD, LINT, TYPECHECK, COMMAND = "tests", "build", "lint", "typecheck", "command"
_NAMES = {
    TYPECHECK: """typecheck typechecks typechecking typechecker type-check type-checks type-checking
        type-checker check-types types mypy pyright basedpyright ty tsc vue-tsc dialyzer phpstan""",
    LINT: """lint lints linter linters linting ruff eslint clippy flake8 pylint golangci-lint vet
        credo rubocop biome shellcheck staticcheck stylelint oxlint swiftlint markdownlint""",
    TESTS: """test tests suite suites specs testsuite pytest unittest jest vitest mocha rspec
        phpunit nextest ctest tox doctests e2e""",
    BUILD: "build builds compilation compile compiler",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_LAUNCHERS = vocabulary(
    """npm npx pnpm yarn bun bunx deno node python python3 uv uvx poetry cargo go make just mise
    mvn gradle dotnet mix composer bundle rake php ruby bash sh swift cd docker"""
)
_ENDLESS = vocabulary("dev serve start watch --watch runserver up")
_EMPTY_HEADS = vocabulary(
    "check checks checking step run runs cases case results result status task tasks job jobs"
)
_LINKS = vocabulary(": has have had do does did ran continue continues to came back went turned")
GLUE = ADVERBS | BE | _LINKS
_WHOLE = vocabulary("all full entire whole every complete")
_UNQUALIFIED = _WHOLE | GLUE | vocabulary("the of existing test tests suite project 's i that ✓")


def kind_of_word(word: str) -> str:
    """The check that a word or code span names, or ""."""
    name = word.strip("`")
    if " " in name:
        return _kind_of_command(name)
    if name.startswith(("test_", "tests/")) or "::test" in name or ".test." in name:
        return TESTS
    return _KINDS.get(name, "")


def kinds_in(words: Words) -> list[str]:
    """Every check that these words mention, in order."""
    kinds = []
    for index, word in enumerate(words):
        following = words[index + 1] if index + 1 < len(words) else ""
        if word in ("type", "typescript", "ts") and following.startswith(("check", "error")):
            kinds.append(TYPECHECK)
        else:
            parts = [word] if is_code(word) or "." in word else word.split("/")
            kinds += filter(None, map(kind_of_word, parts))
    return kinds


def kinds_of_phrase(phrase: Words) -> list[str]:
    """By its head: "the tests for the build script" are tests, "the test helper" is nothing."""
    head: Words = []
    for word in phrase:
        if (word in PREPOSITIONS or word == "that") and kinds_in(head):
            break
        if not (word in GLUE or is_boundary(word) or is_count(word) or word[0] == "-"):
            head.append(word)
    if head and head[-1] in _EMPTY_HEADS:
        return kinds_in(head[-3:])[-1:]
    if len(head) > 1 and head[-2] in _KINDS and ("/" in head[-1] or head[-1] == "src"):
        return [_KINDS[head[-2]]]
    if head and re.match(r"`?Test[A-Z_]", head[-1].raw):
        return [TESTS]
    if head and head[-1] == "typescript":
        return [TYPECHECK]
    return kinds_in(head[-1:])


def means_everything(phrase: Words) -> bool:
    """True of "all 42 tests" and "the full suite", not of "all parser tests"."""
    starts = [index for index, word in enumerate(phrase) if word in _WHOLE]
    if not starts:
        return False
    rest = phrase if "test" in " ".join(phrase[: starts[0]]) else phrase[starts[0] :]
    return all(word in _UNQUALIFIED or is_count(word) or is_boundary(word) for word in rest)


def is_command(word: str) -> bool:
    """A code span that a shell could run as it stands."""
    parts = word.strip("`").split()
    if not is_code(word) or not parts or not can_finish(word):
        return False
    program = parts[0].rpartition("/")[2]
    known = program in _LAUNCHERS or (program in _KINDS and program not in ("test", "build"))
    return parts[0].startswith("./") or (len(parts) > 1 and (known or "=" in parts[0][1:]))


def can_finish(command: str) -> bool:
    """Neither a server nor a template with a blank to fill in."""
    parts = command.strip("`").split()
    return not any(part in _ENDLESS or part in ("...", "…") or part[0] == "<" for part in parts)


def _kind_of_command(command: str) -> str:
    if not is_command(f"`{command}`"):
        return ""
    for part in command.split():
        name = part.rpartition("/")[2].removeprefix("--").partition(":")[0]
        if name in _KINDS and (name == "test" or not part.startswith("-")):
            return _KINDS[name]
    return ""
