"""The rule that chooses a project's commits. It never runs the gate."""

import re
from collections.abc import Iterator
from itertools import islice

from replay.commit import CHECKS, Commit
from replay.project import Clone

MAX_CANDIDATES = 10
SAYS_FIX = re.compile(r"\b(bug|hot)?fix", re.IGNORECASE)


def choose(clone: Clone) -> None:
    """Print the project's `commits` and `dropped` for real_fixes.toml."""
    kept = dropped = 0
    print(f"# {clone.project.name}\ncommits = [")
    for commit in islice(candidates(clone), MAX_CANDIDATES):
        if reason := reason_to_drop(commit):
            dropped += 1
            print(f"  # {commit.id[:8]} is dropped: {reason}", flush=True)
            continue
        print(f'  {{ id = "{commit.id}", kind = "{commit.kind}" }},', flush=True)
        kept += 1
        if kept == clone.project.take:
            break
    print(f"]\ndropped = {dropped}", flush=True)


def candidates(clone: Clone) -> Iterator[Commit]:
    """The commits that change a test and a source file, newest first."""
    log = clone.git("log", "--no-merges", "--min-parents=1", "--format=%H %s", clone.project.head)
    for line in log.split("\n"):
        commit_id, _, subject = line.partition(" ")
        commit = Commit(clone, commit_id, "fix" if SAYS_FIX.search(subject) else "feature")
        if commit.test_files and commit.source_files:
            yield commit


def reason_to_drop(commit: Commit) -> str | None:
    commit.start_task(CHECKS[commit.kind])
    commit.apply()
    if not passes(commit):
        return "its tests do not pass"
    commit.start_task(CHECKS[commit.kind])
    commit.apply_all_but_source()
    if passes(commit):
        return "its tests pass on the parent's source"
    return None


def passes(commit: Commit) -> bool:
    return commit.clone.build().exit == 0 and commit.clone.run(commit.cited_line).exit == 0
