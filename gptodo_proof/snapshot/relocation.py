"""Where a path in the user's checkout lies in the snapshot."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from gptodo_proof.system.checkout import linked_worktrees
from gptodo_proof.system.git import Repo

# What these hold is the same for every version of the project, so it stays where it is.
THIRD_PARTY = ("site-packages", "dist-packages", "node_modules", "__pypackages__", ".eggs", ".git")


@dataclass(frozen=True)
class Relocation:
    checkouts: tuple[Path, ...]  # the user's own, then the repository's other worktrees
    root: Path  # the snapshot
    foreign: tuple[Path, ...] = ()  # virtual environments, wherever they are

    @property
    def origin(self) -> Path:
        return self.checkouts[0]

    def moved(self, path: str | Path) -> Path | None:
        """The snapshot's counterpart, existing or not. None for what is not the project's."""
        real = Path(os.path.realpath(path))
        holders = [checkout for checkout in self.checkouts if real.is_relative_to(checkout)]
        if not holders:
            return None
        checkout = max(holders, key=lambda holder: len(holder.parts))
        relative = real.relative_to(checkout)
        # A venv may also be the folder around the checkout, or the checkout itself.
        in_venv = any(real.is_relative_to(v) and checkout in v.parents for v in self.foreign)
        if in_venv or any(part in THIRD_PARTY for part in relative.parts):
            return None
        return self.root / relative

    def in_source(self, text: str) -> str:
        """Python source with its quoted absolute paths moved."""

        def move(quoted: re.Match[str]) -> str:
            moved = self.moved(quoted[2])
            return repr(str(moved)) if moved else quoted[0]

        return re.sub(r"""(['"])(/[^\n\0]*?)\1""", move, text)


def is_free(place: Path) -> bool:
    """Whether something can be made at `place` without replacing a file or following a link."""
    blocked = any(parent.is_symlink() or parent.is_file() for parent in place.parents)
    return not blocked and not os.path.lexists(place)


def link(place: Path, target: Path) -> None:
    if is_free(place):
        place.parent.mkdir(parents=True, exist_ok=True)
        place.symlink_to(target)


def checkouts_of(repo: Repo) -> tuple[Path, ...]:
    """A linked worktree often shares a venv that was installed from another one."""
    others = linked_worktrees(repo)
    return tuple(dict.fromkeys([repo.root, *(o.resolve() for o in others if o != repo.common_dir)]))
