"""What release 0.1.0 left in a repository keeps working once the package is upgraded in place."""

import importlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from committing import allowed, commit_all, refused
from editable import Venv
from gptodo_proof.model.policy import Policy
from gptodo_proof.store.config import parse_policy
from project import CHEAP, Project

ROOT = Path(__file__).parent.parent
RELEASE = "0f7a1a4"
POLICY = '[commands]\nlint = "test -f ok.txt"\n\n[evidence]\ntimeout = 90\n'
# The release's console script. An editable install keeps it across an upgrade.
SCRIPT = """\
#!{python}
import sys
from gptodo_proof.doors.main import main
sys.exit(main())
"""
USE_THE_API = """\
import gptodo_proof
from gptodo_proof import Finding, GateError, Outcome, Receipt, Verdict, close_check
from gptodo_proof.doors.main import main
from gptodo_proof.model.findings import Code

assert {"Finding", "GateError", "Outcome", "Receipt", "Verdict", "close_check"} <= set(
    gptodo_proof.__all__
)
receipt = close_check("fix-discount")
assert isinstance(receipt, Receipt) and receipt.verdict is Verdict.PASS
assert [(found.code, found.accepted) for found in receipt.findings] == [(Code.KNOWN_GAP, True)]
assert main(["close-check", "unproven"]) == 1
"""
# Prints `MODULE NAME` for each public name, and `MODULE CLASS MEMBER` for what classes hold.
LIST_THE_MODEL = """\
import importlib, inspect, pkgutil
import gptodo_proof.model

for found in pkgutil.iter_modules(gptodo_proof.model.__path__, "gptodo_proof.model."):
    for name, value in vars(importlib.import_module(found.name)).items():
        imported = inspect.ismodule(value) or getattr(value, "__module__", found.name) != found.name
        if name.startswith("_") or imported:
            continue
        print(found.name, name)
        if inspect.isclass(value):
            for member in {*vars(value), *getattr(value, "__dataclass_fields__", ())}:
                if not member.startswith("_"):
                    print(found.name, name, member)
"""


class Installed(Project):
    """A project whose commands come from the installation on PATH, not from this checkout."""

    def cli(self, *arguments, **options):
        return self.run("gptodo-proof", *arguments, **options)

    def claude_hook(self, event, **fields):
        """Run the command that the settings hold, as Claude Code would."""
        (group,) = json.loads(self.read(".claude/settings.json"))["hooks"][event]
        given = {"session_id": "one", "cwd": str(self.root), "hook_event_name": event, **fields}
        ended = self.run("sh", "-c", group["hooks"][0]["command"], stdin=json.dumps(given))
        return json.loads(allowed(ended) or "{}")


def install(venv, source):
    """Lay the package out as its wheel does, in place of any that is there."""
    package = venv.site / "gptodo_proof"
    shutil.rmtree(package, ignore_errors=True)
    shutil.copytree(source / "gptodo_proof", package)
    for folder in ("schemas", "hooks"):
        shutil.copytree(source / folder, package / folder)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"the git history lacks commit {RELEASE}; run git fetch --unshallow")
    folder = tmp_path_factory.mktemp("release")
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return folder


@pytest.fixture
def venv(release, tmp_path, monkeypatch):
    """The release, first on PATH."""
    venv = Venv.create(tmp_path / "venv")
    install(venv, release)
    script = venv.root / "bin" / "gptodo-proof"
    script.write_text(SCRIPT.format(python=venv.python))
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent), prepend=os.pathsep)
    return venv


@pytest.fixture
def launcher(tmp_path):
    return tmp_path / "launchers" / "gptodo"


@pytest.fixture
def upgraded(project, venv, launcher):
    """Two open tasks: `unproven`, and `fix-discount`, which passed with an accepted gap."""
    repo = Installed(project.root)
    repo.write(".proof.toml", POLICY)
    repo.write(".gitignore", "state/\n")
    repo.task("unproven")
    repo.open_task()

    allowed(repo.cli("init"))
    allowed(repo.cli("shim", "install", "--dir", launcher.parent))
    repo.manifest(CHEAP, known_gaps=["No refunds"])
    (gap,) = repo.close_check().json["findings"]
    allowed(repo.cli("accept", "fix-discount", gap["id"], "--reason", "Not ours"))
    allowed(repo.close_check())
    repo.commit("Prove it")
    assert repo.claude_hook("SessionStart", source="startup") == {}

    install(venv, ROOT)
    return repo


def test_the_commit_hook_refuses_a_false_close_and_passes_a_true_one(upgraded):
    upgraded.mark_done("unproven")
    refused(commit_all(upgraded))
    upgraded.git("reset", "-q", "--hard")
    upgraded.mark_done()
    assert "PASS" in allowed(commit_all(upgraded))


def test_the_stop_hook_remembers_where_the_conversation_began(upgraded):
    assert upgraded.claude_hook("Stop", last_assistant_message="Which one next?") == {}
    upgraded.mark_done("unproven")
    upgraded.commit("Close it behind the hook's back")
    answer = upgraded.claude_hook("Stop", last_assistant_message="Which one next?")
    assert answer["decision"] == "block"
    assert "unproven" in answer["reason"]


def test_the_receipt_the_ledger_and_the_acceptance_still_count(upgraded, venv, launcher):
    standings = {row["task_id"]: row["standing"] for row in upgraded.cli("list", "--json").json}
    assert standings["fix-discount"] == "proven"
    shown = upgraded.cli("show", "fix-discount", "--json").json
    assert shown["overall"] == "pass"
    assert (shown["code_changed"], shown["packet_changed"]) == (False, False)
    assert upgraded.cli("stats", "--json").json["passes"] == 1

    assert "PASS" in allowed(upgraded.run(launcher, "close-check", "fix-discount"))
    refused(upgraded.run(launcher, "close-check", "unproven"))
    allowed(upgraded.run(venv.python, "-c", USE_THE_API))


def test_uninstall_takes_out_what_the_release_put_in(upgraded, launcher):
    allowed(upgraded.cli("uninstall"))
    allowed(upgraded.cli("shim", "remove"))
    assert upgraded.read(".gitignore") == "state/\n"
    assert not (upgraded.root / ".git/hooks/pre-commit").exists()
    assert not (upgraded.root / ".claude/settings.json").exists()
    assert not launcher.exists()


def test_the_model_keeps_every_public_name_and_field(project, venv):
    listed = allowed(project.run(venv.python, "-c", LIST_THE_MODEL)).splitlines()
    assert "gptodo_proof.model.receipt Receipt task_id" in listed
    assert [line for line in listed if not exists(*line.split())] == []


def exists(module, name, member=None):
    names = vars(importlib.import_module(module))
    if name not in names:
        return False
    fields = getattr(names[name], "__dataclass_fields__", ())
    return member is None or member in fields or hasattr(names[name], member)


def test_policies_keep_their_digests():
    """Receipts store the digest, so a change would make every open PASS stale."""
    configured = parse_policy((ROOT / "tests/stored/config-1.toml").read_bytes())
    assert Policy().digest == "d2b040818c123ab3e8568c72c09250cbaf7c56b03abade7885ea76de639a33eb"
    assert configured.digest == "06943ac8f7a9fe1689574c254971612c782b368d156524f24d770c90a2912d7c"
