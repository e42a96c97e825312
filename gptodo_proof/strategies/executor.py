"""Runs evidence on the judged code, or on variants of it, once each."""

import contextlib
import dataclasses
import json
from collections.abc import Callable, Iterator
from functools import cached_property

from gptodo_proof.gate.manifest_index import ManifestIndex
from gptodo_proof.model.evidence import SHELL_KINDS, Evidence, Outcome
from gptodo_proof.model.findings import Code
from gptodo_proof.model.policy import Policy
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.store import layout
from gptodo_proof.store.caches import RunCache, cache_key
from gptodo_proof.strategies import engine
from gptodo_proof.strategies.context import Progress, RunContext, no_progress
from gptodo_proof.system.checkout import tracked_among, unstaged_edits
from gptodo_proof.system.git import Repo
from gptodo_proof.system.listing import Listing, WorkListing, differences, digest, list_work_tree
from gptodo_proof.system.trees import Tree, WorkTree
from gptodo_proof.text.wording import some_of


@dataclasses.dataclass(frozen=True)
class Bench:
    context: RunContext
    changed_files: Callable[[], list[str]]  # tracked, and no longer as they were judged
    doubt: Callable[[Outcome], tuple[str, str] | None] = lambda outcome: None  # reason, remedy

    def judge(self, evidence: Evidence) -> Outcome:
        outcome = engine.judge(evidence, self.context)
        if evidence.path:  # a file was only looked at
            return outcome
        if doubt := self.doubt(outcome):
            reason, remedy = doubt
            return dataclasses.replace(
                outcome, code=Code.SNAPSHOT_UNRELIABLE, reason=reason, remedy=remedy
            )
        changed = [
            path for path in self.changed_files() if layout.is_code(path, self.context.policy)
        ]
        if not changed:
            return outcome
        reason = f"tracked files changed while it ran: {some_of(changed)}"
        if outcome.verdict is Verdict.FAIL:
            return dataclasses.replace(outcome, note=reason)
        remedy = "cite a command that leaves the code alone, or list them in [fingerprint] exclude"
        return dataclasses.replace(outcome, code=Code.CODE_CHANGED, reason=reason, remedy=remedy)


def in_place(context: RunContext, repo: Repo, before: WorkListing) -> Bench:
    def changed_files() -> list[str]:
        now = list_work_tree(repo, layout.bulk_globs(context.policy), others=False)
        return [p for p in differences(before, now) if p in before and p not in before.untracked]

    return Bench(context, changed_files)


@contextlib.contextmanager
def in_snapshot(
    context: RunContext, repo: Repo, listing: Listing, head: str | None
) -> Iterator[Bench]:
    from gptodo_proof.snapshot import missing_ignored_files, snapshot

    with contextlib.ExitStack() as stack:
        with context.progress("making a snapshot"):
            copy = stack.enter_context(snapshot(repo, listing, context.policy, head=head))

        def changed_files() -> list[str]:
            changed = unstaged_edits(copy.root)
            tracked = tracked_among(repo, changed)
            return [path for path in changed if path in tracked]

        def doubt(outcome: Outcome) -> tuple[str, str] | None:
            for found in copy.doubts():
                return found.message, found.remedy
            absent = (
                [] if outcome.passed else missing_ignored_files(repo, copy.root, outcome.output)
            )
            if not absent:
                return None
            return (
                f"{outcome.reason}, in a snapshot that lacks the ignored {some_of(absent)}",
                "commit it if it is source; if it is generated, commit "
                f"`carry = {json.dumps(absent[:5])}` under [snapshot] in .proof.toml",
            )

        yield Bench(
            dataclasses.replace(context, root=copy.root, env=copy.env), changed_files, doubt
        )


@dataclasses.dataclass
class Runs:
    """The runs that a stretch of judging asked for."""

    outcomes: dict[str, Outcome] = dataclasses.field(default_factory=dict)
    held: bool = False  # set it if what they showed was no refusal


class Executor(contextlib.ExitStack):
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
        self._site = RunContext(
            self.repo.root, policy, self.repo, deadline=deadline, progress=progress
        )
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
            from gptodo_proof.runners.detection import project_command  # most name their own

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
            bench, context=dataclasses.replace(bench.context, itemise=self.itemise)
        )

    def _disk_will_do(self, evidence: Evidence) -> bool:
        if isinstance(self.tree, WorkTree):
            return True
        # A file outside the fingerprint, such as a journal, can differ while the code does not.
        outside = bool(evidence.path) and not layout.is_code(evidence.path, self.policy)
        return not (self.left_out or outside)
