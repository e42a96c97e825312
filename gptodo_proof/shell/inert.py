"""Commands that say nothing about the code, and lines whose exit code is settled beforehand."""

import re

from gptodo_proof.runners import tools
from gptodo_proof.runners.classification import check_of
from gptodo_proof.shell.invocation import SHELLS, every_command, inner_line, invocation
from gptodo_proof.shell.parser import parse_or_empty
from gptodo_proof.shell.syntax import Chain, Group, Pipeline, Script, Simple, Stage

# They show or reshape what they are piped, and exit 0 whatever it says.
_FILTERS = "head tail cat tee less more wc sort uniq cut tr nl column fold tac sed awk"
_IDLE = (
    "true : echo printf cd pushd popd pwd date whoami id hostname uname env export unset set"
    " clear shift source . trap"
)
# After a check, these report or tidy up, and their success hides its failure.
_CLOSING = "cat head tail ls wc rm rmdir kill pkill wait sleep deactivate touch"
_TRIVIAL_PROGRAM = re.compile(
    r"""(?:(?:pass|import sys|assert True|(?:sys\.|process\.)?exit\(0?\)"""
    r"""|(?:print|console\.log)\((?:'[^']*+'|"[^"]*+"|\d*+)\))[; \n]*+)*+"""
)
_PROGRAMS = {"python", *SHELLS, *tools.TASK_RUNNERS, *tools.PACKAGE_MANAGERS, "git", "uv"} | {
    name.partition(" ")[0] for name in tools.TOOLS
}


def is_filter(stage: Stage) -> bool:
    if not isinstance(stage, Simple):
        return False
    called = invocation(stage)
    decides = called.program in ("awk", "sed") and re.search(
        r"exit|[qQ] ?\d", str(called.arguments)
    )
    return called.program in _FILTERS.split() and not decides


def producer(pipeline: Pipeline) -> Stage:
    """The last stage that is more than a display filter."""
    later = (stage for stage in reversed(pipeline.stages[1:]) if not is_filter(stage))
    return next(later, pipeline.stages[0])


def always_succeeds(command: Simple) -> bool:
    called = invocation(command)
    program, arguments = called.program, called.arguments
    if not program:
        return not any(word.scripts for word in command.assignments)
    if program in ("command", "builtin", "eval"):
        return arguments[:1] in (("true",), (":",))
    if program in ("test", "[", "[["):
        return _is_tautology([word for word in arguments if word not in ("]", "]]")])
    if program in ("python", "node") and len(arguments) == 2 and arguments[0] in ("-c", "-e"):
        return bool(_TRIVIAL_PROGRAM.fullmatch(arguments[1]))
    asks_about = program in _PROGRAMS and (
        arguments in (("-V",), ("version",)) or not {"--version", "--help"}.isdisjoint(arguments)
    )
    return (
        program in _IDLE.split()
        and not (program in ("source", ".") and not "".join(arguments).endswith("activate"))
    ) or (
        (program == "exit" and arguments == ("0",))
        or (
            program in ("ls", "wait")
            and all(word.startswith(("-", ".")) and len(word) < 5 for word in arguments)
        )
        or (program == "git" and arguments[:1] in (("status",), ("log",)))
        or ("--exit-zero" in arguments and check_of(command) is not None)
        or asks_about
    )


def _is_tautology(words: list[str]) -> bool:
    if any("$" in word or "`" in word for word in words):
        return False
    same = len(words) == 3 and words[0] == words[2] and words[1] in ("=", "==", "-eq")
    return same or (len(words) == 1 and bool(words[0]))


def always_fails(stage: Stage) -> bool:
    argv = stage.argv if isinstance(stage, Simple) else []
    return argv == ["false"] or (
        len(argv) == 2 and argv[0] == "exit" and argv[1].isdigit() and argv[1] != "0"
    )


def can_fail(script: Script) -> bool:
    """Whether anything in it could be refused. What `; echo` hides is watched, so it counts."""
    stops_early = False
    for index, chain in enumerate(script):
        argv = _sole_argv(chain)
        last = index == len(script) - 1
        if not stops_early and (argv == ["exit", "0"] or (last and argv in (["true"], [":"]))):
            return False
        stops_early = stops_early or any(map(_may_stop, every_command((chain,))))
    return any(map(chain_can_fail, script))


def _sole_argv(chain: Chain) -> list[str]:
    stages = [stage for pipeline in chain.pipelines for stage in pipeline.stages]
    return stages[0].argv if len(stages) == 1 and isinstance(stages[0], Simple) else []


def _may_stop(command: Simple) -> bool:
    argv = command.argv
    return (argv[:1] == ["exit"] and argv != ["exit", "0"]) or argv[:1] in (["set"], ["exec"])


def chain_can_fail(chain: Chain) -> bool:
    failing = False
    for pipeline in chain.pipelines:
        fails = _pipeline_can_fail(pipeline)
        failing = (failing and fails) if pipeline.joiner == "||" else (failing or fails)
    return failing and not chain.background


def _pipeline_can_fail(pipeline: Pipeline) -> bool:
    stage, first = producer(pipeline), pipeline.stages[0]
    if pipeline.negated:
        return not always_fails(stage)
    if isinstance(stage, Group):
        return any(map(can_fail, stage.bodies))
    if inner := inner_line(stage):
        script = parse_or_empty(inner.text)
        return can_fail(script) if script else bool(inner.text.strip())
    echoes = isinstance(first, Simple) and first.argv[:1] == ["echo"]
    if echoes and stage.argv[:1] == ["grep"] and len(pipeline.stages) == 2:
        return any(word.expands for word in first.words)
    return not always_succeeds(stage)


def real_chains(script: Script) -> Script:
    """Without those that merely report or tidy up. The last one left gives the verdict."""
    return tuple(chain for chain in script if not _only_closes(chain))


def _only_closes(chain: Chain) -> bool:
    return not chain_can_fail(chain) or all(
        always_succeeds(command) or invocation(command).program in _CLOSING.split()
        for command in every_command((chain,))
    )


def only_waits(script: Script) -> bool:
    """Whether a line that has succeeded did nothing but wait, print and leave."""
    idle = [
        always_succeeds(c) or c.argv[:1] in (["sleep"], ["exit"]) for c in every_command(script)
    ]
    return bool(idle) and all(idle)
