"""A project's content as paths and git object ids, read without writing to the repository."""

import functools
import hashlib
import os
import re
import stat
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from gptodo_proof.system.files import TEMPORARY_SUFFIX
from gptodo_proof.system.git import Repo, git_elsewhere, split_nul

FILE, EXECUTABLE, LINK, SUBMODULE = "100644", "100755", "120000", "160000"
_UNIGNORED = ("--others", "--exclude-standard")

# What tools leave behind. Untracked, these are not code even where nobody has ignored them.
_LEFTOVER = re.compile(
    r"(?:^|/)(?:__pycache__|node_modules|\.venv|\.tox|\.nox|\.hypothesis|htmlcov"
    r"|\.(?:pytest|mypy|ruff)_cache|[^/]+\.egg-info)(?:/|$)"
    rf"|(?:^|/)(?:\.coverage(?:\.[^/]+)?|\.DS_Store)$|(?:\.pyc|{re.escape(TEMPORARY_SUFFIX)})$"
)


class Entry(NamedTuple):
    mode: str
    oid: str


Listing = Mapping[str, Entry]


class WorkListing(dict[str, Entry]):
    """The work tree. The object store may lack the content of what is `unstaged`."""

    unstaged: frozenset[str]  # differs from the index: changed, deleted or untracked
    untracked: frozenset[str]


def digest(listing: Listing) -> str:
    rows = "".join(f"{mode} {oid} {path}\0" for path, (mode, oid) in sorted(listing.items()))
    return hashlib.sha256(os.fsencode(rows)).hexdigest()


def differences(one: Listing, other: Listing) -> list[str]:
    return sorted({path for path, _ in one.items() ^ other.items()})


def parse_tree(output: bytes) -> Listing:
    """What `git ls-tree -r -z` printed."""
    rows = (row.split("\t", 1) for row in split_nul(output))
    return {path: Entry(about[:6], about.rpartition(" ")[2]) for about, path in rows}


def list_work_tree(repo: Repo, skip: Iterable[str] = (), *, others: bool = True) -> WorkListing:
    """Tracked and unignored files as they are on disk, leaving out the globs in `skip`."""
    excluded = [f":(exclude,glob){glob}" for glob in skip]

    def ask(*command: str) -> list[str]:
        return split_nul(repo.run(*command, "-z", "--", *excluded, globs=True))

    with ThreadPoolExecutor(1) as pool:  # each question walks the whole index
        rows = pool.submit(ask, "ls-files", "-v", "--stage", *(_UNIGNORED if others else ()))
        # Not `ls-files --modified`, which looks at the skipped files too.
        touched = ask(
            "diff-files", "--name-status", "--ita-invisible-in-index", "--ignore-submodules"
        )
    suspects, untracked = set(touched[1::2]), set()
    # A conflict, or an empty file after `add -N`, can equal its entry and still not be staged.
    unsettled = {path for how, path in zip(touched[::2], touched[1::2], strict=True) if how in "AU"}
    staged: dict[str, Entry] = {}
    for row in rows.result():
        if row[0] == "?":
            if not _LEFTOVER.search(row[2:]):
                untracked.add(row[2:].removesuffix("/"))
            continue
        about, path = row.split("\t", 1)
        tag, mode, oid, _ = about.split(" ")
        staged[path] = Entry(mode, oid)
        # Git does not look at assume-unchanged and skip-worktree files, so we must.
        outside_sparse_checkout = tag in "Ss" and not os.path.lexists(repo.root / path)
        if (tag != "H" or mode == SUBMODULE) and not outside_sparse_checkout:
            suspects.add(path)
    on_disk = _entries_on_disk(repo, suspects | untracked, staged)
    # Where a link has replaced a folder, the files that seem to be in it are gone.
    if links := tuple(f"{path}/" for path, entry in on_disk.items() if entry.mode == LINK):
        suspects.update(path for path in staged if path.startswith(links))
        on_disk = {path: entry for path, entry in on_disk.items() if not path.startswith(links)}
    listing = WorkListing({p: entry for p, entry in staged.items() if p not in suspects} | on_disk)
    listing.untracked = frozenset(untracked & on_disk.keys())
    changed = {p for p in suspects if on_disk.get(p) != staged[p]}
    listing.unstaged = listing.untracked | changed | unsettled
    return listing


def _entries_on_disk(repo: Repo, paths: set[str], staged: Listing) -> dict[str, Entry]:
    entries, modes = {}, {}
    trusts_modes = functools.cache(lambda: repo.config("core.filemode") != "false")
    for path in paths:
        file, known = repo.root / path, staged.get(path)
        try:
            mode = file.lstat().st_mode
        except (FileNotFoundError, NotADirectoryError):
            continue
        if stat.S_ISLNK(mode):
            oid = repo.run("hash-object", "--stdin", stdin=os.fsencode(file.readlink()))
            entries[path] = Entry(LINK, oid.decode().strip())
        elif stat.S_ISREG(mode):
            runs, ran = bool(mode & 0o100), known is not None and known.mode == EXECUTABLE
            modes[path] = EXECUTABLE if (runs if runs == ran or trusts_modes() else ran) else FILE
        elif known and known.mode == SUBMODULE:
            entries[path] = _submodule_entry(repo, path) if (file / ".git").exists() else known
    if modes:
        request = os.fsencode("".join(f"{_quoted(path)}\n" for path in modes))
        oids = repo.run("hash-object", "--stdin-paths", stdin=request).decode().split()
        entries |= {p: Entry(mode, oid) for (p, mode), oid in zip(modes.items(), oids, strict=True)}
    return entries


def list_submodule(folder: Path) -> WorkListing:
    """The work tree of a submodule, which a hook's variables do not describe."""
    return list_work_tree(_Submodule(folder, folder / ".git", folder / ".git"))


class _Submodule(Repo):
    def run(
        self,
        *arguments: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        ok: tuple[int, ...] = (0,),
        globs: bool = False,
    ) -> bytes:
        return git_elsewhere(self.root, *arguments, stdin=stdin, env=env, ok=ok)


def _submodule_entry(repo: Repo, path: str) -> Entry:
    """Its commit. Uncommitted edits add `+DIGEST`, since they change what runs."""
    folder = repo.root / path
    commit = git_elsewhere(folder, "rev-parse", "HEAD").decode().strip()
    files = list_submodule(folder)
    on_disk = {name: entry for name, entry in files.items() if name not in files.untracked}
    edited = on_disk != parse_tree(git_elsewhere(folder, "ls-tree", "-r", "-z", commit))
    return Entry(SUBMODULE, f"{commit}+{digest(on_disk)}" if edited else commit)


def _quoted(path: str) -> str:
    # hash-object has no -z, but it reads C-style quoting.
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
