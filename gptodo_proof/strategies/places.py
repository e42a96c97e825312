"""Where evidence runs, in the checkout or in a snapshot, and what that does to its result."""

import contextlib
import dataclasses
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

from gptodo_proof.model.evidence import Outcome
from gptodo_proof.model.findings import Code, Problem
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.store import layout
from gptodo_proof.store.fingerprint import JudgedCode
from gptodo_proof.strategies.context import RunContext
from gptodo_proof.strategies.runs import Caveats
from gptodo_proof.system.checkout import tracked_among, unstaged_edits
from gptodo_proof.system.listing import Listing, differences, list_work_tree
from gptodo_proof.text.wording import some_of

if TYPE_CHECKING:
    from gptodo_proof.snapshot import Snapshot


class Place(Protocol):
    context: RunContext

    def caveats(self, failure: str) -> Caveats:
        """Of the run that has just ended. `failure` is its output, if it did not go well."""


class InCheckout:
    def __init__(self, context: RunContext, code: JudgedCode) -> None:
        self.context = context
        self._code = code
        self._before = code.on_disk

    def caveats(self, failure: str) -> Caveats:
        policy, before = self._code.policy, self._before
        now = list_work_tree(self._code.repo, layout.bulk_globs(policy), others=False)
        tracked = [p for p in differences(before, now) if p in before and p not in before.untracked]
        return Caveats(changed_files=tuple(p for p in tracked if layout.is_code(p, policy)))


class InSnapshot:
    def __init__(self, context: RunContext, code: JudgedCode, copy: "Snapshot") -> None:
        self.context = dataclasses.replace(context, root=copy.root, env=copy.env)
        self._code = code
        self._copy = copy

    def caveats(self, failure: str) -> Caveats:
        from gptodo_proof.snapshot import missing_ignored_files

        if flaws := self._copy.doubts():
            return Caveats(flaws[0])
        repo, root = self._code.repo, self._copy.root
        tracked = sorted(tracked_among(repo, unstaged_edits(root)))
        return Caveats(
            missing_files=tuple(missing_ignored_files(repo, root, failure)),
            changed_files=tuple(p for p in tracked if layout.is_code(p, self._code.policy)),
        )


@contextlib.contextmanager
def in_snapshot(context: RunContext, code: JudgedCode, listing: Listing) -> Iterator[Place]:
    from gptodo_proof.snapshot import snapshot  # a plain close-check makes none

    with contextlib.ExitStack() as stack:
        with context.progress("making a snapshot"):
            building = snapshot(code.repo, listing, code.policy, head=code.tree.tip)
            copy = stack.enter_context(building)
        yield InSnapshot(context, code, copy)


def with_caveats(outcome: Outcome, caveats: Caveats) -> Outcome:
    """INCONCLUSIVE where the run may not have been about the code."""
    if caveats.snapshot_flaw:
        return outcome.refused_for(caveats.snapshot_flaw)
    if caveats.missing_files and not outcome.passed:
        return outcome.refused_for(_lack_of(caveats.missing_files, outcome))
    if not caveats.changed_files:
        return outcome
    reason = f"tracked files changed while it ran: {some_of(caveats.changed_files)}"
    if outcome.verdict is Verdict.FAIL:
        return dataclasses.replace(outcome, note=reason)
    remedy = "cite a command that leaves the code alone, or list them in [fingerprint] exclude"
    return outcome.refused_for(Problem(Code.CODE_CHANGED, reason, remedy))


def _lack_of(files: tuple[str, ...], outcome: Outcome) -> Problem:
    reason = f"{outcome.reason}, in a snapshot that lacks the ignored {some_of(files)}"
    remedy = (
        "commit it if it is source; if it is generated, commit "
        f"`carry = {json.dumps(files[:5])}` under [snapshot] in .proof.toml"
    )
    return Problem(Code.SNAPSHOT_UNRELIABLE, reason, remedy)
