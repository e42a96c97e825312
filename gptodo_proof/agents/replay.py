"""Which commands a claim is held to: those the agent ran, else the project's own."""

# The os.path tests answer False where pathlib raises, as on a name that is too long.
# ruff: noqa: PTH110, PTH111, PTH112, PTH113
import dataclasses
import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from gptodo_proof.agents.activity import Activity
from gptodo_proof.agents.allowed import AllowedCommands
from gptodo_proof.gate.free_claims import claimed_evidence
from gptodo_proof.model.claim import Claim
from gptodo_proof.model.evidence import PROJECT_KINDS, Evidence, Kind
from gptodo_proof.runners.detection import project_command
from gptodo_proof.shell.recognition import checks_in, runs_whole_suite
from gptodo_proof.strategies.static_rules import static_refusal

_PROJECT_FILES = (
    ".git pyproject.toml setup.py setup.cfg pytest.ini tox.ini manage.py package.json go.mod"
    " Cargo.toml pom.xml mix.exs build.gradle build.gradle.kts composer.json"
)
_SOURCE_FILE = re.compile(r"(?<=\s)([\w./-]+\.(?:py|[cm]?[jt]sx?|rb|go|php))(?=::|\s|$)")
_FAR_PATH = re.compile(r"(?<![\w/:.])(?:~|\.\.)?/[\w.@+-]+(?:/[\w.@+-]+)*")
_ON_ANOTHER_MACHINE = re.compile(
    r"(?:^|[;&|]\s*)(?:ssh|(?:kubectl|docker|docker-compose|podman)(?: \S+){0,5} (?:run|exec))"
    r" [^;|\n]*\b(?:pytest|jest|vitest|rspec|test)\b"
)
_PLAIN_PATH = re.compile(r"[\w./@+-]+")
_UP_TO_PYTEST = re.compile(r"(?:.*[\s/])?pytest(?=\s)")


