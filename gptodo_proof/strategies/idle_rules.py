"""Commands that succeed, leave no test outcomes to read, and checked nothing."""

import ast
import re

from gptodo_proof.model.evidence import Kind
from gptodo_proof.model.findings import Code, Problem
from gptodo_proof.runners.classification import Check, checks_of
from gptodo_proof.runners.project_files import read_table, read_text
from gptodo_proof.shell import inert
from gptodo_proof.shell.invocation import Invocation, every_command, invocation
from gptodo_proof.shell.parser import parse_or_empty
from gptodo_proof.strategies.observation import Observation
from gptodo_proof.strategies.static_rules import ONLY_LISTS
from gptodo_proof.text.python_source import parsed

_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def nothing_ran(seen: Observation) -> Problem | None:
    if any(reading.listed for reading in seen.readings):
        return ONLY_LISTS
    commands = list(every_command(seen.script))
    if len(commands) == 1 and (refusal := _idle_call(invocation(commands[0]), seen)):
        return refusal
    checks = [check for check in seen.checks if not check.idle]
    for check in checks:
        for rule in (_idle_target, _idle_recipe, _idle_script, _idle_test_file):
            if refusal := rule(check, seen):
                return refusal
    started = any(watched.is_check for watched, _ in seen.statuses)
    deciding = checks_of(inert.real_chains(seen.script)[-1:])
    if deciding and seen.watches_checks and not started and "exec " not in seen.command:
        reason = f"exit 0, but `{deciding[0].name}` never ran"
        return Problem(Code.TESTS_NOT_RUN, reason, "run the check unconditionally")
    if started and any(check.name.startswith("unittest") for check in checks):
        reason = "exit 0, but the run ended before its summary"
        return Problem(Code.TESTS_INCOMPLETE, reason, "remove what ends the run early")
    return None


def _idle_call(called: Invocation, seen: Observation) -> Problem | None:
    """Whatever the target or the file is called."""
    arguments, folder = called.arguments, seen.place.cwd
    operands = [word for word in arguments if not word.startswith("-")]
    if called.program == "make" and {"-n", "--dry-run", "--just-print"} & set(arguments):
        return ONLY_LISTS
    if called.program == "npm" and set(arguments) - set(operands) == {"--if-present"}:
        name = operands[-1] if operands else ""
        if name not in read_table(folder / "package.json", "scripts"):
            return _no_such_script(name)
    if called.program == "doctest":
        texts = [read_text(folder / name) for name in operands if (folder / name).is_file()]
        if len(texts) == len(operands) and not any(">>>" in text for text in texts):
            return Problem(
                Code.NO_TEST_PASSED, "exit 0, but there is no doctest", "cite tests that run"
            )
    return None


def _no_such_script(name: str) -> Problem:
    return Problem(
        Code.TESTS_NOT_RUN, f"exit 0, but there is no `{name}` script", "cite a real check"
    )


def _idle_target(check: Check, seen: Observation) -> Problem | None:
    if not check.name.endswith("make") or check.kind is Kind.BUILD:
        return None
    for target in check.targets:
        quoted = f"[`'‘]{re.escape(target)}['’]"
        if re.search(rf"{quoted} is up to date|Nothing to be done for {quoted}", seen.text):
            reason = f"exit 0, but make ran nothing for `{target}`"
            return Problem(
                Code.TESTS_NOT_RUN, reason, f"give `{target}` a recipe and list it under .PHONY"
            )
    return None


def _idle_script(check: Check, seen: Observation) -> Problem | None:
    elsewhere = any(
        word.startswith("-") and word not in ("-s", "--silent", "--if-present", "--")
        for word in check.arguments
    )
    if (
        check.name not in ("npm", "pnpm", "yarn", "bun")
        or elsewhere
        or "workspace" in check.arguments
    ):
        return None
    name, scripts = check.targets[0], read_table(seen.place.cwd / "package.json", "scripts")
    if name not in scripts and "--if-present" in check.arguments:
        return _no_such_script(name)
    steps = (str(scripts.get(step, "true")) for step in (f"pre{name}", name, f"post{name}"))
    if name in scripts and inert.only_waits(parse_or_empty("\n".join(steps))):
        reason = f"the `{name}` script is `{scripts[name]}`, which cannot fail"
        return Problem(Code.CANNOT_FAIL, reason, f"make the `{name}` script run a real check")
    return None


def _idle_recipe(check: Check, seen: Observation) -> Problem | None:
    if check.name != "make" or len(check.arguments) != 1:
        return None
    target = check.targets[0]
    rule = rf"(?m)^{re.escape(target)} *+:(.*+)((?:\n++[\t#].*+)*+)\n*+(if|else)?"
    rules = re.findall(rule, read_text(seen.place.cwd / "Makefile"))
    if len(rules) != 1 or rules[0][0].strip() or rules[0][2] or "$" in rules[0][1]:
        return None  # prerequisites, conditions and variables may do the work
    recipe = "\n".join(line.lstrip("\t@+-") for line in rules[0][1].split("\n"))
    if not inert.only_waits(parse_or_empty(recipe)):
        return None
    return Problem(
        Code.CANNOT_FAIL, f"the recipe of `{target}` cannot fail", "make it run a real check"
    )


def _idle_test_file(check: Check, seen: Observation) -> Problem | None:
    """`python test_a.py` defines pytest's tests and calls none."""
    if not check.name.endswith(".py"):
        return None
    module = parsed(read_text(seen.place.cwd / check.name))
    if not module or not module.body or not all(map(_only_defines, module.body)):
        return None
    reason = f"exit 0, but {check.name} only defines its tests"
    return Problem(Code.TESTS_NOT_RUN, reason, "run it with pytest or unittest")


def _only_defines(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr | ast.Assign):
        return isinstance(statement.value, ast.Constant)
    return isinstance(statement, _DEFINITIONS)
