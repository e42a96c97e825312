"""gptodo, the tracker of gptme agents. The launcher also needs to read its command line."""

import os
from pathlib import Path
from typing import NamedTuple

from gptodo_proof.trackers.tracker import StateWords

FOLDER = "tasks"
STATE_KEY = "state"
STATES = StateWords(
    done=("done",), active=("active",), in_review=("ready_for_review",), cancelled=("cancelled",)
)
LABEL_KEY = "tags"
OPTS_IN_BY_LABEL = False
FOLDER_VARIABLE = "GPTODO_TASKS_DIR"
ROOT_VARIABLE = "TASKS_REPO_ROOT"

_OPTIONS_WITH_TWO_VALUES = ("--set", "--add", "--remove", "--set-subtask")


def owns(root: Path, path: str) -> bool:
    """Any Markdown file with front matter will do for gptodo."""
    return True


def tasks_folder() -> Path:
    """Where gptodo looks, which may be above a nested repository or below the root of one."""
    named = os.environ.get(FOLDER_VARIABLE)
    if named:
        return (Path(named).resolve().parent / FOLDER).resolve()
    start = Path(os.environ.get(ROOT_VARIABLE) or ".").resolve()
    for folder in (start, *start.parents):
        has_tasks = (folder / ".git").exists() and (folder / FOLDER).is_dir()
        if has_tasks or (folder / "gptme.toml").exists():
            return (folder / FOLDER).resolve()
    return start / FOLDER


def task_file(folder: Path, name: str) -> Path:
    """The file that gptodo means by a task's name or path."""
    stem = Path(name).name.removesuffix(".md")
    return folder / f"{stem}.md"


class GptodoCall(NamedTuple):
    verb: str
    arguments: list[str]
    variables: dict[str, str]  # the environment variables that its global options stand for


def read_call(typed: list[str]) -> GptodoCall:
    words = []
    for word in typed:
        words += word.split("=", 1) if word.startswith("--") else [word]
    variables = {}
    while words and words[0].startswith("-"):
        option = words.pop(0)
        if option == "--tasks-dir" and words:
            variables[FOLDER_VARIABLE] = str(Path(words.pop(0)).absolute())
    verb, *arguments = words or [""]
    return GptodoCall(verb, arguments, variables)


class GptodoEdit(NamedTuple):
    names: list[str]  # of the tasks
    states: list[str]  # that it sets


def read_edit(arguments: list[str]) -> GptodoEdit:
    """The arguments of `gptodo edit`."""
    edit = GptodoEdit([], [])
    words = iter(arguments)
    for word in words:
        if word in _OPTIONS_WITH_TWO_VALUES:
            key = next(words, "")
            value = next(words, "")
            if word == "--set" and key in (STATE_KEY, "status") and value:
                edit.states.append(value)
        elif not word.startswith("-"):
            edit.names.append(word)
    return edit
