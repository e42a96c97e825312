"""Where linked tasks lead. The hook's shell tier cannot afford to look, so it reads this note."""

import os

from gptodo_proof.store.layout import TASK_SUFFIXES
from gptodo_proof.system.files import write_atomic
from gptodo_proof.system.git import Repo, split_nul

_NOTE = "task-links"  # hooks/pre-commit knows this name


def note_task_links(repo: Repo, folders: tuple[str, ...]) -> None:
    listed = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *folders)
    files = (repo.root / path for path in split_nul(repo.run(*listed)))
    links = (file for file in files if file.suffix.lower() in TASK_SUFFIXES and file.is_symlink())
    targets = {os.path.relpath(os.path.realpath(link), repo.root) for link in links}
    inside = sorted(t for t in targets if t.split("/")[0] != ".." and "\n" not in t)
    note = repo.local_state / _NOTE
    if inside:
        write_atomic(note, os.fsencode("".join(f"{target}\n" for target in inside)))
    else:
        note.unlink(missing_ok=True)
