"""Follows a check's command through the base's scripts, recipes and package scripts."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase

from gptodo_proof.checks import roles
from gptodo_proof.checks.diff import Diff
from gptodo_proof.model.evidence import Evidence, Kind
from gptodo_proof.runners import tools
from gptodo_proof.runners.classification import classify
from gptodo_proof.runners.invocation import SHELLS, Invocation
from gptodo_proof.runners.settings import SETTINGS_FLAGS
from gptodo_proof.shell.commands import every_command, invocation
from gptodo_proof.shell.parser import parse_or_empty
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

# What a script's name says about it.
_CHECKING = r"checks?|tests?|ci|qa|e2e|smoke|accept(?:ance)?|verify|repro(?:duce)?|typecheck"
_PERHAPS_CHECKING = r"lint|validate|compare|gate|cover(?:age)?|regressions?|sanity|bench(?:mark)?"
_CHECK_FOLDERS = r"\.?ci|checks?|qa|acceptance|tests?|e2e"
_ASSERTS = r"\bassert|\bexpect\(|\| *(?:grep -\w*q|diff|cmp)\b|(?:test|\[) \"?\$\(.*\)\"? ="


class CheckSteps:
    """What the command of `evidence` runs on the base, other than the code that it checks."""

    def __init__(self, evidence: Evidence, command: str, diff: Diff) -> None:
        self.words: set[str] = set()  # of every command, which show the tools that are used
        self.files: set[str] = set()  # scripts and other files that do nothing but define it
        self.named_tests: set[str] = set()  # test files that a runner is given by name
        self.package_scripts: dict[str, set[str]] = defaultdict(set)  # by manifest
        self.recipes: dict[str, set[str]] = defaultdict(set)  # names of blocks, by file
        self._kind = evidence.kind
        self._command = command
        self._diff = diff
        self._follow(command, posixpath.normpath(evidence.cwd))

    def _follow(self, text: str, folder: str, script: str = "") -> None:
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

    def skim(self, text: str) -> None:
        """Look for tools and scripts in a text that is not shell, such as a noxfile."""
        for word in re.findall(r"[\w./-]+", text):
            self.words.add(posixpath.basename(word))
            path = self._file(word, (".",))
            if path and roles.is_program(path) and _is_named(_CHECKING, path):
                self._add_script(path, ".")

    def _file(self, word: str, folders: tuple[str, ...]) -> str:
        """The base's file that `word` names, or "". A variable in front stands for any folder."""
        name = re.sub(r".*\$[^/]*/", "", word)
        paths = (_joined(folder, name) for folder in folders)
        return next((path for path in paths if path in self._diff.old.listing), "")

    def _note_operands(self, called: Invocation, folders: tuple[str, ...]) -> None:
        words = [part for word in called.arguments for part in word.split("=")]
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
        words = [called.path, *called.arguments]
        if called.program in _INTERPRETERS or re.fullmatch(r"\$\W?\w+\W?", called.path):
            words = [word for word in called.arguments if word[:1] != "-" and word != "run"]
        elif "-m" in called.launcher_words:
            words[0] = words[0].replace(".", "/") + ".py"
        elif "/" not in called.path and not called.launcher_words:
            return
        path = self._file(words[0], folders) if words else ""
        if not path:
            return
        is_library = called.program in _SOURCING and bool(self.files) and not _is_shipped(path)
        if is_library or self._checks(path, has_arguments=len(words) > 1):
            self._add_script(path, folders[0])

    def _add_script(self, path: str, folder: str) -> None:
        if path in self.files or self._is_product(path):
            return
        self.files.add(path)
        text = self._diff.old.text(path)
        if _is_shell(path, text):
            self._follow(text, folder, path)
        else:
            self.skim(text)

    def _checks(self, path: str, *, has_arguments: bool) -> bool:
        """Whether a script that the command starts judges the code, and is not itself judged.

        No run can tell: a mended program and a weakened script both fail as they were and pass
        as they are. So a script counts only if it shows what it is for.
        """
        if _is_named(_CHECKING, path) or re.search(rf"(?:^|/)(?:{_CHECK_FOLDERS})/", path):
            return True
        if self._kind is Kind.BUILD and _is_named("build|compile", path):
            return True
        if _is_named(_PERHAPS_CHECKING, path):
            return not has_arguments or self._kind is not Kind.COMMAND
        if _is_named("|".join(tools.ACTING_WORDS.split()), path):
            return False
        text = self._diff.old.text(path)
        if not _is_shell(path, text):
            return not has_arguments and re.search(r"(?m)^assert\b", text) is not None
        is_the_command = self._kind is not Kind.COMMAND and path in self._command
        return is_the_command or starts_a_check(text) or (not has_arguments and _asserts(text))

    def _is_product(self, path: str) -> bool:
        """Whether the project ships this program, or has tests for it."""
        diff = self._diff
        if path not in diff.changed_sources:
            return False
        in_package = _joined(posixpath.dirname(path), "__init__.py") in diff.old.listing
        if _is_shipped(path) or (in_package and not re.match(r"(?:scripts?|tools|ci)/", path)):
            return True
        manifest = read_settings("package.json", diff.old.text("package.json"))
        entries = [value for key, value in manifest.items() if key[0] in ("bin", "main", "exports")]
        if path in entries or f"./{path}" in entries:
            return True
        programs = [other for other in diff.new.listing if roles.is_program(other)]
        users = [other for other in programs if other != path and not other.endswith(".sh")]
        return any(_uses(text, path) for text in diff.new.texts(_tests_among(users)))

    # Makefiles and justfiles

    def _follow_make(self, called: Invocation, folder: str) -> None:
        names: tuple[str, ...] = _RECIPE_FILES[called.program]
        targets = []
        words = iter(called.arguments)
        for word in words:
            if word in ("-C", "--directory"):
                folder = _joined(folder, next(words, ""))
            elif word in ("-f", "--file", "--justfile"):
                names = (next(words, ""),)
            elif not re.match(r"-|\d+$|\w+=", word):
                targets.append(word)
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
                self._follow(scripts.get(step, ""), posixpath.dirname(manifest) or ".")


