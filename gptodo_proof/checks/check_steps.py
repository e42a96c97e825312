"""Follows a check's command through the base's scripts, recipes and package scripts."""

import posixpath
import re
import shlex
from collections import defaultdict
from fnmatch import fnmatchcase
from itertools import dropwhile
from typing import NamedTuple

from gptodo_proof.checks import roles
from gptodo_proof.checks.check_scripts import (
    invocations_in,
    is_named_as_a_check,
    is_product,
    is_shell,
    looks_like_a_check,
)
from gptodo_proof.checks.diff import Diff
from gptodo_proof.model.evidence import Evidence, Kind
from gptodo_proof.runners.classification import classify
from gptodo_proof.runners.invocation import SHELLS, Invocation
from gptodo_proof.runners.settings import SETTINGS_FLAGS
from gptodo_proof.shell.recognition import checks_in
from gptodo_proof.text import recipes
from gptodo_proof.text.recipes import Block
from gptodo_proof.text.settings_files import read_settings

_RECIPE_FILES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "gmake": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}
_SCRIPT_RUNNERS = (
    *("npm", "pnpm", "yarn", "bun", "composer", "turbo", "lerna", "nx"),
    *("npm-run-all", "run-s", "run-p", "concurrently"),
)
_IN_OTHER_PACKAGES = (
    r"-r|--recursive|-w|-ws|(?:--)?workspaces?|--filter|-F|-C|--dir|--cwd|--prefix|turbo|lerna|nx"
)
_SOURCING = ("source", ".")
_INTERPRETERS = (
    *SHELLS,
    *_SOURCING,
    "node",
    "tsx",
    "ts-node",
    "bun",
    "deno",
    "ruby",
    "perl",
    "php",
)
_BUILDING_TARGET = r"all|build|compile|install|deps|setup|venv|.*[./%].*"
_ONLY_A_PLACEHOLDER = r"echo [^&|;]*(?:&& exit \d)?"


