"""Programs that start test runners, and may cache, hide, prefix or skip what those do.

They are Turborepo, Nx, tox and nox.
"""

import os
import re

from gptodo_proof.runners.probing import Variable

_TURBO_TASK = r"(?m)^(\S+:) cache (?:bypass|miss|hit)\b"
# Each pattern is tried only on output that holds its key.
_REPLAYS = {
    "cache hit": r"(?m)^(?:\S+: )?cache hit\b.{0,40}(?:replaying|suppressing) logs",
    " cached, ": r"(?m)^ *+Cached: ++[1-9]\d*+ cached, \d++ total",  # also where logs are hidden
    "Nx read": r"(?m)^ *+Nx read the output from the cache instead of running",
    " FROM-CACHE": r"(?m)^> Task \S*:(?:test|test\w+UnitTest|(?:integration|jvm)Test) FROM-CACHE",
}
_NOX_SKIPPED = r"(?m)^nox > Session \S.* skipped\b.*"
_NOX_RAN = r"(?m)^nox > Session \S.* (?:was successful|failed)"
_TOX_TABLES = ("testenv", "env_run_base", "tool.tox.env_run_base")  # tox.ini, tox.toml, pyproject


def variables() -> list[Variable]:
    overrides = [f"{table}.parallel_show_output=true" for table in _TOX_TABLES]
    if "PYTHONPATH" not in os.environ:  # so it holds nothing that tox means to keep out
        overrides += [f"{table}.pass_env+=PYTHONPATH" for table in _TOX_TABLES]
    return [
        Variable("TURBO_FORCE", "true"),
        Variable("NX_SKIP_NX_CACHE", "true"),
        Variable("TOX_OVERRIDE", ";".join(overrides), ";"),
    ]


def without_prefixes(text: str) -> str:
    """Turborepo mixes the lines of its tasks, each behind the task's name. This sorts them out."""
    if ": cache " not in text:
        return text
    tasks: dict[str, list[str]] = {prefix: [] for prefix in re.findall(_TURBO_TASK, text)}
    others = []
    for line in text.split("\n"):
        prefix, _, rest = line.partition(" ")
        if prefix in tasks:
            tasks[prefix].append(rest)
        else:
            others.append(line)
    return "\n".join(line for lines in (others, *tasks.values(), [""]) for line in lines)


def replay_in(text: str) -> str:
    """The words that tell of a result that came from a cache, or ""."""
    for sign, pattern in _REPLAYS.items():
        found = re.search(pattern, text) if sign in text else None
        if found:
            return found[0].strip()
    return ""


def only_skipped_session(text: str) -> str:
    """The line in which nox skips a session, if it ran no other; else ""."""
    skipped = re.search(_NOX_SKIPPED, text) if "nox > " in text else None
    return skipped[0] if skipped and not re.search(_NOX_RAN, text) else ""
