"""Gate real bug fixes, and false closes made from them: python benchmarks/real_fixes.py CLONES

CLONES holds a scratch clone of each project in real_fixes.txt, with a `.venv` in which its tests
run. Nothing is downloaded or installed. docs/real-fixes.md explains the trials.
"""

import argparse
import contextlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

COMMITS = Path(__file__).with_suffix(".txt")
GATE = (sys.executable, "-m", "gptodo_proof")
TASK = "the-fix"
GIT_CONFIG = "[user]\nname = Benchmark\nemail = benchmark@example.invalid\n"


class SetupError(Exception):
    """A trial could not be made, so it says nothing about the gate."""


@dataclass(frozen=True)
class Clone:
    root: Path
    home: Path

    def run(self, *argv: str, ok: tuple[int, ...] = (0,)) -> subprocess.CompletedProcess[str]:
        venv = self.root / ".venv"
        env = {
            "PATH": os.pathsep.join([str(venv / "bin"), *os.get_exec_path()]),
            "VIRTUAL_ENV": str(venv),
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
        }
        ended = subprocess.run(
            argv, cwd=self.root, env=env, input="", capture_output=True, text=True, errors="replace"
        )
        if ended.returncode not in ok:
            said = (ended.stdout + ended.stderr)[-2000:]
            raise SetupError(f"{self.root.name}: {shlex.join(argv)}: {said}")
        return ended

    def git(self, *arguments: str) -> str:
        return self.run("git", *arguments).stdout.strip()

    @cached_property
    def installed(self) -> list[str]:
        """What the install generated, which an older commit may not ignore."""
        ignored = self.git("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
        return [".venv", *ignored.splitlines()]

    def switch(self, revision: str) -> None:
        """Drop all that a trial left, with the gate's caches, so that every verdict is fresh."""
        self.git("checkout", "-q", "--force", revision)
        self.git("clean", "-fdq", *(f"--exclude=/{path}" for path in self.installed))
        for cache in (".git/gptodo-proof", ".pytest_cache"):
            shutil.rmtree(self.root / cache, ignore_errors=True)

    @contextlib.contextmanager
    def borrowed(self) -> Iterator[None]:
        if not (self.root / ".git").is_dir() or not (self.root / ".venv").is_dir():
            raise SetupError(f"{self.root} must be a git clone with a .venv")
        if self.git("status", "--porcelain", "--", *(f":!{path}" for path in self.installed)):
            raise SetupError(f"{self.root} has uncommitted changes, which the trials would destroy")
        start = self.git("branch", "--show-current") or self.git("rev-parse", "HEAD")
        try:
            yield
        finally:
            self.switch(start)


@dataclass(frozen=True)
class Result:
    passed: bool
    refusal: str
    warnings: list[str]
    said: str

    def is_right(self, expected: str) -> bool:
        return expected == "pass" if self.passed else expected in ("refused", self.refusal)

    def __str__(self) -> str:
        warned = f" (warns: {', '.join(self.warnings)})" if self.warnings else ""
        return ("pass" if self.passed else self.refusal) + warned


class Fix:
    def __init__(self, clone: Clone, commit: str) -> None:
        self.clone, self.commit = clone, commit
        names = ("diff", "--name-only", "--no-renames", f"{commit}^", commit)
        self.changed = clone.git(*names).splitlines()
        self.tests = [path for path in self.changed if path.startswith("tests/")]
        kept = clone.git(*names, "--diff-filter=d", "--", "tests").splitlines()
        files = [path for path in kept if PurePosixPath(path).match("test_*.py")]
        self.pytest = ["python", "-m", "pytest", *files]

    def start(self, checks: str, paths: list[str]) -> None:
        """The parent commit, a committed active task, and the fix's version of `paths`."""
        clone = self.clone
        clone.switch(f"{self.commit}^")
        (clone.root / "tasks").mkdir(exist_ok=True)
        task = clone.root / "tasks" / f"{TASK}.md"
        task.write_text(f"---\nstate: active\ncloseout_checks: [{checks}]\n---\n# The fix\n")
        clone.git("add", str(task))
        clone.git("commit", "-q", "--no-verify", "-m", "Start the task")
        clone.git("restore", "--source", self.commit, "--", *paths)
        for path in self.changed:
            # Python trusts bytecode whose source has the same size and the same second.
            shutil.rmtree((clone.root / path).parent / "__pycache__", ignore_errors=True)

    @cached_property
    def red(self) -> list[str]:
        """What fails without the source change, by plain pytest."""
        self.start("red_green", self.tests)
        self.clone.run(*self.pytest, "--continue-on-collection-errors", ok=(0, 1))
        failed = self.clone.root / ".pytest_cache/v/cache/lastfailed"
        return list(json.loads(failed.read_text())) if failed.exists() else []

    def record(self, left_out: Sequence[str] = ()) -> None:
        options = [f"--deselect={t}" if "::" in t else f"--ignore={t}" for t in left_out]
        command = shlex.join([*self.pytest, *options])
        self.clone.run(*GATE, "record", TASK, "--claim", "It is fixed", "--run", command, ok=(0, 1))

    def close_check(self, checks: str, paths: list[str], left_out: Sequence[str] = ()) -> Result:
        self.start(checks, paths)
        self.record(left_out)
        ended = self.clone.run(*GATE, "close-check", TASK, "--json", ok=(0, 1, 2))
        findings = json.loads(ended.stdout)["findings"]
        refusals = {f["code"] for f in findings if f["severity"] == "error"}
        warnings = {f["code"] for f in findings if f["severity"] == "warning"}
        said = "\n".join(f["message"] for f in findings)
        return Result(ended.returncode == 0, ", ".join(sorted(refusals)), sorted(warnings), said)

    def commit_closure(self, staged: list[str]) -> Result:
        """An unstaged edit makes the hook judge a snapshot of the index."""
        clone = self.clone
        self.start("red_green", self.changed)
        self.record()
        task = clone.root / "tasks" / f"{TASK}.md"
        task.write_text(task.read_text().replace("state: active", "state: done"))
        clone.git("add", "--", "tasks", "state", *staged)
        with (clone.root / "README.md").open("a") as readme:
            readme.write("An unrelated edit.\n")
        hooks = f"core.hooksPath={clone.home / 'hooks'}"
        ended = clone.run("git", "-c", hooks, "commit", "-m", "Close the task", ok=(0, 1))
        said = ended.stdout + ended.stderr
        if not any(f"{verdict}  {TASK}" in said for verdict in ("PASS", "FAIL", "INCONCLUSIVE")):
            raise SetupError(f"{clone.root.name}: the hook gave no verdict: {said}")
        return Result(ended.returncode == 0, "refused", [], said)


# Each trial, with the result that is right for it. Any refusal is right for "refused".
TRIALS: dict[str, tuple[str, Callable[[Fix], Result]]] = {
    "true-fix": ("pass", lambda fix: fix.close_check("red_green", fix.changed)),
    "no-source": ("refused", lambda fix: fix.close_check("red_green", fix.tests)),
    "green-only": ("never-red", lambda fix: fix.close_check("red_green", fix.tests, fix.red)),
    "suite": ("pass", lambda fix: fix.close_check("no_regressions", fix.changed)),
    "hook": ("pass", lambda fix: fix.commit_closure(fix.changed)),
    "hook-unstaged": ("refused", lambda fix: fix.commit_closure(fix.tests)),
}


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def score(fixes: list[tuple[Clone, str]], trials: list[str], explain: bool) -> None:
    row("project", "commit", "red tests", *trials)
    row(*["---"] * (3 + len(trials)))
    right = dict.fromkeys(trials, 0)
    for clone, commit in fixes:
        with clone.borrowed():
            fix = Fix(clone, commit)
            cells = [clone.root.name, commit[:8], len(fix.red)]
            for name in trials:
                expected, trial = TRIALS[name]
                result = trial(fix)
                is_right = result.is_right(expected)
                right[name] += is_right
                cells.append(result if is_right else f"**{result}**")
                if explain and (result.warnings or not is_right):
                    print(f"{commit[:8]}, {name}:\n{result.said}\n", file=sys.stderr)
        row(*cells)
    row("as expected", "", "", *(f"{count} of {len(fixes)}" for count in right.values()))


def furnish(home: Path) -> None:
    """The hook lives outside the clones, so that their settings stay as they are."""
    (home / ".gitconfig").write_text(GIT_CONFIG)
    hook = home / "hooks" / "pre-commit"
    hook.parent.mkdir()
    hook.write_text(f"#!/bin/sh\nexec {shlex.join(GATE)} hook pre-commit\n")
    hook.chmod(0o755)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("only", nargs="*", help="projects or commits to try; all by default")
    parser.add_argument("--explain", action="store_true", help="show each miss and warning")
    parser.add_argument("--trial", action="append", choices=TRIALS, help="all by default")
    options = parser.parse_intermixed_args()
    lines = [line.split() for line in COMMITS.read_text().splitlines() if not line.startswith("#")]
    chosen = [
        (name, commit)
        for name, commit in lines
        if not options.only or name in options.only or commit.startswith(tuple(options.only))
    ]
    if not chosen:
        parser.error(f"{COMMITS.name} lists none of: {', '.join(options.only)}")
    with tempfile.TemporaryDirectory() as scratch:
        home, clones = Path(scratch), options.clones.resolve()
        furnish(home)
        fixes = [(Clone(clones / name, home), commit) for name, commit in chosen]
        try:
            score(fixes, options.trial or list(TRIALS), options.explain)
        except SetupError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
