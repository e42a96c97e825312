"""What JavaScript's runners and tools share: package.json, `.only`, and our probe in Node."""

import contextlib
import json
import re
from pathlib import Path
from typing import NamedTuple

from gptodo_proof.model.suite import Case, Status, SuiteRun
from gptodo_proof.runners import jest_json
from gptodo_proof.runners.base import QUOTED_NAME, AbsenceSigns, Clue, Runner, command_in
from gptodo_proof.runners.output import RunFolder, TestRun, tally
from gptodo_proof.runners.probing import Probe, Variable
from gptodo_proof.runners.project_files import has, nearest, read_table, read_text

SUFFIXES = (".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx")
MANAGERS = ("npm", "pnpm", "yarn", "bun")

_LOCK_FILES = {
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "package-lock.json": "npm",
}
_ONLY_PRINTS = r"""(?:(?:echo\b(?:"[^"]*"|'[^']*'|[^&|;])*+|exit \d+|true|:)[ &;]*)*+"""
_FOCUS = r"(?m)^[ \t]*+(?:it|test|describe|context|suite)(?:\.concurrent)?\.only\b"


def manager(folder: Path) -> str:
    declared = str(read_table(folder / "package.json").get("packageManager")).partition("@")[0]
    if declared in MANAGERS:
        return declared
    lock_file = Path(nearest(folder, *_LOCK_FILES)).name
    return _LOCK_FILES.get(lock_file, "npm")


def scripts(folder: Path) -> dict[str, str]:
    """Those that do something: npm's "no test specified" does not."""
    return {
        name: body
        for name, body in read_table(folder / "package.json", "scripts").items()
        if isinstance(body, str) and not re.fullmatch(_ONLY_PRINTS, body.strip())
    }


def installed(folder: Path, tool: str) -> str:
    """The command that runs the project's own `tool`. Not npx, which downloads what is missing."""
    if nearest(folder, ".pnp.cjs"):
        return f"yarn run {tool}"
    return nearest(folder, f"node_modules/.bin/{tool}") or tool


def mentions(folder: Path, word: str) -> bool:
    """Whether the word is in the test script, or names a development dependency."""
    in_script = word in scripts(folder).get("test", "").split()
    return in_script or word in read_table(folder / "package.json", "devDependencies")


def _test_scripts(text: str) -> object:
    declared = json.loads(text).get("scripts", {})
    return {name: body for name, body in declared.items() if "test" in name}


class JavaScriptRunner(Runner):
    suffixes = SUFFIXES
    shared_config = {"package.json": _test_scripts}
    test_paths = (
        *("*.test.*", "*.spec.*", "*.snap"),
        *("__tests__/", "__mocks__/", "__fixtures__/", "__snapshots__/"),
    )
    test_file_pattern = r"[\w.-]+\.(?:test|spec)\.[cm]?[jt]s"
    absence_signs = AbsenceSigns(
        never_ran=("Missing script", r"error TS\d+", r"'undefined'\s+(?:[!=]==?|\+)\s+'function'"),
        not_importable=(
            rf"(?:Cannot find module|does not provide an export named|Named export) {QUOTED_NAME}",
        ),
        not_there=(r"(\w{1,100})\)? is not (?:a function|a constructor|defined)",),
    )

    def detect(self, folder: Path, clue: Clue) -> str:
        if clue is Clue.DEPENDENCY and has(folder, "package.json"):
            return self.command_without_script(folder)
        return ""

    def command_without_script(self, folder: Path) -> str:
        """The command for a package that uses this runner and has no usable test script."""
        return installed(folder, self.name) if mentions(folder, self.name) else ""

    def focused_files(self, suite: SuiteRun, root: Path) -> set[str]:
        suspects = {case.file for case in suite.cases if case.file and self.may_show_focus(case)}
        return {file for file in suspects if re.search(_FOCUS, read_text(root / file))}

    def may_show_focus(self, case: Case) -> bool:
        """Whether the file of this test is worth searching for `.only`."""
        return case.status is Status.SKIPPED


class _ProbeNote(NamedTuple):
    """What probes/node_probe.cjs wrote about one run."""

    arguments: list[str]
    cwd: Path
    exit_code: int | None
    report: Path  # may not exist


class NodeRunner(JavaScriptRunner):
    """One that runs in Node, where probes/node_probe.cjs is loaded into it."""

    def prepare(self, probe: Probe, may_start: bool) -> list[Variable]:
        script = probe.install("node_probe.cjs", "probe.cjs")
        quoted = json.dumps(str(script), ensure_ascii=False)
        return [Variable("NODE_OPTIONS", f"--require {quoted}", " ", insist=True)]

    def read_probe(self, probe: Probe) -> list[TestRun]:
        runs = []
        for note in self._notes(probe):
            run = self._reported(note, probe.root)
            if run is None:
                return []  # only the output tells of all the runs
            runs.append(run)
        return runs

    def last_exit_code(self, probe: Probe) -> int | None:
        notes = self._notes(probe)
        if not notes or self._only_listed(notes[-1]):
            return None
        return notes[-1].exit_code

    def _notes(self, probe: Probe) -> list[_ProbeNote]:
        notes = []
        for file in sorted(probe.folder.glob("node-*.run")):
            with contextlib.suppress(OSError, ValueError):  # killed while it wrote
                run = json.loads(file.read_bytes())
                if run["runner"] == self.name:
                    report = file.with_suffix(".report")
                    notes.append(
                        _ProbeNote(run["arguments"], Path(run["cwd"]), run["exit"], report)
                    )
        return notes

    def _only_listed(self, note: _ProbeNote) -> bool:
        command = command_in([self.name, *note.arguments], self.commands)
        return self.commands[command].only_lists(note.arguments)

    def _reported(self, note: _ProbeNote, root: Path) -> TestRun | None:
        if self._only_listed(note):
            return TestRun(tally(self.name, ()), listed=True)
        try:
            report = note.report.read_bytes()
        except OSError:
            return None
        return jest_json.read(self.name, report, RunFolder(root, note.cwd))
