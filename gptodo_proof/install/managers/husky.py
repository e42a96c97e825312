"""Husky 9. It generates `.husky/_`, whose hooks run the user's scripts in the folder above."""

import os
from collections.abc import Iterable
from pathlib import Path

from gptodo_proof.install.commit_hook import HOOK, CommitHook, not_called
from gptodo_proof.install.journal import Journal
from gptodo_proof.install.managers.base import HookManager
from gptodo_proof.install.managers.plain_git import add_to_script
from gptodo_proof.model.findings import Problem
from gptodo_proof.model.policy import Policy


class Husky(HookManager):
    """The gate goes into the user's script, and comes out of it as for plain git."""

    def is_in_use(self, hook: CommitHook) -> bool:
        return self.script_behind(hook.folder) is not None

    def script_behind(self, folder: Path) -> Path | None:
        is_generated = folder.parent.name == ".husky" or (folder / "h").is_file()
        return folder.parent / HOOK if folder.name == "_" and is_generated else None

    def add_gate(self, hook: CommitHook, policy: Policy, journal: Journal) -> Iterable[str]:
        return add_to_script(hook, policy, journal, run_by_shell=True)

    def why_gate_is_skipped(self, hook: CommitHook, *, in_script: bool) -> Problem | None:
        if not hook.is_runnable:
            message = f"husky has not generated {hook.shown(hook.folder)} in this checkout"
            return not_called(message, "npx husky")
        if os.environ.get("HUSKY") == "0":
            return not_called("HUSKY=0 turns every hook off", "unset HUSKY")
        return None