class CheckSteps:
    """What the command of `evidence` runs on the base, other than the code that it checks."""

    def __init__(self, evidence: Evidence, command: str, diff: Diff) -> None:
        self.words: set[str] = set()  # of every command, which show the tools that are used
        self.files: set[str] = set()  # scripts and other files that do nothing but define it
        self.named_tests: set[str] = set()  # test files that a runner is given by name
        self.package_scripts: dict[str, set[str]] = defaultdict(set)  # by manifest
        self.recipes: dict[str, set[str]] = defaultdict(set)  # names of blocks, by file
        self.test_runs: list[Evidence] = []  # each call of a test runner, fit to run by itself
        self._kind = evidence.kind
        self._command = command
        self._diff = diff
        self._follow(command, posixpath.normpath(evidence.cwd))

    def _follow(self, text: str, folder: str, script: str = "") -> None:
        self._note_test_runs(text, folder, script)
        for called in invocations_in(text):
            words = (*called.launcher_words, called.path, *called.arguments)
            self.words.update(map(posixpath.basename, words))
            if called.program == "cd" and called.arguments and "$" not in called.arguments[0]:
                folder = _joined(folder, called.arguments[0])
            elif called.program in _RECIPE_FILES:
                self._follow_make(called, folder)
            elif called.program in _SCRIPT_RUNNERS:
                self._follow_package_scripts(called, folder)
            folders = (folder, posixpath.dirname(script), ".")
            self._follow_script(called, folders)
            self._note_operands(called, folders)

    def _note_test_runs(self, text: str, folder: str, script: str) -> None:
        for check in checks_in(text):
            *_, called = invocations_in(check.command)
            tool = classify(called)
            if tool is None or tool.runner is None or tool.targets:
                continue
            command = check.command
            if script.endswith("package.json") and called.program != "node":
                command = f"npm exec --no -c {shlex.quote(command)}"  # with a script's PATH
            cwd = _joined(folder, check.cwd)
            self.test_runs.append(Evidence(Kind.TESTS, command, cwd="" if cwd == "." else cwd))

    def skim(self, text: str) -> None:
        """Look for tools and scripts in a text that is not shell, such as a noxfile."""
        for word in re.findall(r"[\w./-]+", text):
            self.words.add(posixpath.basename(word))
            path = self._file(word, (".",))
            if path and roles.is_program(path) and is_named_as_a_check(path):
                self._add_script(path, ".")

    def _file(self, word: str, folders: tuple[str, ...]) -> str:
        """The base's file that `word` names, or "". A variable in front stands for any folder."""
        name = re.sub(r".*\$[^/]*/", "", word)
        paths = (_joined(folder, name) for folder in folders)
        return next((path for path in paths if path in self._diff.old.listing), "")

    def _note_operands(self, called: Invocation, folders: tuple[str, ...]) -> None:
        words = "=".join(called.arguments).split("=")
        check = classify(called)
        for flag, word in zip(["", *words], words, strict=False):
            path = self._file(word.partition("::")[0], folders)
            if not path:
                continue
            if check and flag in SETTINGS_FLAGS.split():
                self.files.add(path)
            elif check and check.kind is Kind.TESTS:
                self.named_tests.add(path)
            elif called.program in ("diff", "cmp") and re.search("expect|golden|want", path):
                self.files.add(path)

    # Scripts

    def _follow_script(self, called: Invocation, folders: tuple[str, ...]) -> None:
        name, *arguments = _script_and_arguments(called) or [""]
        path = self._file(name, folders)
        if not path:
            return
        text = self._diff.old.text(path)
        is_helper = called.program in _SOURCING and bool(self.files) and "lib/" not in path
        is_the_command = self._kind is not Kind.COMMAND and self._command.endswith(path)
        if (
            is_helper
            or (is_the_command and is_shell(path, text))
            or looks_like_a_check(path, text, self._kind, has_arguments=bool(arguments))
        ):
            self._add_script(path, folders[0])

    def _add_script(self, path: str, folder: str) -> None:
        if path in self.files or is_product(path, self._diff):
            return
        self.files.add(path)
        text = self._diff.old.text(path)
        if is_shell(path, text):
            self._follow(text, folder, path)
        else:
            self.skim(text)

    # Makefiles and justfiles

    def _follow_make(self, called: Invocation, start: str) -> None:
        folder, names, targets = _make_call(called, start)
        makefile = next(filter(None, (self._file(name, (folder,)) for name in names)), "")
        if not makefile:
            return
        files = self._with_includes(makefile, folder)
        blocks = [block for path in files for block in self._blocks(path)]
        for name in [*(targets or _default_goal(blocks)), *self._global_names(files)]:
            self._follow_block(name, files, blocks, folder)

    def _blocks(self, path: str) -> list[Block]:
        return recipes.blocks_of(path, self._diff.old.text(path))

    def _with_includes(self, makefile: str, folder: str) -> list[str]:
        files = [makefile]
        for path in files:
            for name in recipes.included_files(self._diff.old.text(path)):
                included = self._file(name, (folder,))
                if included and included not in files:
                    files.append(included)
        return files

    def _global_names(self, files: list[str]) -> list[str]:
        """What bears on every recipe, although none refers to it."""
        names = [".IGNORE", ".ONESHELL", "$MAKEFLAGS", "$SHELL", "$.SHELLFLAGS", "$.DEFAULT_GOAL"]
        for text in self._diff.new.texts(files):
            names += [
                f"${name}" for name in re.findall(r"(?m)^export +(\w*(?:OPTS|FLAGS))\b", text)
            ]
        return names

    def _follow_block(self, name: str, files: list[str], blocks: list[Block], folder: str) -> None:
        if name in self.recipes[files[0]]:
            return
        own = [block for block in blocks if name in block.names]
        if not own and name[0] not in ".$":  # a file, or a target that the work added
            return
        for path in files:
            self.recipes[path].add(name)
        for block in own:
            needed = block.variables
            if block.is_rule:
                needed += filter(self._is_step, recipes.expanded(block.needs, blocks).split())
                self._follow(recipes.shell_text(recipes.expanded(block.recipe, blocks)), folder)
            for other in needed:
                self._follow_block(other, files, blocks, folder)

    def _is_step(self, prerequisite: str) -> bool:
        """What builds the code belongs to the code, unless the build is the check."""
        return self._kind is Kind.BUILD or not re.fullmatch(_BUILDING_TARGET, prerequisite)

    # package.json and composer.json

    def _follow_package_scripts(self, called: Invocation, folder: str) -> None:
        name = "composer.json" if called.program == "composer" else "package.json"
        words = [called.program, *called.arguments]
        manifests = [self._file(name, (folder, "."))]
        if any(re.fullmatch(_IN_OTHER_PACKAGES, word.partition("=")[0]) for word in words):
            manifests = [
                path for path in self._diff.old.listing if posixpath.basename(path) == name
            ]
        wanted = [word.removeprefix("npm:") for text in words[1:] for word in text.split()]
        if wanted == ["t"]:
            wanted = ["test"]
        for manifest in filter(None, manifests):
            self._follow_manifest(manifest, wanted)

    def _follow_manifest(self, manifest: str, wanted: list[str]) -> None:
        scripts = _scripts_in(manifest, self._diff.old.text(manifest))
        followed = self.package_scripts[manifest]
        for name in scripts:
            if name in followed or not any(fnmatchcase(name, pattern) for pattern in wanted):
                continue
            steps = [f"pre{name}", name, f"post{name}"]
            followed.update(steps)
            for step in steps:
                self._follow(scripts.get(step, ""), posixpath.dirname(manifest) or ".", manifest)


