"""Which commands a claim is held to: those the agent ran, else the project's own."""

# The os.path tests answer False where pathlib raises, as on a name that is too long.
# ruff: noqa: PTH110, PTH111, PTH112, PTH113
import dataclasses
import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from gptodo_proof.agents.allowed import AllowedCommands
from gptodo_proof.agents.clients.base import Command
from gptodo_proof.agents.transcript import Activity
from gptodo_proof.gate.free_claims import claimed_evidence
from gptodo_proof.model.claim import Claim
from gptodo_proof.model.evidence import PROJECT_KINDS, Evidence, Kind
from gptodo_proof.runners.detection import is_project, project_command
from gptodo_proof.shell.recognition import checks_in, runs_whole_suite
from gptodo_proof.shell.selection import SOURCE_SUFFIX
from gptodo_proof.strategies.static_rules import static_refusal

_SOURCE_FILE = re.compile(rf"(?<=\s)([\w./-]+{SOURCE_SUFFIX})(?=::|\s|$)")
# Starts with /, ~/ or ../
_OUTWARD_PATH = re.compile(r"(?<![\w/:.])(?:~|\.\.)?/[\w.@+-]+(?:/[\w.@+-]+)*")
_TESTS_ON_ANOTHER_MACHINE = re.compile(
    r"(?:^|[;&|]\s*)(?:ssh|(?:kubectl|docker|docker-compose|podman)(?: \S+){0,5} (?:run|exec))"
    r" [^;|\n]*\b(?:pytest|jest|vitest|rspec|test)\b"
)
_NEEDS_NO_QUOTES = re.compile(r"[\w./@+-]+")
_UP_TO_PYTEST = re.compile(r"(?:.*[\s/])?pytest(?=\s)")


