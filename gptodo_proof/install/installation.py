"""The steps of `init`, and their reversal."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from gptodo_proof.install import arming as claude
from gptodo_proof.install import framework, git_hook, ignores, lint_whitelist
from gptodo_proof.install.blocks import block_in, read_text, remove_block, write_text
from gptodo_proof.install.hook_site import HOOK, HookSite
from gptodo_proof.install.journal import SETUP_FOLDER, Journal
from gptodo_proof.model.errors import GateError
from gptodo_proof.model.policy import Policy
from gptodo_proof.store.config import policy_in
from gptodo_proof.system.files import inside
from gptodo_proof.system.git import Repo
from gptodo_proof.trackers.tasks import note_task_links

_REMOVERS: dict[str, Callable[[Path], object]] = {
    "block": remove_block,
    "hook": git_hook.remove_from_hook,
    "entry": framework.remove_entry,
    "whitelist": lint_whitelist.remove_from_whitelist,
    "claude": claude.disarm,
}


@dataclass
class Done:
    changes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def set_up(repo: Repo, *, with_claude: bool) -> Done:
    """A step that cannot be done does not keep the others from being done."""
    site, journal, done = HookSite.of(repo), Journal(repo), Done()
    steps = [
        _gate_commits(site, policy_in(repo.root), journal),
        _let_proof_in(repo, journal),
        _quiet_gptodo_lint(repo, journal),
        *([_arm_claude(repo, journal)] if with_claude else []),
    ]
    for step in steps:
        try:
            done.changes.extend(step)
        except GateError as error:
            done.problems.append(str(error))
        except OSError as error:
            done.problems.append(f"{error.filename}: {error.strerror}")
    return done


def _gate_commits(site: HookSite, policy: Policy, journal: Journal) -> Iterator[str]:
    script = git_hook.gate_script(site.repo)
    is_stale = read_text(script) != git_hook.gate_text()
    write_text(script, git_hook.gate_text(), executable=True)
    note_task_links(site.repo, policy.task_dirs)

    config = site.framework_config
    other_config = any(
        (site.repo.root / n).exists() for n in ("prek.toml", ".pre-commit-config.yml")
    )
    by_framework = site.runs_framework and (config.exists() or not other_config)
    file = site.editable_script
    if is_stale and (by_framework or not (file and site.is_private(file))):
        yield f"Wrote {site.shown(script)}, which this clone's hook calls"
    # Until someone runs `pre-commit install`, an entry alone would gate nothing.
    if file and not by_framework:
        yield from git_hook.install_hook(site, file, policy, journal)
    if by_framework or config.exists():
        config = inside(site.repo.root, str(config))
        if (text := framework.with_entry(config, policy)) != read_text(config):
            with journal.watching(config, "entry"):
                write_text(config, text)
            name = site.shown(config)
            yield f"Added an entry to {name}; before you commit, run git add {name}"


def _let_proof_in(repo: Repo, journal: Journal) -> Iterator[str]:
    for name in ignores.let_proof_in(repo, journal):
        yield f"Added exceptions to {name}, so that git carries manifests and receipts"
    if sources := set(ignores.ignored_proof(repo).values()):
        raise GateError(f"git still ignores proof; remove the rule from {', '.join(sources)}")


def _quiet_gptodo_lint(repo: Repo, journal: Journal) -> Iterator[str]:
    if (repo.root / "pyproject.toml").is_file():
        file = inside(repo.root, "pyproject.toml")
        with journal.watching(file, "whitelist"):
            changed = lint_whitelist.whitelist(file)
        if changed:
            yield f"Added {lint_whitelist.FIELD} to gptodo's lint whitelist in pyproject.toml"


def _arm_claude(repo: Repo, journal: Journal) -> Iterator[str]:
    file = inside(repo.root, claude.PROJECT_SETTINGS)
    with journal.watching(file, "claude"):
        changed = claude.arm(file)
    if changed:
        yield f"Added the Claude Code hooks to {claude.PROJECT_SETTINGS}"


def take_down(repo: Repo) -> Iterator[str]:
    site, folder = HookSite.of(repo), repo.common_dir / SETUP_FOLDER
    was_set_up = folder.exists()
    # The hooks folder may have been changed since.
    hooks = list(dict.fromkeys(filter(None, [site.editable_script, site.own_script])))
    for hook in hooks:
        yield from git_hook.unwrap_hook(site, hook)
    for file, verb in Journal(repo).undo(_REMOVERS):
        yield f"{verb} {site.shown(file)}"

    # What came with the clone is the team's, unless there is nothing else to remove.
    marked = [name for hook in hooks for name in (hook, hook.with_name(f"{HOOK}.legacy"))]
    for file in [*marked, site.framework_config, repo.root / ".gitignore"]:
        if not block_in(read_text(file)):
            continue
        if was_set_up and not site.is_private(file):
            yield f"Left {site.shown(file)} as it was before init; uninstall again to edit it too"
        else:
            (git_hook.remove_from_hook if file in marked else remove_block)(file.resolve())
            yield f"Took our part out of {site.shown(file)}"
    for ours in (folder, repo.local_state):
        shutil.rmtree(ours, ignore_errors=True)
