"""What `init` changed, so that `uninstall` can put back the very bytes."""

import contextlib
import dataclasses
import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from gptodo_proof.install.blocks import read_text, write_text
from gptodo_proof.system.files import write_atomic
from gptodo_proof.system.git import Repo

# Not in the caches' folder, which may be deleted at any time.
SETUP_FOLDER = "gptodo-proof-setup"


@dataclasses.dataclass
class _Edit:
    kind: str
    before: str | None  # None: there was no file
    after: str | None  # None: someone else's edits lie between two of ours
    folders: list[str]  # made to hold the file, innermost first


class Journal:
    """Its paths are relative to the git directory, so that a repository can be moved."""

    def __init__(self, repo: Repo) -> None:
        self._anchor = repo.common_dir
        self._file = repo.common_dir / SETUP_FOLDER / "journal.json"
        try:
            rows = json.loads(self._file.read_bytes())["edits"]
            self._edits = {name: _Edit(**row) for name, row in rows.items()}
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            self._edits = {}  # our marks still show what to remove

    @contextlib.contextmanager
    def watching(self, file: Path, kind: str) -> Iterator[None]:
        """Note what the `with` block does to `file`. `kind` names the way to take our part out."""
        before = _content(file)
        folders = [self._name(folder) for folder in file.parents if not folder.exists()]
        yield
        if (after := _content(file)) == before:
            return
        edit = self._edits.get(self._name(file))
        if edit is None or before is None:
            self._edits[self._name(file)] = _Edit(kind, before, after, folders)
        else:
            edit.after = after if edit.after == before else None
        rows = {name: dataclasses.asdict(edit) for name, edit in self._edits.items()}
        write_atomic(self._file, json.dumps({"schema_version": 1, "edits": rows}))

    def write(self, file: Path, text: str) -> bool:
        """Write a file in which our part is a marked block, and say whether that changed it."""
        if text == read_text(file):
            return False
        with self.watching(file, "block"):
            write_text(file, text)
        return True

    def undo(self, removers: Mapping[str, Callable[[Path], object]]) -> Iterator[tuple[Path, str]]:
        """Each file with what became of it. One that was edited since loses only our part."""
        for name, edit in reversed(self._edits.items()):
            file = (self._anchor / name).resolve()
            if (found := _content(file)) is not None:
                removers[edit.kind](file)
                if edit.before is None and (found == edit.after or not read_text(file).strip()):
                    file.unlink(missing_ok=True)
                elif edit.before is not None and found == edit.after:
                    write_text(file, edit.before)
                if (left := _content(file)) != found:
                    exact = "Restored" if left == edit.before else "Took our part out of"
                    yield file, "Removed" if left is None else exact
            for folder in edit.folders:
                with contextlib.suppress(OSError):  # it has come to hold something else
                    (self._anchor / folder).resolve().rmdir()

    def _name(self, path: Path) -> str:
        return os.path.relpath(path, self._anchor)


def _content(file: Path) -> str | None:
    return read_text(file) if file.is_file() else None
