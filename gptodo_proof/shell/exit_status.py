"""Commands that say nothing about the code, and lines whose exit code is settled beforehand."""

import re

from gptodo_proof.runners import tools
from gptodo_proof.runners.invocation import SHELLS, Invocation
from gptodo_proof.shell.commands import (
    every_command,
    inner_line,
    invocation,
    tool_call,
)
from gptodo_proof.shell.parser import parse_or_empty
from gptodo_proof.shell.syntax import Chain, Group, Pipeline, Script, Simple, Stage

# They show or reshape what they are piped, and exit 0 whatever it says.
_FILTERS = "head tail cat tee less more wc sort uniq cut tr nl column fold tac sed awk"
_ALWAYS_SUCCEED = (
    "true : echo printf cd pushd popd pwd date whoami id hostname uname env export unset set"
    " clear shift trap shopt declare typeset local readonly"
)
# After a check, these report or tidy up, and their success hides its failure.
_CLOSING = "cat head tail ls wc rm rmdir kill pkill wait sleep deactivate touch"
_TRIVIAL_PROGRAM = (
    r"""(?:(?:pass|import sys|assert True|(?:sys\.|process\.)?exit\(0?\)"""
    r"""|(?:print|console\.log)\((?:'[^']*+'|"[^"]*+"|\d*+)\))[; \n]*+)*+"""
)
_TRUE_ARITHMETIC = r" *+(?:[1-9]\d*+|(\w++) *+== *+\1) *+"
_PROGRAMS = {
    "python",
    "git",
    "uv",
    *SHELLS,
    *tools.TASK_RUNNERS,
    *tools.PACKAGE_MANAGERS,
    *tools.TOOL_PROGRAMS,
}


def is_filter(stage: Stage) -> bool:
    if not isinstance(stage, Simple):
        return False
    called = invocation(stage)
    if called.program in ("awk", "sed"):
        return not re.search(r"exit|[qQ] ?\d", str(called.arguments))
    return called.program in _FILTERS.split()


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
        return _is_tautology(arguments)
    if program == "((":
        return bool(re.fullmatch(_TRUE_ARITHMETIC, arguments[0]))
    code = _inline_code(command)
    if code is not None:
        return bool(re.fullmatch(_TRIVIAL_PROGRAM, code))
    return _does_no_checking(called) or _asks_about_itself(called) or _ignores_failure(command)


def _inline_code(command: Simple) -> str | None:
    """The program that an interpreter is given as an argument or a here-document."""
    called = invocation(command)
    if called.program not in ("python", "node"):
        return None
    if len(called.arguments) == 2 and called.arguments[0] in ("-c", "-e"):
        return called.arguments[1]
    documents = [redirect.document for redirect in command.redirects if redirect.document]
    return documents[-1].text if documents and called.arguments in ((), ("-",)) else None


def _does_no_checking(called: Invocation) -> bool:
    program, arguments = called.program, called.arguments
    if program in ("source", "."):
        return "".join(arguments).endswith("activate")
    if program in ("exit", "return"):
        return arguments == ("0",)
    if program in ("ls", "wait"):  # given a name, they fail if it is not there
        return all(word.startswith(("-", ".")) and len(word) < 5 for word in arguments)
    if program == "git":
        return arguments[:1] in (("status",), ("log",))
    return program in _ALWAYS_SUCCEED.split()


def _asks_about_itself(called: Invocation) -> bool:
    if called.program not in _PROGRAMS:
        return False
    has_long_flag = "--version" in called.arguments or "--help" in called.arguments
    return has_long_flag or called.arguments in (("-V",), ("version",))


def _ignores_failure(command: Simple) -> bool:
    return "--exit-zero" in invocation(command).arguments and tool_call(command) is not None


