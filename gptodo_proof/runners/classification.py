"""Tells whether a simple command is a test run, a build, a linter or a type checker."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gptodo_proof.model.evidence import Kind
from gptodo_proof.runners import tools
from gptodo_proof.shell.invocation import SHELLS, Invocation, every_command, invocation
from gptodo_proof.shell.syntax import Script, Simple

_ASKS_ABOUT = ("--version", "--help", "-h")
_ACTING_FLAG = re.compile(r"--?(?:unsafe-)?(?:fix|write|update|watch|snapshot-update|install-t)")
_TEST_FILE = re.compile(r"test_\w+\.py|\w+_test\.py|[\w.-]+\.(?:test|spec)\.[cm]?[jt]s")
_NAME_PARTS = re.compile(r"[A-Z]?[a-z\d]++|[A-Z]++")


class Check(NamedTuple):
    kind: Kind
    name: str  # "cargo test", "make", "npm"
    runner: str = ""  # the parser of its output, if it is a runner that we read
    arguments: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()  # the project's own, which may run anything
    idle: bool = False  # it only lists, or prints its version
    acts: bool = False  # it also rewrites, publishes or waits
    selects: bool = False  # it is limited to some files or tests


def checks_of(script: Script) -> list[Check]:
    return [check for command in every_command(script) if (check := check_of(command))]


def check_of(command: Simple) -> Check | None:
    return classify(invocation(command))


def classify(called: Invocation) -> Check | None:
    if called.program in tools.TASK_RUNNERS:
        return _task(called)
    if direct := _tool([called.program, *called.arguments]):
        return direct
    if called.program in tools.PACKAGE_MANAGERS:
        return _package_script(called)
    return _project_script(called)


def _has(arguments: Sequence[str], flags: str | Sequence[str]) -> bool:
    wanted = flags.split() if isinstance(flags, str) else flags
    return any(a.partition("=")[0] in wanted and not a.endswith("=false") for a in arguments)


def _operands(arguments: Sequence[str], valued: str) -> list[str]:
    pairs = zip(["", *arguments], arguments, strict=False)
    return [word for flag, word in pairs if not word.startswith("-") and flag not in valued.split()]


def _acts(arguments: Sequence[str]) -> bool:
    return any(_ACTING_FLAG.match(word) and not word.endswith("=false") for word in arguments)


def _names_action(name: str) -> bool:
    return any(part.lower() in tools.ACTING_WORDS.split() for part in _NAME_PARTS.findall(name))


def _tool(argv: Sequence[str]) -> Check | None:
    argv = [word for word in argv if not (argv[0] == "cargo" and word.startswith("+"))]
    length = next((n for n in (3, 2, 1) if " ".join(argv[:n]) in tools.TOOLS), 0)
    if not length:
        return None
    name, arguments = " ".join(argv[:length]), tuple(argv[length:])
    tool = tools.TOOLS[name]
    if tool.needs and not _has(arguments, tool.needs):
        return None
    operands = _operands(arguments, tool.valued)
    if tool.runner == "go":  # which tests one package unless it is told otherwise
        narrowed = operands != ["./..."]
    else:
        narrowed = any(operand not in (".", "./") for operand in operands)
    named_action = name in ("tox", "nox") and any(map(_names_action, arguments))
    return Check(
        tool.kind,
        name,
        tool.runner,
        arguments,
        idle=_has(argv[1:], [*tool.lists.split(), *_ASKS_ABOUT]),
        acts=_has(arguments, tool.acts) or _acts(arguments) or named_action,
        selects=narrowed or _has(arguments, tool.selects) or _has_glued_filter(arguments),
    )


def _has_glued_filter(arguments: Sequence[str]) -> bool:
    return any(word.startswith(("-k", "-Dtest=")) for word in arguments)


def _target_kind(target: str) -> Kind | None:
    parts = {part.lower() for part in _NAME_PARTS.findall(target)}
    for kind, words in tools.TARGET_WORDS.items():
        if not parts.isdisjoint(words.split()):
            return kind
    if parts & {"check", "verify"}:
        return Kind.LINT if parts & {"format", "fmt", "style"} else Kind.TESTS
    return None


def _target_acts(target: str) -> bool:
    checks_format = re.fullmatch(r"(?:format|fmt)\Wcheck|check\W(?:format|fmt)", target)
    return not checks_format and (_target_kind(target) is None or _names_action(target))


def _task(called: Invocation) -> Check | None:
    arguments, makes = called.arguments, called.program.endswith("make")
    operands = _operands(arguments, tools.TASK_RUNNERS[called.program])
    targets = tuple(word for word in operands if "=" not in word and not word.isdigit())
    kinds = [kind for target in targets if (kind := _target_kind(target))]
    if not kinds and not (makes and targets in ((), ("all",))):
        return None
    settings = [word for word in operands if "=" in word]
    return Check(
        Kind.TESTS if Kind.TESTS in kinds else kinds[0] if kinds else Kind.BUILD,
        called.program,
        arguments=arguments,
        targets=targets or ("all",),
        idle=_has(arguments, [*_ASKS_ABOUT, "-n", "--dry-run", "--just-print", "--list"]),
        # A bare `make` runs whichever target comes first, and a variable can replace a recipe.
        acts=not kinds
        or any(map(_target_acts, targets))
        or _has(arguments, "-t --touch --eval -E --continuous --scan")
        or any(not re.fullmatch(r"\w+=[\w./:-]*", word) or _names_action(word) for word in settings)
        or _has(settings, "SHELL MAKE"),
        selects=bool(settings)
        or _has(arguments, "-pl --tests -Dtest")
        or not _is_main_target(targets),
    )


def _is_main_target(targets: Sequence[str]) -> bool:
    main = r"(?:run.?)?(?:tests?|check|verify)(?:.(?:all|ci|run|cov|coverage))?"
    return any(re.fullmatch(main, target) for target in targets)


def _package_script(called: Invocation) -> Check | None:
    valued = tools.PACKAGE_MANAGERS[called.program]
    operands = _operands(called.arguments, valued)
    in_workspace = operands[:1] == ["workspace"]
    operands = operands[2:] if in_workspace else operands
    explicit = operands[:1] in (["run"], ["run-script"])
    operands = operands[1:] if explicit else operands
    if not operands:
        return None
    rest = called.arguments[called.arguments.index(operands[0]) + 1 :]
    if called.program != "npm" and (binary := _tool([operands[0], *rest])):
        return binary
    script = "test" if operands[0] == "t" else operands[0]
    kind = _target_kind(script)
    if kind is None or (called.program == "npm" and not explicit and script != "test"):
        return None
    check = _wrapper(kind, called.program, script, rest)
    return check._replace(
        arguments=called.arguments,
        selects=check.selects
        or in_workspace
        or _has(called.arguments, "-w --workspace --filter -F"),
    )


def _project_script(called: Invocation) -> Check | None:
    path, arguments = called.path, called.arguments
    if called.program in (*SHELLS, "node") and arguments:
        path, arguments = arguments[0], arguments[1:]
    elif "/" not in path and not called.launcher_words:
        return None
    name = path.rpartition("/")[2]
    if _TEST_FILE.fullmatch(name):
        return Check(Kind.TESTS, path, "", arguments, (name,), acts=_acts(arguments), selects=True)
    stem = name.partition(".")[0]
    plain = r"(?:run.?)?(?:all.?)?(?:tests?|lint|typecheck|build)"
    kind = _target_kind(stem.removeprefix("run")) if re.fullmatch(plain, stem) else None
    is_own = not path.startswith(("/", "~", "..")) and path != "test"
    return _wrapper(kind, path, stem, arguments) if kind and is_own else None


def _wrapper(kind: Kind, name: str, target: str, arguments: Sequence[str]) -> Check:
    """A script that hands its arguments to a tool which we cannot see."""
    operands = _operands(arguments, "--reporter --maxWorkers --config -n")
    words = [word for word in arguments if word.startswith("-") or word.isalpha()]
    return Check(
        kind,
        name,
        arguments=tuple(arguments),
        targets=(target,),
        idle=_has(arguments, [*_ASKS_ABOUT, "--listTests", "--dry-run", "--collect-only"]),
        acts=_target_acts(target)
        or _has(arguments, "-u -w")
        or any(_names_action(word) for word in words if not word.endswith("=false")),
        selects=bool(operands)
        or _has(arguments, "--grep --testNamePattern --testPathPattern --test-name-pattern")
        or not _is_main_target([target]),
    )
