"""How HEAD moved in one checkout."""

from typing import NamedTuple

from gptodo_proof.system.git import Repo


class Move(NamedTuple):
    commit: str
    time: int
    action: str  # "commit: Fix", "pull: Fast-forward"; git does not translate these

    @property
    def line(self) -> str:
        return f"{self.commit} {self.time} {self.action}"


def moves(repo: Repo) -> list[Move]:
    """Newest first. Empty if reflogs are off."""
    if repo.head is None:
        return []
    layout = ("--no-show-signature", "--date=unix", "--format=%H %gd %gs")
    printed = repo.run("log", "-g", *layout, "HEAD", "--").decode(errors="replace")
    rows = (line.split(" ", 2) for line in printed.split("\n") if line)
    return [Move(commit, int(at.strip("HEAD@{}")), action) for commit, at, action in rows]
