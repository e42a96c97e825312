"""The steps that make a snapshot, in order, and the temporary folder that holds it."""

import contextlib
import os
import platform
import shutil
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from gptodo_proof.model.errors import GateError
from gptodo_proof.model.findings import Code, Problem
from gptodo_proof.model.policy import POLICY_FILE, Policy
from gptodo_proof.snapshot.checkout import check_out
from gptodo_proof.snapshot.ignored import carry, left_behind
from gptodo_proof.snapshot.leaks import install_probes, reported_leaks
from gptodo_proof.snapshot.node import mirror_node_modules
from gptodo_proof.snapshot.python_envs import find_venvs, overlay_venvs, relink_strict_installs
from gptodo_proof.snapshot.relocation import Relocation, checkouts_of, relocated_variables
from gptodo_proof.system import process
from gptodo_proof.system.git import Repo
from gptodo_proof.system.listing import Listing
from gptodo_proof.system.secrets import excerpt


@dataclass(frozen=True)
class Snapshot:
    root: Path
    env: Mapping[str, str]  # to add to the inherited environment; extend its PYTHONPATH, if any
    _build_problems: tuple[Problem, ...]
    _probes: Path

    def doubts(self) -> list[Problem]:
        """Why the runs so far may not have exercised this snapshot's code."""
        return [*self._build_problems, *reported_leaks(self._probes)]


@contextlib.contextmanager
def snapshot(
    repo: Repo, listing: Listing, policy: Policy, *, head: str | None
) -> Iterator[Snapshot]:
    """A repository outside the user's that holds `listing`, for the length of a `with` block."""
    with _scratch_folder(outside=repo.root) as scratch:
        try:
            built = _build(repo, listing, policy, head, scratch)
        except OSError as error:
            raise GateError(f"cannot make a snapshot in {scratch.parent}: {error}") from error
        yield built


def _build(
    repo: Repo, listing: Listing, policy: Policy, head: str | None, scratch: Path
) -> Snapshot:
    root = scratch / "tree" / (repo.root.name or "repo")
    probes = scratch / "probes"
    problems = check_out(repo.root, root, listing, head)
    absent = left_behind(repo.root, root)
    venvs = find_venvs(repo.root, absent)
    relocation = Relocation(checkouts_of(repo), root, tuple(venvs))

    carry(relocation, absent, listing, policy.carry)
    relink_strict_installs(relocation, absent)
    mirror_node_modules(relocation, absent)
    overlays = overlay_venvs(venvs, relocation, listing, scratch / "venvs", probes)
    env = relocated_variables(relocation, overlays.by_venv)
    env |= install_probes(probes, relocation, env)

    if policy.setup:
        problems += _run_setup(policy, root, env)
    else:
        problems += overlays.not_rebuilt
    return Snapshot(root, env, tuple(problems), probes)


def _run_setup(policy: Policy, root: Path, env: Mapping[str, str]) -> list[Problem]:
    ended = process.run(policy.setup, cwd=root, timeout=policy.timeout, env=env)
    if ended.exit_code == 0:
        return []
    how = "timed out" if ended.exit_code is None else f"exited {ended.exit_code}"
    last_lines = excerpt(ended.output, root).strip().splitlines()[-3:]
    message = "\n".join([f"the snapshot's setup command {how}", *last_lines])
    remedy = f"make [snapshot] setup in {POLICY_FILE} work in a fresh clone"
    return [Problem(Code.SNAPSHOT_UNRELIABLE, message, remedy)]


@contextlib.contextmanager
def _scratch_folder(*, outside: Path) -> Iterator[Path]:
    """A temporary folder that does not outlast its use, however the process ends."""
    parent = _temporary_folder(outside)
    prefix = f"gptodo-proof-snapshot-{_pid_namespace()}-"
    folder = parent / f"{prefix}{os.getpid()}-{os.urandom(4).hex()}"
    try:
        try:
            folder.mkdir(mode=0o700)
        except OSError as error:
            raise GateError(f"cannot make a snapshot in {parent}: {error.strerror}") from error
        _remove_leftovers(folder, prefix)
        yield folder
    finally:
        try:
            _remove(folder)
        except KeyboardInterrupt:
            _remove(folder)
            raise


def _temporary_folder(outside: Path) -> Path:
    # Inside the checkout, tools that search upwards would find the user's files.
    for name in (tempfile.gettempdir(), "/tmp", "/var/tmp"):
        folder = Path(name).resolve()
        if folder.is_dir() and not folder.is_relative_to(outside):
            return folder
    raise GateError("a snapshot needs a temporary folder outside the repository; set TMPDIR")


def _pid_namespace() -> str:
    """Where our process ids mean something. Containers and hosts can share a temporary folder."""
    space = platform.node()
    with contextlib.suppress(OSError):
        space += str(Path("/proc/self/ns/pid").readlink())
    return f"{zlib.crc32(os.fsencode(space)):08x}"


def _remove_leftovers(ours: Path, prefix: str) -> None:
    """Remove the folders of this user's runs that were killed."""
    for folder in ours.parent.glob(f"{prefix}*"):
        pid = folder.name.removeprefix(prefix).partition("-")[0]
        if not pid.isdecimal() or int(pid) == os.getpid():
            continue
        import psutil  # slow to load, and there are seldom leftovers

        with contextlib.suppress(OSError):
            same_user = folder.lstat().st_uid == ours.stat().st_uid
            if same_user and not folder.is_symlink() and not psutil.pid_exists(int(pid)):
                _remove(folder)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        return
    # Evidence left read-only folders, as Go's module cache does.
    for parent, children, _ in os.walk(folder):
        for child in (Path(parent, name) for name in children):
            if not child.is_symlink():
                with contextlib.suppress(OSError):
                    child.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
