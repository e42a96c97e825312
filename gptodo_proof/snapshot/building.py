"""The steps that make a snapshot, in order."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gptodo_proof.model.errors import GateError
from gptodo_proof.model.findings import Code, Problem
from gptodo_proof.model.policy import POLICY_FILE, Policy
from gptodo_proof.snapshot import probe
from gptodo_proof.snapshot.checkout import check_out
from gptodo_proof.snapshot.ignored import carry, left_behind
from gptodo_proof.snapshot.installs import relink_strict_installs
from gptodo_proof.snapshot.node import mirror_node_modules
from gptodo_proof.snapshot.relocation import Relocation, checkouts_of
from gptodo_proof.snapshot.scratch import scratch_folder
from gptodo_proof.snapshot.variables import relocated_variables
from gptodo_proof.snapshot.venvs import find_venvs, overlay_venvs
from gptodo_proof.system import process
from gptodo_proof.system.git import Repo
from gptodo_proof.system.listing import Listing
from gptodo_proof.system.secrets import excerpt


@dataclass(frozen=True)
class Snapshot:
    root: Path
    env: Mapping[str, str]  # to add to the inherited environment; extend its PYTHONPATH, if any
    _flaws: tuple[Problem, ...]
    _probes: Path

    def doubts(self) -> list[Problem]:
        """Why the runs so far may not have exercised this snapshot's code."""
        return [*self._flaws, *probe.leaks(self._probes)]


@contextmanager
def snapshot(
    repo: Repo, listing: Listing, policy: Policy, *, head: str | None
) -> Iterator[Snapshot]:
    """A repository outside the user's that holds `listing`, for the length of a `with` block."""
    with scratch_folder(outside=repo.root) as scratch:
        try:
            built = _build(repo, listing, policy, head, scratch)
        except OSError as error:
            raise GateError(f"cannot make a snapshot in {scratch.parent}: {error}") from error
        yield built


def _build(
    repo: Repo, listing: Listing, policy: Policy, head: str | None, scratch: Path
) -> Snapshot:
    root, probes = scratch / "tree" / (repo.root.name or "repo"), scratch / "probes"
    flaws = check_out(repo.root, root, listing, head)
    absent = left_behind(repo.root, root)
    venvs = find_venvs(repo.root, absent)
    relocation = Relocation(checkouts_of(repo), root, foreign=tuple(venvs))

    carry(relocation, absent, listing, policy.carry)
    relink_strict_installs(relocation, absent)
    mirror_node_modules(relocation, absent)
    overlays, unbuilt = overlay_venvs(venvs, relocation, listing, scratch / "venvs", probes)
    env = relocated_variables(relocation, overlays)
    env |= probe.install(probes, relocation, env)

    flaws += _set_up(policy, root, env) if policy.setup else unbuilt
    return Snapshot(root, env, tuple(flaws), probes)


def _set_up(policy: Policy, root: Path, env: Mapping[str, str]) -> list[Problem]:
    ended = process.run(policy.setup, cwd=root, timeout=policy.timeout, env=env)
    if ended.exit_code == 0:
        return []
    how = "timed out" if ended.exit_code is None else f"exited {ended.exit_code}"
    last_words = excerpt(ended.output, root).strip().splitlines()[-3:]
    reason = "\n".join([f"the snapshot's setup command {how}", *last_words])
    return [
        Problem(
            Code.SNAPSHOT_UNRELIABLE,
            reason,
            f"make [snapshot] setup in {POLICY_FILE} work in a fresh clone",
        )
    ]
