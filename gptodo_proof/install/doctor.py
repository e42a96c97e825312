"""The ways in which a gate can be silently off, each with its fix."""

import difflib
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gptodo_proof.checks.entries import is_known_check, nearest_check
from gptodo_proof.gate.project import Project
from gptodo_proof.install import arming as claude
from gptodo_proof.install import framework, git_hook, ignores, launcher
from gptodo_proof.install.blocks import block_in, read_text
from gptodo_proof.install.hook_script import calls_the_gate, obstacle
from gptodo_proof.install.hook_site import HOOK, HookSite
from gptodo_proof.model.errors import GateError
from gptodo_proof.model.findings import Severity
from gptodo_proof.model.policy import POLICY_FILE
from gptodo_proof.model.task import Task
from gptodo_proof.store.layout import proof_home
from gptodo_proof.system.checkout import files_mentioning, uncommitted_files
from gptodo_proof.system.git import Repo
from gptodo_proof.text.encoding import decode
from gptodo_proof.text.wording import some_of
from gptodo_proof.trackers.front_matter import read_front_matter
from gptodo_proof.trackers.table import LABEL_KEYS
from gptodo_proof.trackers.task_file import CHECK_KEYS, LABEL, items, parse_task

_INIT = "gptodo-proof init"


@dataclass(frozen=True)
class Ailment:
    code: str
    message: str
    remedy: str
    severity: Severity = Severity.ERROR


def diagnose(repo: Repo) -> list[Ailment]:
    found: list[Ailment] = []
    for examine in (hook_ailments, _ignored_proof, _policy_and_tasks, _launcher, _claude_hooks):
        try:
            found.extend(examine(repo))
        except GateError as error:
            found.append(Ailment("unreadable-file", str(error), "correct that file"))
    return found


def hook_ailments(repo: Repo) -> Iterator[Ailment]:
    site = HookSite.of(repo)
    entry = framework.find_entry(site.framework_config) if site.runs_framework else None
    scripts = [site.script]
    if site.is_global and site.runs_repository_hook and site.own_script:
        scripts.append(site.own_script)
    if site.runs_framework:
        scripts.append(site.script.with_name(f"{HOOK}.legacy"))
    callers = [script for script in scripts if calls_the_gate(read_text(script))]

    if not callers and entry is None:
        yield _no_hook(site)
    elif not site.is_called:
        yield _hook_not_runnable(site)
    elif entry and not callers and not framework.runs_on_commit(entry):
        message = f"our entry in {site.shown(site.framework_config)} does not run on commit"
        yield Ailment("hook-not-called", message, "give it `stages: [pre-commit]`")
    elif entry and framework.HOOK_ID in os.environ.get("SKIP", ""):
        yield Ailment("hook-not-called", "SKIP names our hook", "unset SKIP")
    elif site.is_husky and os.environ.get("HUSKY") == "0":
        yield Ailment("hook-not-called", "HUSKY=0 turns every hook off", "unset HUSKY")
    for script in callers:
        if stopped := obstacle(read_text(script)):
            line, how, remedy = stopped
            yield Ailment("hook-not-called", f"{site.shown(script)}:{line}: the hook {how}", remedy)
    for script in [*callers, git_hook.gate_script(repo)]:
        if (python := _python_of(script)) and not _has_us(python):
            message = f"{site.shown(script)} starts {python}, which no longer has gptodo-proof"
            yield Ailment("tool-gone", message, _INIT)
            break


def _no_hook(site: HookSite) -> Ailment:
    own = site.own_script
    if site.is_global:
        message = f"core.hooksPath sends git to {site.folder}, which does not call the gate"
        script = f'"$(git rev-parse --git-common-dir)/hooks/{HOOK}"'
        remedy = (
            f"git config core.hooksPath {shlex.quote(str(site.repo.common_dir / 'hooks'))}"
            f" && {_INIT}\nor, to keep the hooks there running, add to its {HOOK}:\n"
            f"[ ! -x {script} ] || {script} || exit"
        )
        return Ailment("hook-not-called", message, remedy)
    if own and own != site.script and calls_the_gate(read_text(own)):
        message = f"git never calls {site.shown(own)}: core.hooksPath is {site.shown(site.folder)}"
        return Ailment("hook-not-called", message, _INIT)
    return Ailment("hook-missing", f"{site.shown(site.script)} does not call the gate", _INIT)


def _hook_not_runnable(site: HookSite) -> Ailment:
    if site.is_husky:
        message = f"husky has not generated {site.shown(site.folder)} in this checkout"
        return Ailment("hook-not-called", message, "npx husky")
    message = f"git skips {site.shown(site.script)}, which is not executable"
    return Ailment("hook-not-called", message, f"chmod +x {shlex.quote(str(site.script))}")


def _python_of(script: Path) -> str:
    found = re.search(r"(?m)^ *python=(.+)$", block_in(read_text(script)))
    return shlex.split(found[1])[0] if found else ""


