"""The project as a conversation found it: the only source of policy and of named commands."""

import dataclasses
import os
import time
from collections.abc import Iterable
from pathlib import Path

from gptodo_proof.claims.conduct import first_moment, read_conduct
from gptodo_proof.formats.config import parse_policy
from gptodo_proof.formats.text import decode
from gptodo_proof.model.errors import FormatError
from gptodo_proof.model.policy import POLICY_FILE, Policy
from gptodo_proof.store import layout
from gptodo_proof.store.policies import tasks_dir_override
from gptodo_proof.store.sessions import Baseline, Session
from gptodo_proof.store.watch import find_checkout, watch_text
from gptodo_proof.system.git import Repo, split_nul
from gptodo_proof.system.listing import FILE, Entry, Listing
from gptodo_proof.system.reflog import moves
from gptodo_proof.system.trees import GitTree, WorkTree


class StartTree(GitTree):
    """The baseline's commit, with the task files that were uncommitted then."""

    def __init__(self, repo: Repo, baseline: Baseline) -> None:
        commit = baseline.commit and repo.commit(baseline.commit)  # gc may have taken it
        super().__init__(repo, commit, commit)
        self._files = {path: text.encode() for path, text in baseline.uncommitted.items()}

    def listing(self, skip: Iterable[str] = ()) -> Listing:
        return {**super().listing(), **dict.fromkeys(self._files, Entry(FILE, ""))}

    def find(self, folders: Iterable[str], suffixes: tuple[str, ...]) -> dict[str, str]:
        tasks = (path for path in self._files if path.lower().endswith(suffixes))
        return super().find(folders, suffixes) | dict.fromkeys(tasks, "")

    def read_all(self, paths: Iterable[str]) -> dict[str, bytes]:
        wanted = list(paths)
        uncommitted = {path: self._files[path] for path in wanted if path in self._files}
        return super().read_all(path for path in wanted if path not in uncommitted) | uncommitted


def policy_at(baseline: Baseline) -> Policy:
    policy = parse_policy(baseline.policy.encode(), f"{POLICY_FILE} as the conversation found it")
    extra = tasks_dir_override(Path(baseline.root))
    if extra is None or extra in policy.task_dirs:
        return policy
    return dataclasses.replace(policy, task_dirs=(*policy.task_dirs, extra))


def policy_was_edited(baseline: Baseline) -> bool:
    return _policy_on_disk(Path(baseline.root)).split() != baseline.policy.split()


def begin(session_id: str, cwd: Path, transcript: str, *, continued: bool) -> None:
    """Note the baseline. A resumed or compacted conversation keeps the one it has."""
    repo = Repo.containing(cwd)
    session = Session.of(session_id, repo.git_dir if repo else None)
    with session.locked():
        if session.load(Baseline):
            return
        if continued:
            session.save(reconstructed(session_id, repo, cwd, transcript))
            return
        baseline = Baseline(str(repo.root if repo else cwd), time.time())
        baseline = dataclasses.replace(baseline, policy=_policy_on_disk(Path(baseline.root)))
        watch = watch_text(baseline.root, list(_task_policy(baseline).task_dirs)) if repo else ""
        if repo:
            last_move = next((move.line for move in moves(repo)), "")
            baseline = dataclasses.replace(baseline, commit=repo.head, last_move=last_move)
            baseline = _with_uncommitted(baseline, repo, _uncommitted_tasks(baseline, repo))
        session.save(baseline)
        session.save_watch(watch)
    session.remove_old_neighbours()
    policy_at(baseline)  # raises if it is malformed, which is best heard before the work


def reconstructed(session_id: str, repo: Repo | None, cwd: Path, transcript: str) -> Baseline:
    """For a checkout that the conversation did not start in, or if session-start did not run."""
    origin, origin_repo = _origin(session_id, repo)
    began = origin.began if origin else first_moment(transcript)
    if repo is None:
        root = _project_folder(cwd)
        trusted = (began and _unchanged_since(root / POLICY_FILE, began)) or not (
            origin or read_conduct(transcript, cwd).touches(root / POLICY_FILE)
        )
        return Baseline(str(root), began or time.time(), _policy_on_disk(root) if trusted else "")
    history = moves(repo)
    if origin and origin_repo and origin_repo.common_dir == repo.common_dir:
        earlier = next((move.line for move in history if move.time < int(origin.began)), "")
        return dataclasses.replace(origin, root=str(repo.root), last_move=earlier)
    last = next((move for move in history if began and move.time <= began), None)
    if last is None and origin:  # the conversation made this repository, and all that is in it
        return Baseline(str(repo.root), origin.began)
    if last is None and history:
        last = history[-1 if began and repo.git_dir != repo.common_dir else 0]
    commit = last.commit if last else repo.head
    if began and _unchanged_since(repo.root / POLICY_FILE, began):
        policy = _policy_on_disk(repo.root)
    else:
        policy = decode(GitTree.of_commit(repo, commit).read(POLICY_FILE) or b"").text
    baseline = Baseline(
        str(repo.root), began or time.time(), policy, commit, last.line if last else ""
    )
    paths = _uncommitted_tasks(baseline, repo) if began else []
    older = (path for path in paths if _unchanged_since(repo.root / path, baseline.began))
    return _with_uncommitted(baseline, repo, older)


def _origin(session_id: str, repo: Repo | None) -> tuple[Baseline | None, Repo | None]:
    """The baseline of the place where the conversation started."""
    project = os.environ.get("CLAUDE_PROJECT_DIR")
    checkout = find_checkout(project) if project else None
    git_dirs = (Path(checkout[1]) if checkout else None, repo.common_dir if repo else None)
    for git_dir in (*filter(None, git_dirs), None):
        if baseline := Session.of(session_id, git_dir).load(Baseline):
            root = Path(baseline.root)
            return baseline, Repo.containing(root) if git_dir and root.is_dir() else None
    return None, None


def _project_folder(cwd: Path) -> Path:
    project = Path(os.environ.get("CLAUDE_PROJECT_DIR") or cwd).resolve()
    return project if cwd.is_relative_to(project) else cwd


def _policy_on_disk(root: Path) -> str:
    file = root / POLICY_FILE
    return decode(file.read_bytes()).text if file.is_file() else ""


def _unchanged_since(file: Path, moment: float) -> bool:
    return file.is_file() and file.stat().st_ctime < moment


def _task_policy(baseline: Baseline) -> Policy:
    try:
        return policy_at(baseline)
    except FormatError:
        return Policy()


def _uncommitted_tasks(baseline: Baseline, repo: Repo) -> list[str]:
    policy = _task_policy(baseline)
    flags = ("-z", "--porcelain", "--no-renames", "--untracked-files=all", "--ignore-submodules")
    rows = split_nul(repo.run("status", *flags, "--", *policy.task_dirs))
    return [row[3:] for row in rows if layout.is_task(row[3:], policy)]


def _with_uncommitted(baseline: Baseline, repo: Repo, paths: Iterable[str]) -> Baseline:
    files = WorkTree(repo).read_all(paths)
    texts = {path: decode(data).text for path, data in files.items()}
    return dataclasses.replace(baseline, uncommitted=texts)
