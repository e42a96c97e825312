"""The command line run in the test's own process, which saves a start of Python for each call."""

import contextlib
import io
import os
import signal
import sys
import tempfile
import threading
from pathlib import Path
from unittest import mock

from gptodo_proof.cli.main import main

PROGRAM = Path(sys.executable).with_name("gptodo-proof")
INTERRUPTED = 130
# Python reads these at start-up only.
START_UP_VARIABLES = ("PYTHON", "LANG", "LC_", "TZ")
# These replace their process, look at its parents, or leave its streams to their children.
WHOLE_PROCESS_COMMANDS = (["hook", "gptodo"], ["hook", "pre-commit"], ["demo"])


def is_possible(arguments, env):
    """True if the call would behave here as it does in a process of its own."""
    if threading.current_thread() is not threading.main_thread():
        return False  # threads share the folder, the variables and the streams
    if any(name.startswith(START_UP_VARIABLES) for name in env):
        return False
    if arguments[:1] == ["hook"] and "--timeout" in arguments:
        return False  # a hook that runs out of time signals its own process
    return not any(arguments[: len(words)] == words for words in WHOLE_PROCESS_COMMANDS)


def run(arguments, cwd, env, stdin):
    """The exit code, stdout and stderr. `mock` only lends the surroundings and takes them back."""
    stdout, stderr = _stream(), _stream()
    streams = {"stdin": _stream(stdin), "stdout": stdout, "stderr": stderr}
    _clear_caches()
    with (
        contextlib.chdir(cwd),
        mock.patch.dict(os.environ, env),
        mock.patch.multiple(sys, argv=[str(PROGRAM), *arguments], **streams),
        mock.patch.object(tempfile, "tempdir", None),
        _signal_handlers_restored(),
    ):
        exit_code = main(arguments)
    if exit_code == INTERRUPTED:
        raise KeyboardInterrupt  # Ctrl-C was meant for the test run
    return exit_code, _written_to(stdout), _written_to(stderr)


def _stream(text=""):
    return io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), encoding="utf-8")


def _written_to(stream):
    stream.seek(0)
    return stream.read()


def _clear_caches():
    """Forget what an earlier call learnt about another repository or environment."""
    for name, module in list(sys.modules.items()):
        if name.startswith("gptodo_proof."):
            for value in vars(module).values():
                if hasattr(value, "cache_clear"):
                    value.cache_clear()


@contextlib.contextmanager
def _signal_handlers_restored():
    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGHUP)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
