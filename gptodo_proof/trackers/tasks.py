"""The tasks of a tree."""

import difflib
import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from gptodo_proof.model.errors import GateError
from gptodo_proof.model.policy import POLICY_FILE
from gptodo_proof.model.task import Task
from gptodo_proof.store.caches import contents, names_by_path
from gptodo_proof.store.layout import TASK_SUFFIXES, is_ours
from gptodo_proof.system.checkout import unignored_files
from gptodo_proof.system.files import write_atomic
from gptodo_proof.system.git import Repo
from gptodo_proof.system.trees import Tree
from gptodo_proof.trackers.task_file import parse_task

_LINKS_NOTE = "task-links"  # hooks/pre-commit knows this name


class UnknownTask(GateError):
    """No task goes by that name."""


def _stamps(tree: Tree, folders: Iterable[str]) -> dict[str, str]:
    found = tree.find(folders, TASK_SUFFIXES)
    if "." not in folders:
        return found
    return {path: stamp for path, stamp in found.items() if not is_ours(path)}


def all_tasks(tree: Tree, folders: tuple[str, ...]) -> list[Task]:
    parsed = (parse_task(*file) for file in contents(tree, sorted(_stamps(tree, folders))))
    return [task for task in parsed if task.states or task.gated or task.stem.upper() != "README"]


def task_names(tree: Tree, folders: tuple[str, ...]) -> dict[str, list[str]]:
    """For each task's path, its stem and its id."""

    def read_names(path: str, data: bytes) -> list[str]:
        task = parse_task(path, data)
        return list({_folded(task.stem), _folded(task.id)})

    return names_by_path(tree, "tasks", _stamps(tree, folders), read_names)


def find_task(tree: Tree, folders: tuple[str, ...], name: str) -> Task:
    """The task with this path, file stem or id, in any letter case."""
    names = task_names(tree, folders)
    matches = _by_path(tree, folders, name, names) or _by_name(name, names)
    if len(matches) > 1:
        listed = "".join(f"\n  {path}" for path in sorted(matches))
        raise GateError(f'"{name}" names {len(matches)} tasks; give the path of one:{listed}')
    data = tree.read(matches[0]) if matches else None
    if data is None:
        hint = _unlisted(tree, name, names) or _suggestion(name, names, folders)
        raise UnknownTask(f'no task is named "{name}"; {hint}')
    return parse_task(matches[0], data)


def _by_path(
    tree: Tree, folders: tuple[str, ...], name: str, names: dict[str, list[str]]
) -> list[str]:
    """A path may start at the current folder, the root, or a task folder."""
    root = tree.repo.root
    starts = [Path.cwd(), root]
    if "/" in name:
        starts += [root / folder for folder in folders]
    elif not name.lower().endswith(TASK_SUFFIXES):
        return []
    for start in starts:
        place = (start / name).parent.resolve() / Path(name).name
        path = os.path.relpath(place, root)
        for spelling in (path, f"{path}.md"):
            if spelling in names:
                return [spelling]
    return []


def _by_name(name: str, names: dict[str, list[str]]) -> list[str]:
    wanted = _folded(name).removesuffix(".md")
    matches = [path for path, known in names.items() if wanted in known]
    return matches or [path for path in names if _folded(path) == f"{wanted}.md"]


def _unlisted(tree: Tree, name: str, names: dict[str, list[str]]) -> str:
    """A hint for a task that lies outside the task folders, as in a monorepo."""
    wanted = f"/{_folded(Path(name).name).removesuffix('.md')}.md"
    for path in unignored_files(tree.repo):
        if _folded(path).endswith(wanted) and path not in names and not is_ours(path):
            return f'for {path}, list "{Path(path).parent}" in [tasks] dirs of {POLICY_FILE}'
    return ""


def _suggestion(name: str, names: dict[str, list[str]], folders: tuple[str, ...]) -> str:
    known = {spelling for spellings in names.values() for spelling in spellings}
    wanted = _folded(Path(name).name).removesuffix(".md")
    near = difflib.get_close_matches(wanted, known, n=3) or sorted(k for k in known if wanted in k)
    if near:
        return f"did you mean {' or '.join(near[:3])}?"
    if names:
        return "gptodo-proof list --all shows the tasks"
    return f"there are no tasks under {' or '.join(f'{folder}/' for folder in folders)}"


def _folded(name: str) -> str:
    # macOS stores names decomposed, and people type them composed.
    return unicodedata.normalize("NFC", name.casefold())


def note_task_links(repo: Repo, folders: tuple[str, ...]) -> None:
    """List the files that tasks link to, so that the commit hook takes them for tasks too."""
    targets = set()
    for path in unignored_files(repo, folders):
        file = repo.root / path
        if file.suffix.lower() in TASK_SUFFIXES and file.is_symlink():
            target = os.path.relpath(os.path.realpath(file), repo.root)
            if target.split("/")[0] != ".." and "\n" not in target:
                targets.add(target)
    note = repo.local_state / _LINKS_NOTE
    if targets:
        write_atomic(note, os.fsencode("".join(f"{target}\n" for target in sorted(targets))))
    else:
        note.unlink(missing_ok=True)
