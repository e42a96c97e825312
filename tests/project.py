"""A real git repository that tests drive the way users do."""

import json
import os
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

import in_process

BUGGY = "def price(amount, discount):\n    return amount * (100 - discount) / 100\n"
FIXED = "def price(amount, discount):\n    return amount * max(0, 100 - discount) / 100\n"
TESTS = """\
from pricing import price


def test_half():
    assert price(10, 50) == 5


def test_clamp():
    assert price(10, 150) == 0
"""
CLAMP = "python -m pytest tests/test_pricing.py::test_clamp -q"
CHEAP = "command: test -f ok.txt"
CLAIM = "A discount over 100% gives a price of 0"


@dataclass
class Result:
    exit: int
    stdout: str
    stderr: str

    @property
    def text(self):
        return self.stdout + self.stderr

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def codes(self):
        """The codes of the findings that refuse, in a --json verdict."""
        findings = self.json["findings"]
        return {f["code"] for f in findings if f["severity"] == "error" and not f["accepted"]}

    @property
    def warnings(self):
        return {f["code"] for f in self.json["findings"] if f["severity"] == "warning"}


@dataclass
class Project:
    root: Path

    @classmethod
    def create(cls, root):
        root.mkdir(parents=True)
        project = cls(root)
        project.git("init", "-q")
        return project

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        file.write_bytes(data)
        return file

    def read(self, path):
        return (self.root / path).read_text()

    def replace(self, path, old, new):
        assert old in self.read(path)
        (self.root / path).write_text(self.read(path).replace(old, new))

    def run(self, *argv, cwd=".", env=None, stdin=""):
        ended = subprocess.run(
            [str(argument) for argument in argv],
            cwd=self.root / cwd,
            env={**os.environ, **(env or {})},
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=600,
        )
        return Result(ended.returncode, ended.stdout, ended.stderr)

    def git(self, *arguments, **options):
        result = self.run("git", *arguments, **options)
        assert result.exit == 0, result.text
        return result.stdout.strip()

    def commit(self, message="Work"):
        """Commit everything, skipping hooks."""
        self.git("add", "-A")
        self.git("commit", "-q", "--no-verify", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def begin_with(self, files):
        """Put these files into the last commit, as if they had been there from the start."""
        for path, text in files.items():
            self.write(path, text)
        self.git("add", *files)
        self.git("commit", "-q", "--amend", "--no-edit")

    def staged(self):
        return set(self.git("diff", "--cached", "--name-only", "-z").split("\0")) - {""}

    def cli(self, *arguments, cwd=".", env=None, stdin="", process=False):
        """Run gptodo-proof. Ask for a `process` of its own where that is what is being tested."""
        words = [str(argument) for argument in arguments]
        env = env or {}
        if process or not in_process.is_possible(words, env):
            result = self.run(in_process.PROGRAM, *words, cwd=cwd, env=env, stdin=stdin)
        else:
            result = Result(*in_process.run(words, self.root / cwd, env, stdin))
        assert "Traceback (most recent call last)" not in result.stderr, result.text
        return result

    def close_check(self, task="fix-discount", **options):
        return self.cli("close-check", task, "--json", **options)

    def record(self, *options, task="fix-discount", **surroundings):
        arguments = ("record", task, "--claim", "It works", "--run", "test -f ok.txt", *options)
        return self.cli(*arguments, **surroundings)

    def task(self, name="fix-discount", state="active", checks="[worker_proof_packet]", body=""):
        gate = f"closeout_checks: {checks}\n" if checks else ""
        return self.write(f"tasks/{name}.md", f"---\nstate: {state}\n{gate}---\n# {name}\n{body}")

    def mark_done(self, name="fix-discount"):
        self.replace(f"tasks/{name}.md", "state: active", "state: done")

    def manifest(self, *evidence, task="fix-discount", envelope=None, **packet):
        """Write a manifest as another runner would. Each is later than the one before."""
        number = len(list(self.root.glob("state/**/*.worker-result.json")))
        document = {
            "schema_version": 3,
            "task_id": task,
            "ended_at": f"2026-05-16T09:{number // 60:02}:{number % 60:02}Z",
            "status": "completed",
            "proof": {
                "claim": CLAIM,
                "evidence": list(evidence or [f"command: {CLAMP}"]),
                "known_gaps": [],
                "review_ready": True,
                **packet,
            },
            **(envelope or {}),
        }
        path = f"state/worker-results/{task}/{number}.worker-result.json"
        return self.write(path, json.dumps(document, indent=2))

    def prove(self, *evidence, **changes):
        """A manifest that cites CHEAP unless told otherwise."""
        return self.manifest(*(evidence or [CHEAP]), **changes)

    def open_task(self):
        """Commit the gated `fix-discount`, and the file that makes CHEAP pass."""
        self.write("ok.txt", "fine\n")
        self.task()
        self.commit("Open the task")
        return self

    def add_shop(self):
        self.write("pricing.py", BUGGY)
        self.write("tests/test_pricing.py", TESTS)
        self.write("pytest.ini", "[pytest]\npythonpath = .\n")
        self.task()

    def fix(self):
        self.write("pricing.py", FIXED)
