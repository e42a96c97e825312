"""The work under judgement, as the difference between the base and now."""

import re
from collections.abc import Iterable
from functools import cached_property

from gptodo_proof.checks import roles
from gptodo_proof.model.evidence import Outcome
from gptodo_proof.runners.table import holds_outcome_hook, is_test_path
from gptodo_proof.store import layout
from gptodo_proof.strategies.executor import Executor
from gptodo_proof.system.listing import Listing, differences
from gptodo_proof.system.trees import GitTree, Tree
from gptodo_proof.text.encoding import decode


class Side:
    """One end of the work."""

    def __init__(self, tree: Tree, listing: Listing, changed: list[str]) -> None:
        self.listing = listing
        self._tree, self._changed = tree, changed
        self._texts: dict[str, str] = {}

    def text(self, path: str) -> str:
        """The content, or "" where there is no such file."""
        if path not in self._texts:
            self.texts([path, *self._changed])
        return self._texts[path]

    def texts(self, paths: list[str]) -> list[str]:
        unread = [path for path in paths if path not in self._texts]
        contents = self._tree.read_all(path for path in unread if path in self.listing)
        self._texts |= {path: decode(contents.get(path, b"")).text for path in unread}
        return [self._texts[path] for path in paths]


class Diff:
    """`runs` tell which files hold tests, whatever they are called."""

    def __init__(self, executor: Executor, base: str | None, runs: Iterable[Outcome]) -> None:
        self.executor = executor
        tree = GitTree.of_commit(executor.code.repo, base)
        self.changed = differences(
            layout.code_of(tree.listing(), executor.code.policy), executor.code.files
        )
        self.old = Side(tree, tree.listing(), self.changed)
        self.new = Side(executor.code.tree, executor.code.whole_tree, self.changed)
        self.added = [path for path in self.changed if path not in self.old.listing]
        self._holders = {
            case.file
            for ran in runs
            for case in (ran.tests.cases if ran.tests else ())
            if case.file in self.new.listing or case.file in self.old.listing
            if roles.is_in_test_file(case)
        }
        tests = set(filter(self._is_test, self.changed))
        self.changed_tests = [path for path in self.changed if path in tests]
        self.changed_sources = [path for path in self.changed if path not in tests]

    def added_lines(self, path: str) -> list[str]:
        before = {line.strip() for line in self.old.text(path).splitlines()}
        return [line for line in self.new.text(path).splitlines() if line.strip() not in before]

    def only_tests_name(self, path: str) -> bool:
        """Whether tests import or open this file, and no source does."""
        name = roles.spelling(path)
        tests, sources = self._programs
        return any(mentions(text, name) for text in self.new.texts(tests)) and not any(
            mentions(text, name) for text in self.new.texts([p for p in sources if p != path])
        )

    def untouched_source_names(self, name: str) -> bool:
        untouched = sorted(set(self._programs[1]) - set(self.changed))
        return any(mentions(text, name) for text in self.new.texts(untouched))

    @cached_property
    def _programs(self) -> tuple[list[str], list[str]]:
        """Today's files of code: the tests, and the rest."""
        programs = [path for path in self.new.listing if roles.is_program(path)]
        tests = {path for path in programs if self._is_test_by_name(path)} | self._holders
        return sorted(tests), [path for path in programs if path not in tests]

    def _is_test_by_name(self, path: str) -> bool:
        return is_test_path(path, self.new.listing, self.executor.code.policy.test_paths)

    def _is_test(self, path: str) -> bool:
        if roles.is_declared_source(path, self.executor.code.policy.test_paths):
            return False
        if path in self._holders or self._is_test_by_name(path):
            return True
        expects = roles.may_hold_expectations(path, code_changed=self._code_changed)
        return (expects or self.gained_outcome_hook(path)) and self.only_tests_name(path)

    @cached_property
    def _code_changed(self) -> bool:
        programs = set(filter(roles.is_program, self.changed)) - self._holders
        return not all(map(self._is_test_by_name, programs))

    def gained_outcome_hook(self, path: str) -> bool:
        return holds_outcome_hook(path, self.added_lines)


def mentions(text: str, name: str) -> bool:
    return name in text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) is not None
