"""The environment that evidence runs in."""

import functools
import os
import subprocess


@functools.cache
def _repository_variables() -> frozenset[str]:
    try:
        listed = subprocess.run(
            ["git", "rev-parse", "--local-env-vars"], capture_output=True, text=True, check=False
        )
    except FileNotFoundError:  # a claim can be checked on a machine without git
        return frozenset()
    # git commit also pins the date for its hooks, which would freeze a test's own commits.
    return frozenset([*listed.stdout.split(), "GIT_AUTHOR_DATE"])


def without_git_variables() -> dict[str, str]:
    """Our environment, minus what git sets for hooks.

    A suite that makes its own repositories would otherwise commit to the user's branch.
    """
    return {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith("GIT_") and name in _repository_variables())
    }