def _is_tautology(arguments: tuple[str, ...]) -> bool:
    words = [word for word in arguments if word not in ("]", "]]")]
    if any("$" in word or "`" in word for word in words):
        return False
    same = len(words) == 3 and words[0] == words[2] and words[1] in ("=", "==", "-eq")
    return same or (len(words) == 1 and bool(words[0]))


def always_fails(stage: Stage) -> bool:
    argv = stage.argv if isinstance(stage, Simple) else []
    return argv == ["false"] or (
        len(argv) == 2 and argv[0] == "exit" and argv[1].isdigit() and argv[1] != "0"
    )


def can_fail(script: Script, inert: frozenset[str] = frozenset()) -> bool:
    """Whether anything in it could be refused. What `; echo` hides is noted, so it counts.

    `inert` names the functions, defined so far, that cannot fail.
    """
    stops_early = False
    for index, chain in enumerate(script):
        argv = _sole_argv(chain)
        last = index == len(script) - 1
        if not stops_early and (argv == ["exit", "0"] or (last and argv in (["true"], [":"]))):
            return False
        stops_early = stops_early or any(map(_may_stop, every_command((chain,))))
    for chain in script:
        inert = _inert_functions(chain, inert)
        if chain_can_fail(chain, inert):
            return True
    return False


def _inert_functions(chain: Chain, inert: frozenset[str]) -> frozenset[str]:
    for pipeline in chain.pipelines:
        stage = pipeline.stages[0]
        if isinstance(stage, Group) and stage.opener == "function":
            name = {stage.words[0].text}
            inert = inert - name if can_fail(stage.bodies[0], inert) else inert | name
    return inert


def _sole_argv(chain: Chain) -> list[str]:
    stages = [stage for pipeline in chain.pipelines for stage in pipeline.stages]
    return stages[0].argv if len(stages) == 1 and isinstance(stages[0], Simple) else []


def _may_stop(command: Simple) -> bool:
    argv = command.argv
    if argv[:1] in (["exit"], ["return"]):
        return argv[1:] != ["0"]
    return argv[:1] in (["set"], ["exec"])


def chain_can_fail(chain: Chain, inert: frozenset[str] = frozenset()) -> bool:
    failing = False
    for pipeline in chain.pipelines:
        fails = _pipeline_can_fail(pipeline, inert)
        failing = (failing and fails) if pipeline.joiner == "||" else (failing or fails)
    return failing and not chain.background


def _pipeline_can_fail(pipeline: Pipeline, inert: frozenset[str]) -> bool:
    stage = producer(pipeline)
    if pipeline.negated:
        return not always_fails(stage)
    if isinstance(stage, Group):
        return stage.opener != "function" and any(can_fail(body, inert) for body in stage.bodies)
    if inert.intersection(stage.argv[:1]):
        return False
    if inner := inner_line(stage):
        script = parse_or_empty(inner.text)
        return can_fail(script) if script else bool(inner.text.strip())
    return _command_can_fail(stage, pipeline)


def _command_can_fail(stage: Simple, pipeline: Pipeline) -> bool:
    first = pipeline.stages[0]
    greps_first_stage = stage.argv[:1] == ["grep"] and len(pipeline.stages) == 2
    if greps_first_stage and isinstance(first, Simple) and first.argv[:1] == ["echo"]:
        return any(word.expands for word in first.words)
    return not always_succeeds(stage)


def working_chains(script: Script) -> Script:
    """Without those that merely report or tidy up. The last one left gives the verdict."""
    return tuple(chain for chain in script if not _only_closes(chain))


def _only_closes(chain: Chain) -> bool:
    return not chain_can_fail(chain) or all(
        always_succeeds(command) or invocation(command).program in _CLOSING.split()
        for command in every_command((chain,))
    )


def only_waits(script: Script) -> bool:
    """Whether a line that has succeeded did nothing but wait, print and leave."""
    waits = [
        always_succeeds(c) or c.argv[:1] in (["sleep"], ["exit"]) for c in every_command(script)
    ]
    return bool(waits) and all(waits)