class EvidenceFinder:
    """Finds the evidence for an agent's words in what it did. Nothing is run here."""

    def __init__(self, allowed: AllowedCommands, activity: Activity, cwd: Path) -> None:
        self._allowed = allowed
        self._activity = activity
        self._cwd = cwd
        self._root = allowed.root
        self._policy = allowed.policy

    def claimed(self, claim: Claim) -> list[Evidence]:
        """The evidence for what the message asserts about this checkout."""
        about_everything = {said.evidence for said in claim.assertions if said.everything}
        found: list[Evidence] = []
        for item, sentence in claimed_evidence(claim, self._policy).items():
            if not self._is_about_elsewhere(item, sentence):
                found += self._evidence_for(item, everything=item in about_everything)
        return list(dict.fromkeys(found))

    def unclaimed(self, claimed: list[Evidence]) -> list[Evidence]:
        """What the agent ran last, of the kinds that its message does not speak of."""
        kinds = {item.kind for item in claimed}
        return [check for check in self._all_last_ran() if check.kind not in kinds]

    def last_tests(self) -> list[Evidence]:
        return self._last_ran.get(Kind.TESTS, [])

    # What the agent ran

    @cached_property
    def _last_ran(self) -> dict[Kind, list[Evidence]]:
        """For each kind, the checks in the agent's last command that had one.

        An empty list means that they ran outside this checkout.
        """
        last: dict[Kind, list[Evidence]] = {}
        for ran in self._activity.commands:
            for kind, checks in self._checks_by_kind(ran).items():
                if kind in last:
                    continue
                replayable = list(filter(self._can_replay, checks))
                ran_elsewhere = not checks
                if replayable or ran_elsewhere:
                    last[kind] = replayable
        return last

    def _all_last_ran(self) -> list[Evidence]:
        return [check for checks in self._last_ran.values() for check in checks]

    def _checks_by_kind(self, ran: Command) -> dict[Kind, list[Evidence]]:
        """Every kind of check in the command, with those of its checks that ran in the checkout."""
        by_kind: dict[Kind, list[Evidence]] = {}
        for check in self._checks_in(self._without_substitutions(ran.command)):
            here = by_kind.setdefault(check.kind, [])
            placed = self._placed(check, self._cwd / ran.cwd)
            if placed:
                here.append(placed)
        if not by_kind and _TESTS_ON_ANOTHER_MACHINE.search(ran.command[:2000]):
            return {Kind.TESTS: []}
        return by_kind

    def _without_substitutions(self, line: str) -> str:
        """A line with a substitution is never replayed, but these two have known values."""
        if _NEEDS_NO_QUOTES.fullmatch(str(self._root)):
            line = line.replace("$(git rev-parse --show-toplevel)", str(self._root))
        return line.replace("$(pwd)", "${PWD}")

    def _checks_in(self, line: str) -> list[Evidence]:
        commands = self._policy.commands.items()
        configured = [Evidence(kind, own) for kind, own in commands if own == line.strip()]
        return configured or checks_in(line)

    def _placed(self, check: Evidence, folder: Path) -> Evidence | None:
        """The check as run from `folder`, with paths made relative. None if that is outside."""
        if "\0" in f"{folder}{check.cwd}":
            return None
        place = (folder / os.path.expanduser(check.cwd)).resolve()
        if not place.is_relative_to(self._root):
            return None
        absolute_root = rf"(?<![\w./~-]){re.escape(str(self._root))}(?=/|\s|$)"
        command = re.sub(absolute_root, os.path.relpath(self._root, place), check.command)
        return dataclasses.replace(check, command=command, cwd=self._relative(place))

    def _can_replay(self, check: Evidence) -> bool:
        """False also for a scratch test that is gone, or was never in the project."""
        folder = self._root / check.cwd
        files = [(folder / name).resolve() for name in _SOURCE_FILE.findall(check.command)]
        return (
            os.path.isdir(folder)
            and all(file.is_relative_to(self._root) and os.path.exists(file) for file in files)
            and static_refusal(check, self._policy) is None
            and self._allowed.allows(check)
        )

    # What the agent said

    def _is_about_elsewhere(self, item: Evidence, sentence: str) -> bool:
        if item.kind not in PROJECT_KINDS:
            return False
        if item.kind in self._last_ran:
            return not self._last_ran[item.kind]
        places = self._projects_named_in(sentence) or self._edits_in_checkouts()
        return bool(places) and not any(place.is_relative_to(self._root) for place in places)

    def _projects_named_in(self, sentence: str) -> list[Path]:
        paths = (os.path.expanduser(path.rstrip(".")) for path in _OUTWARD_PATH.findall(sentence))
        return [(self._cwd / path).resolve() for path in paths if is_project(self._cwd / path)]

    def _edits_in_checkouts(self) -> list[Path]:
        """An edit outside every checkout is a plan or a note, and no sign of work elsewhere."""
        return list(filter(_is_in_a_checkout, self._activity.edited))

    def _evidence_for(self, item: Evidence, *, everything: bool) -> list[Evidence]:
        if item.kind is Kind.FILECHECK:
            return self._file_check(item)
        quoted = list(self._quoted_checks(item.command))
        if quoted:
            return quoted
        if item.kind in PROJECT_KINDS:
            return self._checks_of_kind(item.kind, everything=everything)
        return [item]

    def _file_check(self, item: Evidence) -> list[Evidence]:
        """The check with the file's path from the root. Nothing for a file outside it."""
        existing = self._files_called(item.path)
        inside = [file for file in existing if file.is_relative_to(self._root)]
        if len(inside) == 1:
            return [dataclasses.replace(item, path=self._relative(inside[0]))]
        is_outside = not inside and (existing or item.path.startswith(("/", "~", "..")))
        return [] if is_outside else [item]

    def _files_called(self, name: str) -> set[Path]:
        edited = [file for file in self._activity.edited if str(file).endswith(f"/{name}")]
        places = [*edited, self._root / name, self._cwd / name]
        return {file.resolve() for file in places if os.path.isfile(file)}

    def _quoted_checks(self, command: str) -> Iterator[Evidence]:
        """The checks in a command that the message quotes, as the agent ran them if it did."""
        for quoted in self._checks_in(command):
            for candidate in self._ways_to_run(quoted):
                if candidate and self._can_replay(candidate):
                    yield candidate
                    break

    def _ways_to_run(self, quoted: Evidence) -> Iterator[Evidence | None]:
        for ran in self._all_last_ran():
            if _is_quoted_as(ran.command, quoted.command):
                yield ran
        for folder in (self._project_around(self._cwd, quoted.kind), self._cwd, self._root):
            yield self._placed(quoted, folder)

    def _checks_of_kind(self, kind: Kind, *, everything: bool) -> list[Evidence]:
        ran = self._last_ran.get(kind)
        if ran is None or (everything and kind in self._policy.commands):
            return [Evidence(kind, cwd=self._relative(self._project_around(self._cwd, kind)))]
        if everything:
            return list(map(self._whole_suite, ran))
        return ran

    def _whole_suite(self, check: Evidence) -> Evidence:
        """The whole suite of the project that `check` ran in."""
        project = self._relative(self._project_around(self._root / check.cwd, check.kind))
        own_command = Evidence(check.kind, cwd=project)
        if project != check.cwd:
            return own_command
        if runs_whole_suite(check.command):
            return check
        # Keep the agent's launcher: it knows which environment holds the dependencies.
        launcher = _UP_TO_PYTEST.match(check.command)
        if launcher is None:
            return own_command
        without_arguments = Evidence(check.kind, launcher[0], cwd=project)
        return without_arguments if self._can_replay(without_arguments) else own_command

    def _project_around(self, start: Path, kind: Kind) -> Path:
        """The nearest project that has a command of this kind. A configured one is the root's."""
        if kind in self._policy.commands:
            return self._root
        for folder in (start, *start.parents):
            if self._root not in folder.parents:
                break
            if is_project(folder) and project_command(kind, folder, self._policy):
                return folder
        return self._root

    def _relative(self, path: Path) -> str:
        return "" if path == self._root else path.relative_to(self._root).as_posix()


def _is_in_a_checkout(file: Path) -> bool:
    return any((folder / ".git").exists() for folder in file.parents)


def _is_quoted_as(command: str, quote: str) -> bool:
    """True if `quote` is the command, perhaps without its launcher and flags such as -q."""
    quoted = quote.split()
    words = [word for word in command.split() if word in quoted or not word.startswith("-")]
    # Joined with slashes, the folder of `.venv/bin/pytest` falls away as `uv run` does.
    return "/".join(["", *words]).endswith("/".join(["", *quoted]))
