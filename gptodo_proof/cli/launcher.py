"""What the `gptodo` launcher does with `close-check` and `edit`."""

import os
from pathlib import Path

from gptodo_proof.cli import close_check
from gptodo_proof.cli.api import judge_and_file
from gptodo_proof.cli.boundary import guarded
from gptodo_proof.cli.output import progress, report, say
from gptodo_proof.gate.project import Project
from gptodo_proof.model.errors import GateError
from gptodo_proof.strategies.executor import Executor
from gptodo_proof.system import posix
from gptodo_proof.system.git import Repo
from gptodo_proof.trackers.task_file import parse_task

_PAIRED_OPTIONS = ("--set", "--add", "--remove", "--set-subtask")


def main(arguments: list[str]) -> int:
    """`arguments` are the real gptodo's path ("" if there is none), then what the user typed."""
    real, *typed = arguments or [""]
    verb, *rest = _after_global_options(typed) or [""]
    if verb == "close-check":
        folder = _tasks_folder()
        by_search = folder.is_dir() and not os.environ.get("GPTODO_TASKS_DIR")
        return close_check.main([*(["--root", str(folder)] if by_search else []), *rest])

    def gate_then_pass_on() -> int:
        if verb == "edit" and (refused := _gate_edit(rest)):
            return refused
        if not real:
            raise GateError("the real gptodo is not on PATH; only close-check works without it")
        posix.replace_process(real, typed)
        return 0

    return guarded(gate_then_pass_on)


def _words(arguments: list[str]) -> list[str]:
    return [part for a in arguments for part in (a.split("=", 1) if a[:2] == "--" else [a])]


def _after_global_options(typed: list[str]) -> list[str]:
    words = _words(typed)
    while words and words[0].startswith("-"):
        if words.pop(0) == "--tasks-dir" and words:
            os.environ["GPTODO_TASKS_DIR"] = str(Path(words.pop(0)).absolute())
    return words


def _gate_edit(words: list[str]) -> int:
    """Judge the tasks that the edit would mark done. Git never sees a recurring task done."""
    names, states = [], []
    while words:
        word, *words = words
        if word in _PAIRED_OPTIONS:
            pair, words = words[:2], words[2:]
            states += pair[1:] if word == "--set" and pair[:1] in (["state"], ["status"]) else []
        elif not word.startswith("-"):
            names.append(word)
    folder = _tasks_folder()
    repo = Repo.containing(folder) if states and folder.is_dir() else None
    if repo is None:
        return 0
    project = Project(repo)
    done = project.policy.done_states
    if not any(state.casefold() in done for state in states):
        return 0
    files = (folder / f"{Path(name).name.removesuffix('.md')}.md" for name in names)
    # gptodo tells of an unknown name in its own words.
    known = project.tree.read_all(file.relative_to(repo.root).as_posix() for file in files)
    tasks = [task for file in known.items() if not (task := parse_task(*file)).is_done(done)]
    with Executor(project.tree, project.policy, progress=progress) as executor:
        judged = [r for task in tasks if (r := judge_and_file(project, task, executor)).gated]
    exit_code = report(judged, as_json=False) if judged else 0
    if exit_code:
        say("\nNo task was changed.")
    return exit_code


def _tasks_folder() -> Path:
    """Where gptodo looks, which may be above a nested repository or below the root of one."""
    if named := os.environ.get("GPTODO_TASKS_DIR"):
        return (Path(named).resolve().parent / "tasks").resolve()
    start = Path(os.environ.get("TASKS_REPO_ROOT") or ".").resolve()
    for folder in (start, *start.parents):
        has_tasks = (folder / ".git").exists() and (folder / "tasks").is_dir()
        if has_tasks or (folder / "gptme.toml").exists():
            return (folder / "tasks").resolve()
    return start / "tasks"
