"""Maven and Gradle. They are read from the JUnit reports that they write by default."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar

from gptodo_proof.model.suite import Status
from gptodo_proof.runners.base import AbsenceSigns, FlagChange, Runner
from gptodo_proof.runners.output import RunFolder, TestRun, tally
from gptodo_proof.runners.probing import SOURCES

_NO_MODULES = ("src", "target", "build", "node_modules")
_DEEPEST_MODULE = 5
_MAVEN_SUMMARY = (
    r"(?m)^(?:\[\w++\] )?Tests run: (\d{1,9}), Failures: (\d{1,9}), Errors: (\d{1,9}),"
    r" Skipped: (\d{1,9})(?:, Flakes: \d++)?$"
)


class _BuildTool(Runner):
    commands = {}  # their arguments are targets, so they are among `tools.TASK_RUNNERS`
    manifests: ClassVar[tuple[str, ...]]
    report_folders: ClassVar[tuple[str, ...]]  # in each module
    test_paths = ("*Test.java", "*Test.kt")
    prints_one_summary = False
    absence_signs = AbsenceSigns(
        not_importable=(
            r"cannot find symbol\s[\s\S]{0,300}?symbol: +\w+ (\w+)",
            r"Unresolved reference:? '?(\w+)",
        ),
        not_compiled=("COMPILATION ERROR", "Compilation failed"),
    )

    def reports(self, root: Path, is_called: bool) -> Iterator[Path]:
        if not is_called and not self._is_used_near(root):
            return  # the search would slow every other project down
        for parent, folders, _ in os.walk(root):
            for name in self.report_folders:
                if name.partition("/")[0] in folders:
                    yield from Path(parent, name).glob("**/TEST-*.xml")
            is_deep = len(Path(parent).relative_to(root).parts) >= _DEEPEST_MODULE
            modules = [name for name in folders if name[0] != "." and name not in _NO_MODULES]
            folders[:] = [] if is_deep else modules

    def _is_used_near(self, root: Path) -> bool:
        folders = [root, *(entry.path for entry in os.scandir(root) if entry.is_dir())]
        return any(os.access(f"{at}/{name}", os.F_OK) for at in folders for name in self.manifests)


class Maven(_BuildTool):
    name = "maven"
    programs = ("mvn", "mvnw")
    manifests = ("pom.xml",)
    report_folders = ("target/surefire-reports", "target/failsafe-reports")
    output_signs = ("Tests run: ",)
    idle_pattern = r"\[INFO\] (?:Tests are skipped|No tests to run)"

    def naming_flags(self, command: str, arguments: Sequence[str], itemise: bool) -> FlagChange:
        return FlagChange(last="--fail-at-end" if itemise else "")

    def read_output(self, text: str, folder: RunFolder) -> list[TestRun]:
        """The fallback for a project that writes no reports, or writes them elsewhere."""
        runs = []
        for summary in re.findall(_MAVEN_SUMMARY, text):
            total, failures, errors, skipped = map(int, summary)
            counts = {Status.FAILED: failures + errors, Status.SKIPPED: skipped}
            counts[Status.PASSED] = total - sum(counts.values())
            runs.append(TestRun(tally(self.name, (), counts)))
        return runs


class Gradle(_BuildTool):
    name = "gradle"
    programs = ("gradle", "gradlew")
    manifests = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
    report_folders = ("build/test-results",)
    output_signs = ()
    idle_pattern = r"> Task \S*:test (?:UP-TO-DATE|NO-SOURCE|SKIPPED)"

    def naming_flags(self, command: str, arguments: Sequence[str], itemise: bool) -> FlagChange:
        flags = f"--init-script {shlex.quote(str(SOURCES / 'rerun.gradle'))}"
        goes_on = itemise and "--continue" not in arguments
        return FlagChange(first=f"{flags} --continue" if goes_on else flags)