def invocations_in(text: str) -> Iterator[Invocation]:
    """The programs that a line or a script starts, as far as it can be parsed."""
    whole = parse_or_empty(text)
    lines = text.replace("\\\n", " ").splitlines()
    for script in [whole] if whole else map(parse_or_empty, lines):
        yield from map(invocation, every_command(script))


def kinds_started(script: str) -> set[Kind]:
    """The kinds of check that a line or a script is seen to start."""
    return {check.kind for check in map(classify, invocations_in(script)) if check}


def starts_a_check(script: str) -> bool:
    return bool(kinds_started(script) - {Kind.BUILD})


def _asserts(script: str) -> bool:
    """Whether it starts a program of the project and compares what comes of that."""
    starts_a_program = re.search(r"(?<![\w/])(?:\./|python[\d.]* |node )", script)
    return bool(starts_a_program and re.search(_ASSERTS, script))


def _joined(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def _is_named(words: str, path: str) -> bool:
    parts = re.split(r"[\W_\d]+", posixpath.basename(path).lower())
    return any(re.fullmatch(f"(?:run)?(?:{words})", part) for part in parts)


def _is_shell(path: str, text: str) -> bool:
    return path.endswith((".sh", ".bash")) or re.match(r"#!.*\b(?:ba|da|z)?sh\b", text) is not None


def _is_shipped(path: str) -> bool:
    return path.startswith(("src/", "lib/", "cmd/"))


def _tests_among(paths: list[str]) -> list[str]:
    return [path for path in paths if re.search("test|spec", path)]


def _uses(test: str, path: str) -> bool:
    """Whether the text of a test imports this file, or names it in a string."""
    name = posixpath.basename(path)
    stem = re.escape(posixpath.splitext(name)[0])
    imports = rf"(?m)^\s*(?:from|import) (?:\w+\.)*{stem}\b"
    quoted = rf"""/{stem}["']|["'/]{re.escape(name)}["']""" if "." in name else f"{path}[\"']"
    return name.partition(".")[0] in test and re.search(f"{imports}|{quoted}", test) is not None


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
