"""The console script. Hooks fire on every commit and every turn, so they never load typer."""

import gc
import sys

# Each hook's module in this package, and its function, which has an error boundary of its own.
HOOKS = {
    "pre-commit": ("commit_hook", "main"),
    "stop": ("agent_hooks", "stop"),
    "session-start": ("agent_hooks", "session_start"),
    "gptodo": ("launcher", "main"),
}


def main(argv: list[str] | None = None) -> int:
    if argv is not None:
        return _dispatch(argv)
    # Imports make many objects and no garbage. Collecting then, and at exit, took a fifth of a run.
    gc.set_threshold(200_000)
    exit_code = _dispatch(sys.argv[1:])
    gc.freeze()
    return exit_code


def _dispatch(arguments: list[str]) -> int:
    is_hook = arguments[:1] == ["hook"] and arguments[1:2] and arguments[1] in HOOKS
    function = "main"
    if is_hook and arguments[2:] != ["--help"]:
        module, function = HOOKS[arguments[1]]
        arguments = arguments[2:]
    elif arguments[:1] == ["close-check"]:
        module, arguments = "close_check", arguments[1:]
    else:
        module = "app"
    loaded = __import__(f"gptodo_proof.cli.{module}", fromlist=[function])
    exit_code: int = getattr(loaded, function)(arguments)
    return exit_code