def _has_us(python: str) -> bool:
    command = [python, "-P", "-c", "import gptodo_proof"]
    runnable = os.access(python, os.X_OK)
    return runnable and subprocess.run(command, capture_output=True, check=False).returncode == 0


def _ignored_proof(repo: Repo) -> Iterator[Ailment]:
    if sources := sorted(set(ignores.ignored_proof(repo).values())):
        message = f"git ignores manifests, receipts or acceptances, by {' and '.join(sources)}"
        yield Ailment("proof-ignored", message, _INIT)


def _policy_and_tasks(repo: Repo) -> Iterator[Ailment]:
    project = Project(repo)
    yield from _unknown_checks(project.policy.checks, f"[gate] checks of {POLICY_FILE}")
    if repo.head and uncommitted_files(repo, [POLICY_FILE], ignored=True):
        message = f"the commit hook and audit do not see the uncommitted {POLICY_FILE}"
        yield Ailment("policy-differs", message, "commit it, on its own", Severity.WARNING)
    every_task = project.tasks()
    yield from _tasks_out_of_sight(project, every_task)
    tasks = [task for task in every_task if not task.is_done(project.policy.done_states)]
    for task in tasks:
        yield from _unknown_checks(task.checks, task.path)
        if task.problem:
            yield Ailment("unreadable-task", task.problem, "correct that line")
        elif not task.gated:
            yield from _misspelt_opt_in(task, project.tree.read(task.path) or b"")
    if ignored := repo.ignored(task.path for task in tasks if task.gated):
        message = f"git ignores gated tasks, so no commit closes them: {some_of(ignored)}"
        yield Ailment("task-ignored", message, f"git add -f -- {shlex.join(ignored)}")


def _tasks_out_of_sight(project: Project, in_sight: list[Task]) -> Iterator[Ailment]:
    repo, folders = project.repo, project.task_dirs
    for folder in folders:
        if not (repo.root / folder).resolve().is_relative_to(repo.root):
            message = f"{folder}/ leads outside the repository, so no commit here closes its tasks"
            yield Ailment("task-ignored", message, "move the tasks into the repository")
    if any(task.gated for task in in_sight):
        return  # then an opt-in elsewhere is more likely an example or a fixture
    mentions = files_mentioning(repo, [CHECK_KEYS[0], LABEL], "*.md")
    parsed = (parse_task(*file) for file in project.tree.read_all(mentions).items())
    if paths := [task.path for task in parsed if task.checks and task.states]:
        message = f"gated tasks lie outside the task folders: {some_of(paths)}"
        remedy = f'list "{Path(paths[0]).parent}" in [tasks] dirs of {POLICY_FILE}'
        yield Ailment("task-ignored", message, remedy)


def _unknown_checks(checks: tuple[str, ...], place: str) -> Iterator[Ailment]:
    for check in checks:
        if not is_known_check(check):
            yield Ailment(
                "unknown-check", f'{place}: unknown check "{check}"', nearest_check(check)
            )


def _misspelt_opt_in(task: Task, data: bytes) -> Iterator[Ailment]:
    front = read_front_matter(decode(data).text)
    keys = [field.key for field in front.fields] if front else []
    for key in set(difflib.get_close_matches(CHECK_KEYS[0], keys, cutoff=0.8)) - set(CHECK_KEYS):
        message = f"{task.path} is not gated: nothing reads its `{key}`"
        yield Ailment("misspelt-opt-in", message, f"rename it to {CHECK_KEYS[0]}")
    labels = [
        label for f in (front.named(*LABEL_KEYS) if front else ()) for label in items(f.value)
    ]
    for label in difflib.get_close_matches(LABEL, labels, cutoff=0.85):
        message = f"{task.path} is not gated: nothing reads its label `{label}`"
        yield Ailment("misspelt-opt-in", message, f"rename it to {LABEL}")


def _launcher(repo: Repo) -> Iterator[Ailment]:
    if launcher.launcher_is_first_on_path():
        return
    first = shutil.which(launcher.NAME)
    cause = f"{first} comes first on PATH" if first else "no gptodo is on PATH"
    message = f"`gptodo close-check` does not work: {cause}"
    folders = [*map(Path, os.get_exec_path()), proof_home() / "bin"]
    if installed := next(filter(launcher.is_launcher, (f / launcher.NAME for f in folders)), None):
        yield Ailment("wrong-gptodo", message, launcher.path_line(installed))
    else:  # commits are gated all the same
        yield Ailment("no-launcher", message, "gptodo-proof shim install", Severity.WARNING)


def _claude_hooks(repo: Repo) -> Iterator[Ailment]:
    project = repo.root / claude.PROJECT_SETTINGS
    files = (project, project.with_suffix(".local.json"), Path.home() / claude.PROJECT_SETTINGS)
    if project.parent.is_dir() and not any(map(claude.is_armed, files)):
        message = "Claude Code's claims are not checked when it stops"
        yield Ailment("not-armed", message, "gptodo-proof arm", Severity.WARNING)
