"""The command line without a process of its own, for the many cases that need none."""

import contextlib
import io
import os
from unittest import mock

from gptodo_proof.cli.main import main
from project import Project, Result

CHEAP = "command: test -f ok.txt"


class Desk(Project):
    """A project whose `cli` runs in this process. `mock` only lends the environment."""

    @classmethod
    def with_task(cls, project):
        """A committed, gated `fix-discount`, and the file that makes CHEAP pass."""
        desk = cls(project.root)
        desk.write("ok.txt", "fine\n")
        desk.task()
        desk.commit("Open the task")
        return desk

    def cli(self, *arguments, cwd=".", env=None):
        stdout, stderr = io.StringIO(), io.StringIO()
        with (
            contextlib.chdir(self.root / cwd),
            mock.patch.dict(os.environ, env or {}),
            contextlib.redirect_stdout(stdout),
            contextlib.redirect_stderr(stderr),
        ):
            exit_code = main([str(argument) for argument in arguments])
        return Result(exit_code, stdout.getvalue(), stderr.getvalue())

    def prove(self, *evidence, **changes):
        return self.manifest(*(evidence or [CHEAP]), **changes)

    def record(self, *options, task="fix-discount", **surroundings):
        arguments = ("record", task, "--claim", "It works", "--run", "test -f ok.txt", *options)
        return self.cli(*arguments, **surroundings)

    def staged(self):
        return set(self.git("diff", "--cached", "--name-only", "-z").split("\0")) - {""}
