"""The unstaged edits that pre-commit and prek take off the disk while their hooks run."""

import os
from collections.abc import Iterator
from pathlib import Path

from gptodo_proof.system.checkout import files_in_patch
from gptodo_proof.system.git import Repo


def edits_set_aside(repo: Repo) -> list[str]:
    """The paths in the patch of the hook manager that started us, if one did."""
    if not os.environ.get("PRE_COMMIT"):  # both set it
        return []
    return [path for patch in _patches() for path in files_in_patch(repo, patch)]


def _patches() -> Iterator[Path]:
    """Both name the patch by their process id. They keep old ones, whose ids come round again."""
    import psutil

    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    pre_commit = Path(os.environ.get("PRE_COMMIT_HOME") or cache / "pre-commit")
    prek = Path(os.environ.get("PREK_HOME") or cache / "prek") / "patches"
    try:
        starts = {parent.pid: parent.create_time() for parent in psutil.Process().parents()}
    except psutil.Error:
        return
    for pid, start in starts.items():
        named = (*pre_commit.glob(f"patch*-{pid}"), *prek.glob(f"*-{pid}.patch"))
        yield from (patch for patch in named if patch.stat().st_mtime > start - 2)
