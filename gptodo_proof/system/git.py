"""Git: its history through GitPython's command interface, and its plumbing directly.

Loading GitPython would be a fifth of a plain close-check, which needs only the plumbing. Its object
API is not used: that ignores GIT_INDEX_FILE and fails on newer index formats.
"""

import os
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gptodo_proof.model.errors import GateError
from gptodo_proof.system.environment import without_git_variables


class GitError(GateError):
    """A git command failed."""


_NO_GIT = "git is not installed, or not on PATH"
_OWN_READS = {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}


def _plumbing(
    folder: Path,
    arguments: tuple[str, ...],
    stdin: bytes,
    env: Mapping[str, str],
    ok: tuple[int, ...],
) -> bytes:
    try:
        ended = subprocess.run(
            ["git", *arguments], cwd=folder, env=env, input=stdin, capture_output=True, check=False
        )
    except FileNotFoundError as error:
        raise GateError(_NO_GIT if error.filename == "git" else f"{folder} is gone") from error
    if ended.returncode not in ok:
        raise GitError(f"git {arguments[0]}: {ended.stderr.decode(errors='replace').strip()}")
    return ended.stdout


def git_elsewhere(
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    ok: tuple[int, ...] = (0,),
) -> bytes:
    """Run git on a snapshot or a submodule. A hook's variables would aim it at the user's repo."""
    return _plumbing(folder, arguments, stdin, {**without_git_variables(), **(env or {})}, ok)


def split_nul(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def join_nul(paths: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))


@dataclass(frozen=True)
class Repo:
    root: Path
    git_dir: Path  # this worktree's own
    common_dir: Path  # shared by all worktrees

    @classmethod
    def containing(cls, folder: Path) -> "Repo | None":
        """The repository that holds `folder`, or None if there is none."""
        if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
            return None
        asked = ("--show-toplevel", "--absolute-git-dir", "--git-common-dir")
        answers = os.fsdecode(cls(folder, folder, folder).run("rev-parse", *asked)).split("\n")[:-1]
        return cls(*((folder / answer).resolve() for answer in answers))

    def run(
        self,
        *arguments: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        ok: tuple[int, ...] = (0,),
    ) -> bytes:
        """Plumbing, as bytes. Paths are literal, not patterns, unless `env` says otherwise."""
        return _plumbing(
            self.root, arguments, stdin, {**os.environ, **_OWN_READS, **(env or {})}, ok
        )

    def text(self, *arguments: str, ok: tuple[int, ...] = (0,)) -> str:
        """The answer to a question about history or refs."""
        import git

        status, answer, complaint = git.Git(self.root).execute(
            ["git", *arguments], with_extended_output=True, with_exceptions=False, env=_OWN_READS
        )
        if status not in ok:
            raise GitError(f"git {arguments[0]}: {complaint}")
        return str(answer)

    @property
    def local_state(self) -> Path:
        """Where caches and hook state live. Deleting it loses nothing."""
        return self.git_dir / "gptodo-proof"

    @cached_property
    def head(self) -> str | None:
        return self.commit("HEAD")

    def commit(self, revision: str) -> str | None:
        """The full id of the commit that `revision` names, if it names one."""
        name = f"{revision}^{{commit}}"
        found = self.run("rev-parse", "-q", "--verify", "--end-of-options", name, ok=(0, 1))
        return found.decode().strip() or None

    def merge_base(self, one: str, other: str) -> str | None:
        return self.text("merge-base", one, other, ok=(0, 1)) or None

    def is_ancestor(self, ancestor: str, commit: str) -> bool:
        return self.merge_base(ancestor, commit) == ancestor

    def config(self, key: str) -> str:
        return os.fsdecode(self.run("config", "--get", key, ok=(0, 1))).removesuffix("\n")

    def ignored(self, paths: Iterable[str]) -> list[str]:
        """Those of `paths` that git would not add. A tracked file is never among them."""
        patterns = {"GIT_LITERAL_PATHSPECS": "0"}  # check-ignore rejects the setting
        # It also gives up on a path beyond a link or in a submodule, which is then not ignored.
        found = self.run(
            "check-ignore", "-z", "--stdin", stdin=join_nul(paths), env=patterns, ok=(0, 1, 128)
        )
        return split_nul(found)

    def stage(self, paths: Iterable[str]) -> None:
        """Make the index match these files, also where they are ignored or deleted."""
        self.run(
            "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=join_nul(paths)
        )

    def blobs(self, names: Iterable[str]) -> list[bytes | None]:
        """The content of each object id or `REV:PATH`, in one call. None where there is none."""
        asked = list(names)
        if not asked:
            return []
        request = os.fsencode("".join(name.replace("\n", " ") + "\n" for name in asked))
        stream, position = self.run("cat-file", "--batch", stdin=request), 0
        contents: list[bytes | None] = []
        for _ in asked:
            start = stream.index(b"\n", position) + 1
            header = stream[position:start].split()
            if header[-1].isdigit():
                end = start + int(header[-1])
                contents.append(stream[start:end] if header[1] == b"blob" else None)
                position = end + 1
            else:
                contents.append(None)
                position = start
        return contents
