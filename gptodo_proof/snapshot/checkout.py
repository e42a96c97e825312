"""A listing as a real repository that borrows the user's objects and writes none of them."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from gptodo_proof.model.findings import Code, Problem
from gptodo_proof.system.git import GitError, git_elsewhere, join_nul, split_nul
from gptodo_proof.system.listing import SUBMODULE, Entry, Listing, list_submodule, parse_tree
from gptodo_proof.text.wording import some_of

# The settings that decide what a checked-out file holds, and who commits.
_INHERITED = re.compile(
    r"core\.(autocrlf|eol|symlinks|attributesfile|excludesfile)$|(filter|user)\.|lfs\.storage$"
)
_WHILE_BUILDING = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.safecrlf": "false",
    "core.splitIndex": "false",
    "lfs.url": "file:///dev/null",  # large files come from the local store or not at all
    "lfs.skipDownloadErrors": "true",
}
_BUILD_ENV = {
    "GIT_DEFAULT_REF_FORMAT": "files",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_CONFIG_COUNT": str(len(_WHILE_BUILDING)),
    **{f"GIT_CONFIG_KEY_{n}": key for n, key in enumerate(_WHILE_BUILDING)},
    **{f"GIT_CONFIG_VALUE_{n}": value for n, value in enumerate(_WHILE_BUILDING.values())},
}


def check_out(source: Path, target: Path, listing: Listing, head: str | None) -> list[Problem]:
    """Make `target` hold `listing`. The doubts name what could not be had."""
    _borrow_repository(source, target, head)
    return _fill(source, target, listing)


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    # The repository that git keeps for a submodule may name a work tree that is gone.
    kept = (folder / "HEAD").is_file() and not (folder / ".git").exists()
    place = {"GIT_DIR": ".", "GIT_WORK_TREE": "."} if kept else {}
    return git_elsewhere(folder, *arguments, stdin=stdin, env=_BUILD_ENV | place)


def _borrow_repository(source: Path, target: Path, head: str | None) -> None:
    """What `clone --shared` does, which would copy the objects of a shallow repository."""
    answer = _git(source, "rev-parse", "--show-object-format", "--git-common-dir")
    object_format, common = os.fsdecode(answer).removesuffix("\n").split("\n", 1)
    theirs, ours = (source / common).resolve(), target / ".git"
    target.mkdir(parents=True, exist_ok=True)
    _git(target, "init", "--quiet", "--template=", f"--object-format={object_format}")
    (ours / "objects/info/alternates").write_bytes(os.fsencode(theirs / "objects") + b"\n")
    (ours / "info").mkdir(exist_ok=True)
    for name in ("shallow", "info/attributes", "info/exclude"):
        if (theirs / name).is_file():
            shutil.copyfile(theirs / name, ours / name)
    with (ours / "config").open("ab") as config:
        config.write(os.fsencode("".join(_inherited_settings(source))))
    if head:
        refs = ("--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
        (ours / "packed-refs").write_bytes(_git(source, "for-each-ref", *refs))
        (ours / "HEAD").write_text(f"{head}\n")


def _inherited_settings(source: Path) -> Iterator[str]:
    for row in split_nul(_git(source, "config", "--list", "-z")):
        key, has_value, value = row.partition("\n")
        if _INHERITED.match(key):
            section, _, name = key.rpartition(".")
            section, _, subsection = section.partition(".")
            header = f"{section} {_quoted(subsection)}" if subsection else section
            yield f"[{header}]\n\t{name} = {_quoted(value) if has_value else 'true'}\n"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _fill(source: Path, target: Path, listing: Listing) -> list[Problem]:
    rows = (f"{mode} {oid.partition('+')[0]}\t{path}" for path, (mode, oid) in listing.items())
    _git(target, "update-index", "-z", "--index-info", stdin=join_nul(rows))
    doubts = []
    if unstored := _not_in_store(target, listing):
        _take_from_disk(source, target, unstored)
        taken = _staged(target)
        if wrong := [p for p in unstored if p not in taken or taken[p] != listing[p].oid]:
            names = some_of(sorted(wrong), 1)
            reason = f"neither git nor the work tree has the judged content of {names}"
            remedy = "run again once nothing is editing it; in a partial clone, fetch its blobs"
            doubts.append(Problem(Code.SNAPSHOT_UNRELIABLE, reason, remedy))
    _git(target, "checkout-index", "--all", "--force", "--index")
    for path, entry in listing.items():
        if entry.mode == SUBMODULE and (target / path).resolve() == target / path:
            doubts += _check_out_submodule(source, target, path, entry)
    return doubts


def _not_in_store(target: Path, listing: Listing) -> list[str]:
    files = {path: oid for path, (mode, oid) in listing.items() if mode != SUBMODULE}
    request = "".join(f"{oid}\n" for oid in set(files.values())).encode()
    answers = _git(target, "cat-file", "--buffer", "--batch-check=%(objectname)", stdin=request)
    missing = {row.split()[0] for row in answers.decode().splitlines() if row.endswith("missing")}
    return [path for path, oid in files.items() if oid in missing]


def _take_from_disk(source: Path, target: Path, paths: list[str]) -> None:
    """Copy and stage these files. One that is gone leaves the index."""
    for path in paths:
        original, copy = source / path, target / path
        beyond_link = copy.parent.resolve() != copy.parent
        if (original.is_symlink() or original.is_file()) and not beyond_link:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(original, copy, follow_symlinks=False)
    flags = ("--add", "--remove", "--replace", "-z", "--stdin")
    _git(target, "update-index", *flags, stdin=join_nul(paths))


def _staged(target: Path) -> dict[str, str]:
    rows = (row.split("\t", 1) for row in split_nul(_git(target, "ls-files", "--stage", "-z")))
    return {path: about.split()[1] for about, path in rows}


def _check_out_submodule(source: Path, target: Path, path: str, entry: Entry) -> list[Problem]:
    commit, edited, _ = entry.oid.partition("+")
    for clone in _local_clones(source, target, path):
        try:
            listing = parse_tree(_git(clone, "ls-tree", "-r", "-z", commit))
        except GitError:
            continue
        _borrow_repository(clone, target / path, commit)
        if edited:
            listing = list_submodule(clone)
        return _fill(clone, target / path, listing)
    reason = f"the submodule {path} is not available at commit {commit[:12]}"
    return [
        Problem(
            Code.SNAPSHOT_UNRELIABLE,
            reason,
            f"git submodule update --init --recursive -- {shlex.quote(path)}",
        )
    ]


def _local_clones(source: Path, target: Path, path: str) -> Iterator[Path]:
    """The submodule's work tree, then the repositories that git keeps for it."""
    if (source / path / ".git").exists():
        yield source / path
    try:
        declared = split_nul(_git(target, "config", "--file", ".gitmodules", "--list", "-z"))
    except GitError:
        return
    suffix = f".path\n{path}"
    names = [row[len("submodule.") : -len(suffix)] for row in declared if row.endswith(suffix)]
    for option in ("--git-dir", "--git-common-dir"):
        modules = source / os.fsdecode(_git(source, "rev-parse", option)).rstrip("\n") / "modules"
        yield from (modules / name for name in names if (modules / name / "HEAD").is_file())
