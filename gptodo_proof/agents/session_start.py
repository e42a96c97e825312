"""The project as a conversation found it: the only source of policy and of named commands."""

import dataclasses
import os
import time
from collections.abc import Iterable
from pathlib import Path

from gptodo_proof.agents.activity import first_moment, read_activity
from gptodo_proof.agents.sessions import Session, SessionStart
from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.policy import POLICY_FILE, Policy
from gptodo_proof.store import layout
from gptodo_proof.store.config import parse_policy
from gptodo_proof.store.watch import find_checkout, watch_text
from gptodo_proof.system.checkout import uncommitted_files
from gptodo_proof.system.git import Repo
from gptodo_proof.system.history import head_moves
from gptodo_proof.system.listing import FILE, Listing, TreeEntry
from gptodo_proof.system.trees import GitTree, WorkTree
from gptodo_proof.text.encoding import decode
from gptodo_proof.trackers.folders import tasks_dir_override


class StartTree(GitTree):
    """The baseline's commit, with the task files that were uncommitted then."""

    def __init__(self, repo: Repo, session_start: SessionStart) -> None:
        commit = session_start.commit and repo.commit(session_start.commit)  # gc may have taken it
        super().__init__(repo, commit, commit)
        self._files = {path: text.encode() for path, text in session_start.uncommitted.items()}

    def listing(self, skip: Iterable[str] = ()) -> Listing:
        return {**super().listing(), **dict.fromkeys(self._files, TreeEntry(FILE, ""))}

    def find(self, folders: Iterable[str], suffixes: tuple[str, ...]) -> dict[str, str]:
        tasks = (path for path in self._files if path.lower().endswith(suffixes))
        return super().find(folders, suffixes) | dict.fromkeys(tasks, "")

    def read_all(self, paths: Iterable[str]) -> dict[str, bytes]:
        wanted = list(paths)
        uncommitted = {path: self._files[path] for path in wanted if path in self._files}
        return super().read_all(path for path in wanted if path not in uncommitted) | uncommitted


def policy_at(session_start: SessionStart) -> Policy:
    policy = parse_policy(
        session_start.policy.encode(), f"{POLICY_FILE} as the conversation found it"
    )
    extra = tasks_dir_override(Path(session_start.root))
    if extra is None or extra in policy.task_dirs:
        return policy
    return dataclasses.replace(policy, task_dirs=(*policy.task_dirs, extra))


def policy_was_edited(session_start: SessionStart) -> bool:
    return _policy_on_disk(Path(session_start.root)).split() != session_start.policy.split()


def begin(session_id: str, cwd: Path, transcript: str, *, continued: bool) -> None:
    """Note the baseline. A resumed or compacted conversation keeps the one it has."""
    repo = Repo.containing(cwd)
    session = Session.of(session_id, repo.git_dir if repo else None)
    with session.locked():
        if session.load(SessionStart):
            return
        if continued:
            session.save(reconstructed(session_id, repo, cwd, transcript))
            return
        session_start = SessionStart(str(repo.root if repo else cwd), time.time())
        session_start = dataclasses.replace(
            session_start, policy=_policy_on_disk(Path(session_start.root))
        )
        watch = (
            watch_text(session_start.root, list(_task_policy(session_start).task_dirs))
            if repo
            else ""
        )
        if repo:
            last_move = next((move.line for move in head_moves(repo)), "")
            session_start = dataclasses.replace(
                session_start, commit=repo.head, last_move=last_move
            )
            session_start = _with_uncommitted(
                session_start, repo, _uncommitted_tasks(session_start, repo)
            )
        session.save(session_start)
        session.save_watch(watch)
    session.remove_old_neighbours()
    policy_at(session_start)  # raises if it is malformed, which is best heard before the work


def reconstructed(session_id: str, repo: Repo | None, cwd: Path, transcript: str) -> SessionStart:
    """For a checkout that the conversation did not start in, or if session-start did not run."""
    origin, origin_repo = _origin(session_id, repo)
    began = origin.began if origin else first_moment(transcript)
    if repo is None:
        root = _project_folder(cwd)
        trusted = (began and _unchanged_since(root / POLICY_FILE, began)) or not (
            origin or read_activity(transcript, cwd).touches(root / POLICY_FILE)
        )
        return SessionStart(
            str(root), began or time.time(), _policy_on_disk(root) if trusted else ""
        )
    history = head_moves(repo)
    if origin and origin_repo and origin_repo.common_dir == repo.common_dir:
        earlier = next((move.line for move in history if move.time < int(origin.began)), "")
        return dataclasses.replace(origin, root=str(repo.root), last_move=earlier)
    last = next((move for move in history if began and move.time <= began), None)
    if last is None and origin:  # the conversation made this repository, and all that is in it
        return SessionStart(str(repo.root), origin.began)
    if last is None and history:
        last = history[-1 if began and repo.git_dir != repo.common_dir else 0]
    commit = last.commit if last else repo.head
    if began and _unchanged_since(repo.root / POLICY_FILE, began):
        policy = _policy_on_disk(repo.root)
    else:
        policy = decode(GitTree.of_commit(repo, commit).read(POLICY_FILE) or b"").text
    session_start = SessionStart(
        str(repo.root), began or time.time(), policy, commit, last.line if last else ""
    )
    paths = _uncommitted_tasks(session_start, repo) if began else []
    older = (path for path in paths if _unchanged_since(repo.root / path, session_start.began))
    return _with_uncommitted(session_start, repo, older)


def _origin(session_id: str, repo: Repo | None) -> tuple[SessionStart | None, Repo | None]:
    """The baseline of the place where the conversation started."""
    project = os.environ.get("CLAUDE_PROJECT_DIR")
    checkout = find_checkout(project) if project else None
    git_dirs = (Path(checkout[1]) if checkout else None, repo.common_dir if repo else None)
    for git_dir in (*filter(None, git_dirs), None):
        if session_start := Session.of(session_id, git_dir).load(SessionStart):
            root = Path(session_start.root)
            return session_start, Repo.containing(root) if git_dir and root.is_dir() else None
    return None, None


def _project_folder(cwd: Path) -> Path:
    project = Path(os.environ.get("CLAUDE_PROJECT_DIR") or cwd).resolve()
    return project if cwd.is_relative_to(project) else cwd


def _policy_on_disk(root: Path) -> str:
    file = root / POLICY_FILE
    return decode(file.read_bytes()).text if file.is_file() else ""


def _unchanged_since(file: Path, moment: float) -> bool:
    return file.is_file() and file.stat().st_ctime < moment


def _task_policy(session_start: SessionStart) -> Policy:
    try:
        return policy_at(session_start)
    except FormatError:
        return Policy()


def _uncommitted_tasks(session_start: SessionStart, repo: Repo) -> list[str]:
    policy = _task_policy(session_start)
    paths = uncommitted_files(repo, policy.task_dirs)
    return [path for path in paths if layout.is_task(path, policy)]


def _with_uncommitted(
    session_start: SessionStart, repo: Repo, paths: Iterable[str]
) -> SessionStart:
    files = WorkTree(repo).read_all(paths)
    texts = {path: decode(data).text for path, data in files.items()}
    return dataclasses.replace(session_start, uncommitted=texts)
