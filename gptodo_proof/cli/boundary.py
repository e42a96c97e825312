"""Where an exception becomes a message and an exit code."""

import contextlib
import io
import os
import sys
from collections.abc import Callable

from gptodo_proof.cli.output import print_json
from gptodo_proof.model.errors import GateError
from gptodo_proof.system import posix
from gptodo_proof.system.secrets import mask
from gptodo_proof.text.terminal import plain

USAGE, INTERNAL, INTERRUPTED = 3, 4, 130


def guarded(action: Callable[[], int], *, as_json: bool = False) -> int:
    posix.interrupt_on_termination()
    _make_printing_safe()
    try:
        return action()
    except KeyboardInterrupt:
        exit_code, message = INTERRUPTED, "interrupted"
    except GateError as error:
        exit_code, message = USAGE, str(error)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        exit_code, message = USAGE, f"{place}{error.strerror or error}"
    except Exception as error:  # noqa: BLE001
        exit_code, message = INTERNAL, describe_crash(error)
    message = plain(mask(message))
    if as_json:
        print_json({"error": message, "exit": exit_code})
    else:
        print(f"gptodo-proof: {message}", file=sys.stderr)
    return exit_code


def _make_printing_safe() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # closed by a caller who wants only the exit code
            setattr(sys, name, io.StringIO())
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def describe_crash(error: BaseException) -> str:
    """One line for the user. The traceback goes to a file."""
    import tempfile
    import traceback

    message = f"internal error: {type(error).__name__}: {error}"
    with contextlib.suppress(OSError):
        descriptor, log = tempfile.mkstemp(prefix="gptodo-proof-crash-", suffix=".log")
        with os.fdopen(descriptor, "w", errors="backslashreplace") as file:
            file.write(mask("".join(traceback.format_exception(error))))
        message += f" (details for a bug report: {log})"
    return message
