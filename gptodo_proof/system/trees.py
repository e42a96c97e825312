"""The states of a project that the gate can judge: a commit, the index, the work tree."""

import os
import shutil
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from gptodo_proof.model.errors import GateError
from gptodo_proof.system import posix
from gptodo_proof.system.git import Repo
from gptodo_proof.system.listing import LINK, Listing, WorkListing, list_work_tree, parse_tree

LARGEST_DOCUMENT = 4 << 20  # reads stop just past this, so that the parsers can refuse


class Tree(ABC):
    repo: Repo
    tip: str | None  # the commit whose history leads here
    read_only = False  # leave no cache behind

    @abstractmethod
    def listing(self, skip: Iterable[str] = ()) -> Listing:
        """Every file that git would carry. Globs in `skip` may be left out, to save time."""

    @abstractmethod
    def find(self, folders: Iterable[str], suffixes: tuple[str, ...]) -> dict[str, str]:
        """Matching paths, each with a stamp that changes with its content ("" if unsure)."""

    @abstractmethod
    def read_all(self, paths: Iterable[str]) -> dict[str, bytes]:
        """The content of those of `paths` that exist."""

    def read(self, path: str) -> bytes | None:
        return self.read_all([path]).get(path)


class GitTree(Tree):
    """A tree in git's object store. Without an `oid` it is the empty tree."""

    def __init__(self, repo: Repo, oid: str | None, tip: str | None) -> None:
        self.repo, self.oid, self.tip = repo, oid, tip

    @classmethod
    def of_commit(cls, repo: Repo, commit: str | None) -> "GitTree":
        return cls(repo, commit, commit)

    @classmethod
    def of_index(cls, repo: Repo) -> "GitTree":
        """What a commit would hold now. Follows GIT_INDEX_FILE, and leaves the index alone."""
        index = repo.root / repo.ask("rev-parse", "--git-path", "index")
        with tempfile.TemporaryDirectory(prefix="gptodo-proof-") as scratch:
            copy = Path(scratch, "index")
            if index.exists():
                shutil.copy2(index, copy)
            oid = repo.run("write-tree", env={"GIT_INDEX_FILE": str(copy)})
        return cls(repo, oid.decode().strip(), repo.head)

    @cached_property
    def _entries(self) -> Listing:
        return parse_tree(self.repo.run("ls-tree", "-r", "-z", self.oid)) if self.oid else {}

    def listing(self, skip: Iterable[str] = ()) -> Listing:
        return self._entries

    def find(self, folders: Iterable[str], suffixes: tuple[str, ...]) -> dict[str, str]:
        prefixes = tuple("" if folder == "." else f"{folder}/" for folder in folders)
        return {
            path: self._entries.get(self._followed(path), entry).oid
            for path, entry in self._entries.items()
            if path.startswith(prefixes) and path.lower().endswith(suffixes)
        }

    def read_all(self, paths: Iterable[str]) -> dict[str, bytes]:
        wanted = list(paths) if self.oid else []
        if len(wanted) == 1 and "\n" not in wanted[0] and "_entries" not in self.__dict__:
            # One file is cheaper to look up than the tree is to list, unless it may be a link.
            (content,) = self.repo.blobs([f"{self.oid}:{wanted[0]}"])
            if content is None or b"\n" in content:
                return {} if content is None else {wanted[0]: content}
        entries = {path: self._entries.get(self._followed(path)) for path in wanted}
        names = {path: entry.oid for path, entry in entries.items() if entry}
        contents = zip(names, self.repo.blobs(names.values()), strict=True)
        return {path: content for path, content in contents if content is not None}

    def _followed(self, path: str) -> str:
        """The target of a link, as the disk would give it."""
        entry = self._entries.get(path)
        if entry is None or entry.mode != LINK:
            return path
        target = os.fsdecode(self.repo.blobs([entry.oid])[0] or b"")
        return os.path.normpath(Path(path).parent / target)


class WorkTree(Tree):
    """The files on disk. `find` and `read` see ignored files too."""

    def __init__(self, repo: Repo) -> None:
        self.repo, self.tip = repo, repo.head

    def listing(self, skip: Iterable[str] = ()) -> WorkListing:
        return list_work_tree(self.repo, skip)

    def find(self, folders: Iterable[str], suffixes: tuple[str, ...]) -> dict[str, str]:
        now, found, pending = time.time_ns(), {}, list(folders)
        for folder in pending:
            prefix = "" if folder == "." else f"{folder}/"
            for child in posix.children(self.repo.root / folder):
                name = child.name
                if name.lower().endswith(suffixes) and child.is_file():
                    # Within one tick of the file system's clock, a file could change again unseen.
                    changed = child.stat().st_ctime_ns
                    tick = 50_000_000 if changed % 1_000_000_000 else 2_000_000_000
                    found[prefix + name] = str(changed) if now - changed > tick else ""
                elif child.is_dir(follow_symlinks=False) and name not in (".git", "node_modules"):
                    pending.append(prefix + name)
        return found

    def read_all(self, paths: Iterable[str]) -> dict[str, bytes]:
        contents = {}
        for path in paths:
            try:
                with (self.repo.root / path).open("rb") as file:
                    size = os.fstat(file.fileno()).st_size
                    contents[path] = file.read(min(size, LARGEST_DOCUMENT) + 1)
            except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
                continue
            except OSError as error:
                raise GateError(f"cannot read {path}: {error.strerror}") from error
        return contents