@dataclasses.dataclass(frozen=True)
class Replay:
    allowed_commands: AllowedCommands
    activity: Activity
    cwd: Path

    @property
    def root(self) -> Path:
        return self.allowed_commands.root

    @cached_property
    def last_ran(self) -> dict[Kind, list[Evidence]]:
        """Of each kind, the checks of the last line that held one. Empty if they ran elsewhere."""
        last: dict[Kind, list[Evidence]] = {}
        for ran in self.activity.commands:
            folder = self.cwd / ran.cwd
            checks = self._checks(self._spelt_out(ran.command))
            line = [(check.kind, self._placed(check, folder)) for check in checks]
            if not line and _ON_ANOTHER_MACHINE.search(ran.command[:2000]):
                last.setdefault(Kind.TESTS, [])
            for kind in dict.fromkeys(kind for kind, _ in line if kind not in last):
                here = [check for other, check in line if other is kind and check]
                if not here or (here := list(filter(self._can_replay, here))):
                    last[kind] = here
        return last

    def unclaimed(self, claimed: list[Evidence]) -> list[Evidence]:
        """What the agent ran last, of the kinds that its message does not speak of."""
        kinds = {item.kind for item in claimed}
        return [c for kind, checks in self.last_ran.items() if kind not in kinds for c in checks]

    def claimed(self, claim: Claim) -> list[Evidence]:
        whole_suite = {a.evidence for a in claim.assertions if a.everything}
        found = (
            evidence
            for item, sentence in claimed_evidence(claim, self.allowed_commands.policy).items()
            if not self._is_about_elsewhere(item, sentence)
            for evidence in self._held_to(item, everything=item in whole_suite)
        )
        return list(dict.fromkeys(found))

    def _held_to(self, item: Evidence, *, everything: bool) -> Iterator[Evidence]:
        if item.kind is Kind.FILECHECK:
            yield from self._file(item)
            return
        named = list(self._named(item.command))
        yield from named
        if item.kind not in PROJECT_KINDS:
            yield from () if named else (item,)
        elif not named:
            yield from self._of_kind(item.kind, everything=everything)

    def _named(self, command: str) -> Iterator[Evidence]:
        """The checks in a command that the message quotes, in the folder where they were run."""
        ran = [check for checks in self.last_ran.values() for check in checks]
        for check in self._checks(command):
            words = check.command.split()
            same = (c for c in ran if _holds(c.command, words))
            places = (self._placed(check, f) for f in (self._home(check.kind), self.cwd, self.root))
            usable = (c for c in (*same, *places) if c and self._can_replay(c))
            if found := next(usable, None):
                yield found

    def _of_kind(self, kind: Kind, *, everything: bool) -> Iterator[Evidence]:
        ran = self.last_ran.get(kind)
        if ran is None or (everything and kind in self.allowed_commands.policy.commands):
            yield Evidence(kind, cwd=self._relative(self._home(kind)))
        else:
            yield from map(self._widened, ran) if everything else ran

    def _widened(self, check: Evidence) -> Evidence:
        """The whole suite of the project that `check` ran in."""
        home = self._relative(self._home(check.kind, self.root / check.cwd))
        if home == check.cwd:
            if runs_whole_suite(check.command):
                return check
            # Keep the agent's launcher: it knows which environment holds the dependencies.
            launcher = _UP_TO_PYTEST.match(check.command)
            if launcher and self._can_replay(wide := Evidence(check.kind, launcher[0], cwd=home)):
                return wide
        return Evidence(check.kind, cwd=home)

    def _home(self, kind: Kind, folder: Path | None = None) -> Path:
        """The nearest project around `folder` that has a command of this kind."""
        policy, start = self.allowed_commands.policy, folder or self.cwd
        inner = (f for f in (start, *start.parents) if self.root in f.parents)
        projects = (f for f in inner if _is_project(f))
        with_command = (f for f in projects if project_command(kind, f, policy))
        return self.root if kind in policy.commands else next(with_command, self.root)

    def _spelt_out(self, line: str) -> str:
        """No substitution is ever replayed, but these two need no running to be known."""
        if _PLAIN_PATH.fullmatch(str(self.root)):
            line = line.replace("$(git rev-parse --show-toplevel)", str(self.root))
        return line.replace("$(pwd)", "${PWD}")

    def _checks(self, line: str) -> list[Evidence]:
        commands = self.allowed_commands.policy.commands.items()
        configured = [Evidence(kind, own) for kind, own in commands if own == line.strip()]
        return configured or checks_in(line)

    def _placed(self, check: Evidence, folder: Path) -> Evidence | None:
        """With its folder relative to the root and no path of this machine. None if outside."""
        if "\0" in f"{folder}{check.cwd}":
            return None
        place = (folder / os.path.expanduser(check.cwd)).resolve()
        if not place.is_relative_to(self.root):
            return None
        inward = rf"(?<![\w./~-]){re.escape(str(self.root))}(?=/|\s|$)"
        command = re.sub(inward, os.path.relpath(self.root, place), check.command)
        return dataclasses.replace(check, command=command, cwd=self._relative(place))

    def _can_replay(self, check: Evidence) -> bool:
        """A scratch test that is gone, or was never in the project, says nothing now."""
        folder = self.root / check.cwd
        files = [(folder / name).resolve() for name in _SOURCE_FILE.findall(check.command)]
        return (
            os.path.isdir(folder)
            and all(file.is_relative_to(self.root) and os.path.exists(file) for file in files)
            and static_refusal(check, self.allowed_commands.policy) is None
            and self.allowed_commands.allows(check)
        )

    def _file(self, item: Evidence) -> Iterator[Evidence]:
        edited = sorted(f for f in self.activity.edited if str(f).endswith(f"/{item.path}"))
        places = [*edited, self.root / item.path, self.cwd / item.path]
        existing = [file.resolve() for file in places if os.path.isfile(file)]
        inside = [file for file in existing if file.is_relative_to(self.root)]
        if len(set(inside)) == 1:
            yield dataclasses.replace(item, path=self._relative(inside[0]))
        elif inside or not (existing or item.path.startswith(("/", "~", ".."))):
            yield item

    def _is_about_elsewhere(self, item: Evidence, sentence: str) -> bool:
        if item.kind not in PROJECT_KINDS or self.last_ran.get(item.kind):
            return False
        named = [self.cwd / os.path.expanduser(p.rstrip(".")) for p in _FAR_PATH.findall(sentence)]
        folders = [folder.resolve() for folder in named if _is_project(folder)]
        # Plans, notes and scratch files are written outside a project too, but not in a checkout.
        edited = [f for f in self.activity.edited if any((p / ".git").exists() for p in f.parents)]
        places = folders or edited
        elsewhere = bool(places) and not any(place.is_relative_to(self.root) for place in places)
        return elsewhere or item.kind in self.last_ran

    def _relative(self, path: Path) -> str:
        return "" if path == self.root else path.relative_to(self.root).as_posix()


def _is_project(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in _PROJECT_FILES.split())


def _holds(command: str, quoted: list[str]) -> bool:
    """Whether `quoted` is the command, give or take a launcher and flags such as -q."""
    words = [word for word in command.split() if word in quoted or not word.startswith("-")]
    return f"/{' '.join(words)}".replace(" ", "/").endswith(f"/{'/'.join(quoted)}")
