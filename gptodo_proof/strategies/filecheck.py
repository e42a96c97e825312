"""`filecheck: PATH contains "text"`: a file of the project holds the text."""

import codecs
import contextlib
import os
import unicodedata
from pathlib import Path

from gptodo_proof.model.evidence import Evidence, Outcome
from gptodo_proof.model.findings import Code
from gptodo_proof.strategies.artifact import site_path
from gptodo_proof.strategies.context import RunContext
from gptodo_proof.system.checkout import unignored_files_below
from gptodo_proof.system.git import GitError

CONFIDENCE = 0.8  # the text is there, but nothing ran it
CHUNK_CHARACTERS = 1 << 20

# UTF-32 comes first: its little-endian mark starts like UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_LEGACY_ENCODINGS = ("cp1252", "latin-1")


def judge(evidence: Evidence, context: RunContext) -> Outcome:
    path, text = evidence.path, evidence.text

    def outcome(code: Code | None, reason: str = "", remedy: str = "", output: str = "") -> Outcome:
        return Outcome(
            evidence,
            code,
            context.excerpt(reason),
            remedy,
            command=context.excerpt(f'filecheck: {path} contains "{text}"'),
            output=context.excerpt(output),
            confidence=CONFIDENCE,
        )

    if not path.strip() or not text.strip() or "\0" in path + evidence.cwd:
        reason = "a filecheck needs a file and a text to look for"
        return outcome(Code.BAD_EVIDENCE, reason, 'write it as filecheck: PATH contains "text"')
    named = site_path(Path(evidence.cwd, path), context)
    if named is None:
        return outcome(Code.BAD_EVIDENCE, f"{path} leads outside the project", "name a file in it")
    try:
        exists = (context.root / named).exists()
        candidates = [named] if exists or "/" in path else _namesakes(evidence, context)
        files = [file for file in candidates if (context.root / file).is_file()]
        for file in files:
            if line := _line_of(text, context.root / file):
                return outcome(None, output=f"found at {file}:{line}")
    except OSError as error:
        reason = f"cannot read {path}: {error.strerror}"
        return outcome(Code.FILE_MISMATCH, reason, "name a readable file")
    if not files:
        reason = f"{path} is not a regular file" if exists else f"{path} does not exist"
        return outcome(Code.FILE_MISMATCH, reason, "create it, or correct the path")
    where = files[0] if len(files) == 1 else f"any of the {len(files)} files named {path}"
    return outcome(Code.FILE_MISMATCH, f'"{text}" is not in {where}', "add it, or correct the text")


def _namesakes(evidence: Evidence, context: RunContext) -> list[Path]:
    """People say "utils.py" for src/app/utils.py."""
    top = site_path(Path(evidence.cwd), context)
    if top is None or not (context.root / top).is_dir():
        return []
    files = _unignored_files(context.root / top)
    found = (site_path(top / file, context) for file in files if Path(file).name == evidence.path)
    return sorted(set(filter(None, found)))


def _unignored_files(folder: Path) -> list[str]:
    with contextlib.suppress(GitError, FileNotFoundError):
        return unignored_files_below(folder)
    files: list[str] = []
    for place, folders, names in os.walk(folder):
        folders[:] = [n for n in folders if n[0] != "." and n not in ("node_modules", "venv")]
        files += (str(Path(place, name).relative_to(folder)) for name in names)
    return files


def _line_of(text: str, file: Path) -> int | None:
    """The number of a line on which `text` starts."""
    encoding, spellings = _encoding(file), _spellings(text)
    errors = "surrogateescape" if encoding == "utf-8" else "replace"
    overlap, window, line = max(map(len, spellings)), "", 1
    with file.open(encoding=encoding, errors=errors) as stream:
        while chunk := stream.read(CHUNK_CHARACTERS):
            window += chunk
            if places := [at for spelling in spellings if (at := window.find(spelling)) >= 0]:
                return line + window.count("\n", 0, min(places))
            line += window.count("\n", 0, -overlap)
            window = window[-overlap:]
    return None


def _encoding(file: Path) -> str:
    with file.open("rb") as stream:
        head = stream.read(4096)
    if marked := next((name for mark, name in _MARKS.items() if head.startswith(mark)), None):
        return marked
    # Without a mark, UTF-16 shows as a zero in every other byte.
    even, odd = head[::2].count(0), head[1::2].count(0)
    if abs(even - odd) > len(head) / 4:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def _spellings(text: str) -> set[str]:
    """How `text` can look once its file is decoded."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    spellings = {text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)}
    for encoding in _LEGACY_ENCODINGS:
        with contextlib.suppress(UnicodeError):
            spellings.add(text.encode(encoding).decode(errors="surrogateescape"))
    return spellings