def _script_and_arguments(called: Invocation) -> list[str]:
    """Empty if the program is one from PATH that runs no script."""
    is_variable = re.fullmatch(r"\$\W?\w+\W?", called.path)  # such as $PYTHON
    if called.program in _INTERPRETERS or is_variable:
        return list(dropwhile(lambda word: word[:1] == "-" or word == "run", called.arguments))
    if "-m" in called.launcher_words:
        return [called.path.replace(".", "/") + ".py", *called.arguments]
    if "/" in called.path or called.launcher_words:
        return [called.path, *called.arguments]
    return []


class _MakeCall(NamedTuple):
    folder: str
    makefiles: tuple[str, ...]  # the first that exists is read
    targets: list[str]


def _make_call(called: Invocation, folder: str) -> _MakeCall:
    makefiles: tuple[str, ...] = _RECIPE_FILES[called.program]
    targets = []
    words = iter(called.arguments)
    for word in words:
        if word in ("-C", "--directory"):
            folder = _joined(folder, next(words, ""))
        elif word in ("-f", "--file", "--justfile"):
            makefiles = (next(words, ""),)
        elif not re.match(r"-|\d+$|\w+=", word):
            targets.append(word)
    return _MakeCall(folder, makefiles, targets)


def _joined(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def _default_goal(blocks: list[Block]) -> list[str]:
    chosen = [block.needs for block in blocks if block.names == ("$.DEFAULT_GOAL",)]
    rules = [block.names[0] for block in blocks if block.is_rule and block.names[0][0] not in ".%"]
    return chosen[-1:] or rules[:1]


def _scripts_in(manifest: str, text: str) -> dict[str, str]:
    """Composer's may be lists, in which `@name` calls another."""
    scripts = {}
    for key, body in read_settings(manifest, text).items():
        line = "\n".join(map(str, body)) if isinstance(body, list) else str(body)
        if key[:-1] == ("scripts",) and not re.fullmatch(_ONLY_A_PLACEHOLDER, line):
            scripts[key[-1]] = re.sub(r"(?m)^@", "composer ", line)
    return scripts
