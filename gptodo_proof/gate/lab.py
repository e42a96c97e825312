"""Runs evidence on the code under judgement, or on variants of it, once each."""

import contextlib
import dataclasses
from collections.abc import Iterator
from functools import cached_property

from gptodo_proof.gate.bench import Bench, in_place, in_snapshot
from gptodo_proof.model.evidence import SHELL_KINDS, Evidence, Outcome
from gptodo_proof.model.policy import Policy
from gptodo_proof.store import layout
from gptodo_proof.store.manifests import ManifestIndex
from gptodo_proof.store.runs import RunCache, cache_key
from gptodo_proof.strategies.site import Progress, Site, no_progress
from gptodo_proof.system.listing import Listing, WorkListing, differences, digest, list_work_tree
from gptodo_proof.system.trees import Tree, WorkTree


@dataclasses.dataclass
class Runs:
    """The runs that a stretch of judging asked for."""

    outcomes: dict[str, Outcome] = dataclasses.field(default_factory=dict)
    held: bool = False  # set it if what they showed was no refusal


class Lab(contextlib.ExitStack):
    """One tree under one policy. Share it between tasks; leaving it removes its snapshots.

    With `reuse`, a local PASS for the same code, packet and policy stands in for running again.
    Without `cache`, nothing is read from or left for other runs.
    """

    def __init__(
        self,
        tree: Tree,
        policy: Policy,
        *,
        reuse: bool = False,
        cache: bool = True,
        progress: Progress = no_progress,
        deadline: float | None = None,
    ) -> None:
        super().__init__()
        self.tree, self.policy, self.repo = tree, policy, tree.repo
        self.manifests = ManifestIndex(tree)
        self.itemise = False
        self._reuse = reuse
        self._cache = RunCache(self.repo.local_state / "runs") if cache else None
        self._site = Site(self.repo.root, policy, self.repo, deadline=deadline, progress=progress)
        self._benches: dict[str, Bench] = {}
        self._seen: dict[str, Outcome] = {}
        self._watching: list[Runs] = []

    @cached_property
    def on_disk(self) -> WorkListing:
        """The work tree, as it was before anything ran."""
        return list_work_tree(self.repo, layout.bulk_globs(self.policy))

    @cached_property
    def code(self) -> Listing:
        judged = self.on_disk if isinstance(self.tree, WorkTree) else self.tree.listing()
        return layout.code_of(judged, self.policy)

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.code)

    @cached_property
    def left_out(self) -> list[str]:
        """The code that differs between the work tree and the judged tree."""
        return differences(self.code, layout.code_of(self.on_disk, self.policy))

    @cached_property
    def listing(self) -> Listing:
        """The judged tree with its tasks and state, which evidence may read."""
        return {**self.tree.listing(), **self.code}

    def run(self, evidence: Evidence, on: Listing | None = None, *, repeat: int = 0) -> Outcome:
        """Check `evidence` on the judged code, or in a snapshot of `on`.

        Asking again gives the same outcome without running, unless `repeat` differs.
        """
        where = "" if on is None else digest(layout.code_of(on, self.policy))
        key = cache_key(where, self._identity(evidence), self.itemise, repeat, self.policy.digest)
        if where and self._cache and key not in self._seen:
            self._seen |= self._cache.load(key)
        if key not in self._seen:
            self._seen[key] = self._bench(evidence, on, where).judge(evidence)
        for runs in self._watching if evidence.kind in SHELL_KINDS else ():
            runs.outcomes[f"{'snapshot' if where else 'judged'} {key}"] = self._seen[key]
        return dataclasses.replace(self._seen[key], evidence=evidence)

    @contextlib.contextmanager
    def keeping_snapshot_runs(self) -> Iterator[Runs]:
        """Cache the runs on other trees, if they held. A refusal is always made afresh."""
        with self._watch() as runs:
            yield runs
        for name, outcome in runs.outcomes.items() if self._cache else ():
            place, key = name.split()
            if place == "snapshot" and not (runs.held and outcome.reused):
                self._settle(key, {key: outcome}, runs.held)

    @contextlib.contextmanager
    def keeping_a_pass(self, *question: object) -> Iterator[Runs]:
        """Remember all the runs that answered `question` with a PASS on this code."""
        key = cache_key(self.fingerprint, self.policy.digest, *question)
        if self._cache and self._reuse:
            self._seen = self._cache.load(key) | self._seen
        with self._watch() as runs:
            yield runs
        self._settle(key, {name.split()[1]: ran for name, ran in runs.outcomes.items()}, runs.held)

    def _settle(self, key: str, outcomes: dict[str, Outcome], held: bool) -> None:
        if self._cache and held and outcomes:
            self._cache.save(key, outcomes)
        elif self._cache:
            self._cache.drop(key)

    @contextlib.contextmanager
    def _watch(self) -> Iterator[Runs]:
        self._watching.append(Runs())
        try:
            yield self._watching[-1]
        finally:
            self._watching.pop()

    def _identity(self, evidence: Evidence) -> object:
        """Equal for evidence that runs the same thing under another label."""
        # An allow list treats the project's own command and a cited one differently.
        if evidence.kind not in SHELL_KINDS or self.policy.allow is not None:
            return evidence
        command = evidence.command
        if not command:
            from gptodo_proof.strategies.detection import project_command  # most name their own

            command = project_command(evidence.kind, self.repo.root / evidence.cwd, self.policy)
        return (command or evidence.kind, evidence.cwd, evidence.exit_code, evidence.timeout)

    def _bench(self, evidence: Evidence, on: Listing | None, where: str) -> Bench:
        if on is None and not self._disk_will_do(evidence):
            on, where = self.listing, self.fingerprint
        if where not in self._benches:
            self._benches[where] = (
                in_place(self._site, self.repo, self.on_disk)
                if on is None
                else self.enter_context(in_snapshot(self._site, self.repo, on, self.tree.tip))
            )
        bench = self._benches[where]
        return dataclasses.replace(
            bench, site=dataclasses.replace(bench.site, itemise=self.itemise)
        )

    def _disk_will_do(self, evidence: Evidence) -> bool:
        if isinstance(self.tree, WorkTree):
            return True
        # A file outside the fingerprint, such as a journal, can differ while the code does not.
        outside = bool(evidence.path) and not layout.is_code(evidence.path, self.policy)
        return not (self.left_out or outside)
