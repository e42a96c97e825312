"""What the installed hook adds to a commit, as multiples of `python -c pass` in a plain venv."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

TASKS = 700
TASK = "---\nstate: {}\ncloseout_checks: [worker_proof_packet]\n---\n# Task {}\n"
# Name -> the file that the commit changes, its new content, and how often to time it.
COMMITS = {
    "code only": ("app.py", "print('new')\n", 200),
    "README only": ("README.md", "New\n", 200),
    "a task, closing nothing": ("work/0.md", TASK.format("paused", 0), 20),
}


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        home, repo = Path(scratch), Path(scratch, "repo")
        env = {"PATH": os.environ["PATH"], "HOME": scratch, "GIT_CONFIG_NOSYSTEM": "1"}

        def run(*command: str | Path) -> float:
            began = time.perf_counter()
            subprocess.run(command, cwd=repo, env=env, check=True, stdout=subprocess.DEVNULL)
            return time.perf_counter() - began

        venv.create(home / "venv", symlinks=True)
        (home / ".gitconfig").write_text("[user]\nname = Benchmark\nemail = b@example.invalid\n")
        (repo / "work").mkdir(parents=True)
        (repo / ".proof.toml").write_text('[tasks]\ndirs = ["work"]\n')
        for number in range(TASKS):
            (repo / f"work/{number}.md").write_text(TASK.format("active", number))
        run("git", "init", "-q", "-b", "main")
        run("git", "add", "-A")
        run("git", "commit", "-qm", "Start")
        run(sys.executable, "-m", "gptodo_proof", "init", "--no-claude")

        # As in a commit, git starts the hook, with an author date. Git's own time is taken off.
        env["GIT_AUTHOR_DATE"] = "@1 +0000"
        ratios = {}
        for name, (path, content, rounds) in COMMITS.items():
            (repo / path).write_text(content)
            run("git", "add", path)
            rows = [
                (
                    run("git", "hook", "run", "pre-commit"),
                    run("git", "hook", "run", "--ignore-missing", "pre-push"),
                    run(home / "venv/bin/python", "-c", "pass"),
                )
                for _ in range(rounds)
            ]
            with_hook, without, python = map(statistics.median, zip(*rows, strict=True))
            ratios[name] = (with_hook - without) / python
            run("git", "reset", "-q", "--hard")
        return ratios


def main() -> None:
    for name, ratio in measure().items():
        print(f"{name:<26}{ratio:6.2f} x python -c pass")


if __name__ == "__main__":
    main()
