"""The work under judgement, as the difference between the base and now."""

import re
from functools import cached_property

from gptodo_proof.formats.text import decode
from gptodo_proof.gate.lab import Lab
from gptodo_proof.store import layout
from gptodo_proof.system.listing import Listing, differences
from gptodo_proof.system.trees import GitTree, Tree

# Tests, their data and their helpers. [snapshot] test_paths adds to these, or with `!` takes away.
TEST_PATHS = (
    *("test/", "tests/", "/testing/", "spec/", "specs/", "e2e/", "__tests__/", "__mocks__/"),
    *("fixtures/", "__fixtures__/", "__snapshots__/", "testdata/", "test[-_]data/", "golden/"),
    *("conftest.py", "tests.py", "test_*.*", "test-*.*", "test.*", "*_test.*", "*-test.*"),
    *("*.test.*", "*.spec.*", "*_spec.rb", "*Test.java", "*Tests.cs", "*.snap", "*.golden"),
)
# A script that counts as a test where evidence runs it. `checkout.py` is not one.
CHECK_SCRIPT = re.compile(
    r"(?:^|[/_-])(?:repro(?:duce)?|check|verify|smoke|tests?)(?:[\d_.-][^/]*)?$"
)


class Side:
    """One end of the work."""

    def __init__(self, tree: Tree, listing: Listing, changed: list[str]) -> None:
        self.listing = listing
        self._tree, self._changed = tree, changed

    @cached_property
    def _texts(self) -> dict[str, str]:
        contents = self._tree.read_all(path for path in self._changed if path in self.listing)
        return {path: decode(data).text for path, data in contents.items()}

    def text(self, path: str) -> str:
        """The content, or "" where there is no such file."""
        if path not in self._texts:
            self._texts[path] = decode((path in self.listing and self._tree.read(path)) or b"").text
        return self._texts[path]


class Work:
    def __init__(self, lab: Lab, base: str | None) -> None:
        self.lab = lab
        self.base_tree = GitTree.of_commit(lab.repo, base)
        self.changed = differences(layout.code_of(self.base_tree.listing(), lab.policy), lab.code)
        self.old = Side(self.base_tree, self.base_tree.listing(), self.changed)
        self.new = Side(lab.tree, lab.listing, self.changed)
        self.is_test = layout.matcher((*TEST_PATHS, *lab.policy.test_paths))
        self.changed_tests = [path for path in self.changed if self.is_test(path)]
        self.changed_sources = [path for path in self.changed if not self.is_test(path)]
        self.added = [path for path in self.changed if path not in self.old.listing]

    def added_lines(self, path: str) -> list[str]:
        before = {line.strip() for line in self.old.text(path).splitlines()}
        return [line for line in self.new.text(path).splitlines() if line.strip() not in before]
