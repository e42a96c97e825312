"""A project's own test, build, lint and type-check commands."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from gptodo_proof.model.evidence import Kind
from gptodo_proof.model.policy import Policy
from gptodo_proof.runners import node_project, python_project
from gptodo_proof.runners.project_files import WATCHES_OR_REWRITES, has, read_table, read_text

Detector = Callable[[Path], str]  # the command, or "" if the folder is not of its kind

_GRADLE_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_MAKE_RULE = re.compile(r"^([^\s#:=][^#:=\n]*+)::?(?![:=])(.*(?:\n+\t.*)*)", re.MULTILINE)


def _when(pattern: str, command: str) -> Detector:
    return lambda folder: command if has(folder, pattern) else ""


def _script(*names: str) -> Detector:
    return lambda folder: node_project.script(folder, *names)


def _cargo(verb: str) -> Detector:
    def detect(folder: Path) -> str:
        manifest = read_table(folder / "Cargo.toml")
        # Where the root is itself a package, cargo would leave the other members out.
        partial = "package" in manifest and "members" in str(manifest.get("workspace"))
        whole = " --workspace" if partial and "default-members" not in str(manifest) else ""
        return f"cargo {verb}{whole}" if has(folder, "Cargo.toml") else ""

    return detect


def _wrapped(folder: Path, wrapper: str, tool: str) -> str:
    if not has(folder, wrapper):
        return tool
    return f"./{wrapper}" if os.access(folder / wrapper, os.X_OK) else f"sh {wrapper}"


def _maven(goal: str) -> Detector:
    return lambda folder: (
        f"{_wrapped(folder, 'mvnw', 'mvn')} -B {goal}" if has(folder, "pom.xml") else ""
    )


def _gradle(task: str) -> Detector:
    return lambda folder: (
        f"{_wrapped(folder, 'gradlew', 'gradle')} {task}"
        if has(folder, "gradlew", *_GRADLE_FILES)
        else ""
    )


def _dotnet(verb: str) -> Detector:
    projects = ("*.sln", "*.slnx", "*.[cf]sproj", "*.vbproj")
    return lambda folder: f"dotnet {verb}" if has(folder, *projects) else ""


def _recipes(folder: Path) -> dict[str, str]:
    """Each Make target's prerequisites, and its commands on the lines after them."""
    texts = (read_text(folder / name) for name in ("GNUmakefile", "makefile", "Makefile"))
    recipes: dict[str, str] = {}
    for names, recipe in _MAKE_RULE.findall(next(filter(None, texts), "")):
        for name in names.split():
            recipes[name] = f"{recipes.get(name, '')} {recipe}"
    return recipes


def _make_default(folder: Path) -> str:
    """Plain `make`, if its goal is made from source files: a first target may be `clean`."""
    goals = (recipe for name, recipe in _recipes(folder).items() if name[0] not in ".%")
    compiles = re.match(r".*(?:\.(?:c|cc|cpp|o)\b|\$[({](?:OBJ|SRC|SOURCE))", next(goals, ""))
    return "make" if compiles else ""


def _make(*targets: str) -> Detector:
    def detect(folder: Path) -> str:
        recipes = _recipes(folder)
        for target in filter(recipes.__contains__, targets):
            needed = [target, *recipes[target].partition("\n")[0].partition("#")[0].split()]
            if not any(WATCHES_OR_REWRITES.search(recipes.get(name, "")) for name in needed):
                return f"make {target}"
        return ""

    return detect


def _composer(script: str) -> Detector:
    return lambda folder: (
        f"composer {script}" if script in read_table(folder / "composer.json", "scripts") else ""
    )


# The first that answers wins. For lint and types, what the project spelt out itself comes before
# a tool's config, because it knows which folders to check.
DETECTORS: dict[Kind, tuple[Detector, ...]] = {
    Kind.TESTS: (
        _script("test", "test:ci", "test:run", "test:unit"),
        python_project.declared_tests,
        _cargo("test"),
        _when("go.mod", "go test ./..."),
        _maven("test"),
        _gradle("test"),
        _dotnet("test"),
        _make("test", "tests"),
        _when("mix.exs", "mix test"),
        _composer("test"),
        _when("phpunit*.xml*", "vendor/bin/phpunit"),
        node_project.test_runner,
        python_project.undeclared_tests,
    ),
    Kind.BUILD: (
        _script("build", "compile"),
        _cargo("build"),
        _when("go.mod", "go build -o /dev/null ./..."),  # else a lone program lands in the tree
        _maven("package -DskipTests"),
        _gradle("assemble"),
        _dotnet("build"),
        _make("build", "all"),
        _make_default,
        _when("mix.exs", "mix compile"),
        _composer("build"),
        node_project.tsc,
    ),
    Kind.LINT: (
        _script("lint", "lint:check", "lint:ci"),
        _make("lint"),
        _composer("lint"),
        python_project.ruff,
        python_project.flake8,
        node_project.eslint,
        _cargo("clippy"),
        _when("go.mod", "go vet ./..."),
    ),
    Kind.TYPECHECK: (
        _script("typecheck", "type-check", "check-types", "check:types", "test:types", "tsc"),
        _make("typecheck", "type-check", "mypy"),
        _composer("typecheck"),
        python_project.mypy,
        python_project.pyright,
        node_project.tsc,
        _cargo("check"),
        _when("go.mod", "go build -o /dev/null ./..."),
    ),
}


def project_command(kind: Kind, folder: Path, policy: Policy) -> str:
    """The configured command of this kind, else the detected one, else ""."""
    detected = (detect(folder) for detect in DETECTORS.get(kind, ()))
    return policy.commands.get(kind) or next(filter(None, detected), "")
