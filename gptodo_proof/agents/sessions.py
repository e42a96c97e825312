"""What the agent hooks remember of one conversation in one checkout."""

import contextlib
import json
import shutil
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from gptodo_proof.store import layout
from gptodo_proof.store.watch import WATCH_FILE, session_name
from gptodo_proof.system import posix
from gptodo_proof.system.files import write_atomic

_KEPT_SECONDS = 60 * 86400


@dataclass(frozen=True)
class SessionStart:
    """The project as the conversation found it."""

    root: str
    began: float
    policy: str = ""  # the text of .proof.toml
    commit: str | None = None
    last_move: str = ""  # the newest line of HEAD's reflog
    uncommitted: dict[str, str] = field(default_factory=dict)  # the text of such task files


@dataclass
class Round:
    """One agent's stops since the person's last prompt."""

    prompt: str = ""
    blocks: int = 0
    sent_to_verifier: bool = False
    refuted: list[Any] = field(default_factory=list)  # claimed evidence that failed, as JSON
    claim: str = ""  # the words that it was claimed in
    task: str = ""  # the path of the task that they were about


@dataclass
class SessionState:
    rounds: dict[str, dict[str, Any]] = field(default_factory=dict)  # a Round for each agent
    proven: list[str] = field(default_factory=list)  # closed tasks whose proof has passed
    announced: list[str] = field(default_factory=list)  # things that are said once
    answered: dict[str, list[str]] = field(default_factory=dict)  # each agent's last stop and hook


# Running conversations have their files under these names.
_FILE_NAMES = {SessionStart: "baseline", SessionState: "memory"}
_Stored = TypeVar("_Stored", SessionStart, SessionState)


@dataclass(frozen=True)
class Session:
    folder: Path

    @classmethod
    def of(cls, session: str, git_dir: Path | None) -> "Session":
        home = git_dir / "gptodo-proof" if git_dir else layout.proof_home()
        return cls(home / "sessions" / session_name(session))

    def locked(self) -> contextlib.AbstractContextManager[object]:
        return posix.locked(self.folder / "lock")

    def load(self, kind: type[_Stored]) -> _Stored | None:
        try:
            return kind(**json.loads(self._file(kind).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def save(self, state: SessionStart | SessionState) -> None:
        write_atomic(self._file(type(state)), json.dumps(asdict(state)))

    def save_watch(self, text: str) -> None:
        write_atomic(self.folder / WATCH_FILE, text)

    def save_report(self, agent: str, text: str) -> Path:
        file = self.folder / (session_name(agent) if agent else "") / layout.CLAIM_REPORT
        write_atomic(file, text)
        return file

    def remove_old_neighbours(self) -> None:
        for other in self.folder.parent.iterdir():
            with contextlib.suppress(OSError):
                if other != self.folder and time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                    shutil.rmtree(other)

    def _file(self, kind: type) -> Path:
        return self.folder / f"{_FILE_NAMES[kind]}-1.json"
