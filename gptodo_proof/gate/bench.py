"""A place to run evidence, with the watch that tells whether its result can be trusted."""

import contextlib
import dataclasses
import json
from collections.abc import Callable, Iterator

from gptodo_proof.model.evidence import Evidence, Outcome
from gptodo_proof.model.findings import Code
from gptodo_proof.model.verdict import Verdict
from gptodo_proof.store import layout
from gptodo_proof.strategies import engine
from gptodo_proof.strategies.site import Site
from gptodo_proof.system.git import Repo, git_elsewhere, split_nul
from gptodo_proof.system.listing import Listing, WorkListing, differences, list_work_tree


@dataclasses.dataclass(frozen=True)
class Bench:
    site: Site
    changed_files: Callable[[], list[str]]  # tracked, and no longer as they were judged
    doubt: Callable[[Outcome], tuple[str, str] | None] = lambda outcome: None  # reason, remedy

    def judge(self, evidence: Evidence) -> Outcome:
        outcome = engine.judge(evidence, self.site)
        if evidence.path:  # a file was only looked at
            return outcome
        if doubt := self.doubt(outcome):
            reason, remedy = doubt
            return dataclasses.replace(
                outcome, code=Code.SNAPSHOT_UNRELIABLE, reason=reason, remedy=remedy
            )
        changed = [path for path in self.changed_files() if layout.is_code(path, self.site.policy)]
        if not changed:
            return outcome
        reason = f"tracked files changed while it ran: {some_of(changed)}"
        if outcome.verdict is Verdict.FAIL:
            return dataclasses.replace(outcome, note=reason)
        remedy = "cite a command that leaves the code alone, or list them in [fingerprint] exclude"
        return dataclasses.replace(outcome, code=Code.CODE_CHANGED, reason=reason, remedy=remedy)


def some_of(names: list[str], shown: int = 5) -> str:
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more


def in_place(site: Site, repo: Repo, before: WorkListing) -> Bench:
    def changed_files() -> list[str]:
        now = list_work_tree(repo, layout.bulk_globs(site.policy), others=False)
        return [p for p in differences(before, now) if p in before and p not in before.untracked]

    return Bench(site, changed_files)


@contextlib.contextmanager
def in_snapshot(site: Site, repo: Repo, listing: Listing, head: str | None) -> Iterator[Bench]:
    from gptodo_proof.system.snapshot import missing_ignored_files, snapshot

    with contextlib.ExitStack() as stack:
        with site.progress("making a snapshot"):
            copy = stack.enter_context(snapshot(repo, listing, site.policy, head=head))

        def changed_files() -> list[str]:
            changed = split_nul(
                git_elsewhere(
                    copy.root, "diff", "--name-only", "-z", "--ignore-submodules=untracked"
                )
            )
            tracked = set(split_nul(repo.run("ls-files", "-z", "--", *changed))) if changed else ()
            return [path for path in changed if path in tracked]

        def doubt(outcome: Outcome) -> tuple[str, str] | None:
            for found in copy.doubts():
                return found.reason, found.remedy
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

        yield Bench(dataclasses.replace(site, root=copy.root, env=copy.env), changed_files, doubt)
