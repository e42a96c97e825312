"""`artifact: PATH`: it exists, is not empty, and matches its digest if one was recorded."""

import hashlib
import os
import stat
from dataclasses import replace
from pathlib import Path

from gptodo_proof.model.evidence import Evidence, Outcome
from gptodo_proof.model.findings import Code, Problem
from gptodo_proof.strategies.context import RunContext

CONFIDENCE = 0.6  # that a file is there says little about what is in it


def judge(evidence: Evidence, context: RunContext) -> Outcome:
    if not evidence.path.strip(" ./") or "\0" in evidence.path + evidence.cwd:
        remedy = "record it as artifact: PATH"
        return Outcome(evidence, Code.BAD_EVIDENCE, "no file or folder is named", remedy)
    path, local = locate(evidence, context)
    name = context.excerpt(evidence.path)
    outcome = Outcome(evidence, command=f"artifact: {name}", local=local, confidence=CONFIDENCE)
    try:
        found = _inspect(path, name, evidence.sha256)
    except (FileNotFoundError, NotADirectoryError):
        found = Problem(
            Code.ARTIFACT_MISSING, f"{name} does not exist", "create it, or correct the path"
        )
    except OSError as error:
        found = Problem(
            Code.ARTIFACT_MISSING, f"cannot read {name}: {error.strerror}", "make it readable"
        )
    if isinstance(found, Problem):
        return replace(outcome, code=Code(found.code), reason=found.message, remedy=found.remedy)
    note = "git does not carry this artifact; it was checked on disk" if local else ""
    return replace(outcome, output=found, note=note)


def locate(evidence: Evidence, context: RunContext) -> tuple[Path, bool]:
    """Where to look for the artifact, and whether git will not carry it."""
    named = Path(evidence.cwd, os.path.expanduser(evidence.path))  # noqa: PTH111 (never raises)
    relative = project_path(named, context)
    if relative is None or _ignored(relative, context):
        return context.origin / named, True
    return context.root / relative, False


def project_path(named: Path, context: RunContext) -> Path | None:
    """Where `named` leads, relative to `context.root` with links resolved. None if out of it."""
    root = context.root.resolve()
    origin = context.origin.resolve()
    if named.is_absolute():
        top = next((up for up in named.parents if Path(os.path.realpath(up)) == origin), None)
        named = named.relative_to(top) if top else named
    real = Path(os.path.realpath(root / named))
    # In a snapshot, a link with an absolute target still points at the user's checkout.
    return next((real.relative_to(top) for top in (root, origin) if real.is_relative_to(top)), None)


def _ignored(relative: Path, context: RunContext) -> bool:
    if context.repo is None or not relative.parts:
        return False
    if ".git" in relative.parts:
        return True
    path = context.origin / relative
    # For a folder that is not there, git applies `dist/` only to a name that ends in a slash.
    names = [str(path)] if os.path.lexists(path) else [str(path), f"{path}/"]
    return bool(context.repo.ignored(names))


def _inspect(path: Path, name: str, sha256: str) -> str | Problem:
    """What was found, or why it will not do."""
    about = path.stat()
    if stat.S_ISDIR(about.st_mode):
        if sha256:
            return Problem(
                Code.BAD_EVIDENCE, f"{name} is a folder, which has no sha256", "name a file"
            )
        if not _holds_content(path):
            return Problem(
                Code.ARTIFACT_EMPTY, f"{name} holds no file with content", "produce it again"
            )
        return "a folder with content"
    if not stat.S_ISREG(about.st_mode):
        return Problem(
            Code.ARTIFACT_EMPTY, f"{name} is not a regular file", "name a file or a folder"
        )
    if not about.st_size:
        return Problem(Code.ARTIFACT_EMPTY, f"{name} is empty", "produce it again")
    if not sha256:
        return f"{about.st_size} bytes"
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if digest != sha256.lower():
        reason = f"{name} has changed: its sha256 is {digest[:12]}, not {sha256[:12]}"
        return Problem(Code.ARTIFACT_CHANGED, reason, "restore it, or record the packet again")
    return f"{about.st_size} bytes, sha256 {digest}"


def _holds_content(folder: Path) -> bool:
    files = (Path(place, name) for place, _, names in os.walk(folder) for name in names)
    return any(file.is_file() and file.stat().st_size for file in files)
