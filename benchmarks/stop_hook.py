"""What the Stop hook costs on a turn with nothing to check.

    python benchmarks/stop_hook.py

The repository has gated tasks, dirty files and a noted baseline. Exits 1 above the budget.
"""

import json
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
from pathlib import Path

import gptodo_proof

MOST_TIMES, MOST_MB = 3, 30
TASKS, TRANSCRIPT_MB, ROUNDS = 200, 200, 41
MESSAGE = (
    "The discount is applied in `pricing.py`, after tax. There are two ways to change that: move "
    "the call, or pass the net amount in. The second keeps the tests as they are. Which is it?"
)
CONSOLE_SCRIPT = "import re, sys\nfrom gptodo_proof.doors.main import main\nsys.exit(main())\n"
# A child's peak starts from its parent's size, so a small process starts the hook.
PEAK_MEMORY = """\
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        env = {"PATH": os.environ["PATH"], "HOME": scratch, "PYTHONPYCACHEPREFIX": f"{scratch}/pyc"}
        python, script = _plain_environment(folder)
        repo, transcript = _repository(folder, env), _transcript(folder)
        event = {"session_id": "bench", "cwd": str(repo), "transcript_path": str(transcript)}

        def run(argv: list[str], given: dict[str, str]) -> tuple[float, bytes]:
            stdin, began = json.dumps(given).encode(), time.perf_counter()
            printed = subprocess.check_output(argv, input=stdin, cwd=repo, env=env)
            return time.perf_counter() - began, printed

        run([python, script, "hook", "session-start"], event)
        (repo / "pricing.py").write_text("rate = 2\n")
        (repo / "notes.txt").write_text("untracked\n")
        stop, figures = [python, script, "hook", "stop"], {}
        cases = {"message": event | {"last_assistant_message": MESSAGE}, "transcript": event}
        for name, given in cases.items():
            if said := run(stop, given)[1]:
                raise SystemExit(f"the hook was not silent: {said!r}")
            ratios = (
                run(stop, given)[0] / run([python, "-c", "pass"], {})[0] for _ in range(ROUNDS)
            )
            figures[f"{name}_ratio"] = statistics.median(ratios)
            peak = int(run([python, "-c", PEAK_MEMORY, *stop], given)[1])
            figures[f"{name}_peak_mb"] = peak / (1 << (20 if sys.platform == "darwin" else 10))
        return figures


def _plain_environment(folder: Path) -> tuple[str, str]:
    """A development environment's .pth files slow Python's start, which would flatter the ratio."""
    venv.create(folder / "venv", symlinks=True)
    (site,) = (folder / "venv").glob("lib/*/site-packages")
    package = Path(gptodo_proof.__file__).parent.parent
    (site / "tool.pth").write_text(f"{package}\n{sysconfig.get_path('purelib')}\n")
    script = folder / "venv" / "bin" / "gptodo-proof"
    script.write_text(CONSOLE_SCRIPT)
    return str(script.with_name("python")), str(script)


def _repository(folder: Path, env: dict[str, str]) -> Path:
    repo = folder / "repo"
    (repo / "tasks").mkdir(parents=True)
    (repo / "pricing.py").write_text("rate = 1\n")
    for number in range(TASKS):
        front = "state: active\ncloseout_checks: [worker_proof_packet]"
        (repo / "tasks" / f"task-{number}.md").write_text(f"---\n{front}\n---\n# Task {number}\n")
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *step], cwd=repo, env=env, check=True, capture_output=True)
    return repo


def _transcript(folder: Path) -> Path:
    def line(role: str, text: str) -> str:
        message = {"role": role, "content": [{"type": "text", "text": text}], "id": role}
        return json.dumps({"type": role, "message": message}) + "\n"

    file = folder / "transcript.jsonl"
    exchange = line("assistant", "Let me look.").replace('"id": "', '"id": "earlier-')
    exchange += line("user", "output " * 1500)
    with file.open("w") as stream:
        stream.writelines(exchange for _ in range((TRANSCRIPT_MB << 20) // len(exchange)))
        stream.write(line("assistant", MESSAGE))
    return file


def main() -> int:
    figures = measure()
    for name, source in (("message", "in the hook's input"), ("transcript", "from the transcript")):
        ratio, peak = figures[f"{name}_ratio"], figures[f"{name}_peak_mb"]
        print(f"message {source}: {ratio:.2f} times `python -c pass`, {peak:.0f} MB")
    return any(
        n > (MOST_TIMES if name.endswith("ratio") else MOST_MB) for name, n in figures.items()
    )


if __name__ == "__main__":
    sys.exit(main())
