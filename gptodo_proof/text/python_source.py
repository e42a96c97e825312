"""What the gate asks of Python source. Text that does not parse has no answers."""

import ast
import functools
import textwrap
import warnings

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Definition = _Function | ast.ClassDef


def parsed(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None


def _definitions(module: ast.Module | None) -> dict[str, _Definition]:
    """Each class, function and method by `.Class.name`."""
    pending = [("", node) for node in (module.body if module else ())]
    found = {}
    for owner, node in pending:
        if isinstance(node, _Definition):
            found[f"{owner}.{node.name}"] = node
        if isinstance(node, ast.ClassDef):
            pending += [(f"{owner}.{node.name}", member) for member in node.body]
    return found


@functools.lru_cache(maxsize=64)
def functions(text: str) -> dict[str, str]:
    """The lines of each function and method, with its decorators."""
    lines = text.split("\n")
    return {
        name: "\n".join(lines[[*node.decorator_list, node][0].lineno - 1 : node.end_lineno])
        for name, node in _definitions(parsed(text)).items()
        if not isinstance(node, ast.ClassDef)
    }


def top_level_names(text: str) -> set[str]:
    module, names = parsed(text), set()
    for statement in module.body if module else ():
        if isinstance(statement, _Definition):
            names.add(statement.name)
        elif isinstance(statement, ast.ImportFrom):
            names |= {alias.asname or alias.name for alias in statement.names}
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            stored = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
            names |= {node.id for node in stored if isinstance(node.ctx, ast.Store)}
    return {name for name in names if name.isidentifier() and not name.startswith("__")}


def top_level_decorated(text: str) -> set[str]:
    module = parsed(text)
    body = module.body if module else []
    return {node.name for node in body if isinstance(node, _Function) and node.decorator_list}


def outside_words(function: str) -> str | None:
    """The names and strings by which a function can reach other code; not its prose or locals."""
    module = parsed(textwrap.dedent(function))
    if module is None or not _definitions(module):
        return None
    nodes = list(ast.walk(module))
    prose = {node.msg for node in nodes if isinstance(node, ast.Assert)}
    prose |= {node.value for node in nodes if isinstance(node, ast.Expr)}
    names = [node for node in nodes if isinstance(node, ast.Name)]
    local = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    words = [node.id for node in names if node.id not in local]
    for node in nodes:
        if isinstance(node, ast.Attribute):
            words.append(node.attr)
        elif isinstance(node, ast.alias):
            words.append(node.name)
        elif isinstance(node, ast.Constant) and node not in prose:
            words.append(str(node.value))
    return " ".join(words)


def with_doctests_of(tests: str, code: str) -> str:
    """`code`, with the docstrings that hold examples as they are in `tests`."""
    if ">>>" not in tests + code or not (giver := parsed(tests)) or not (taker := parsed(code)):
        return code
    theirs = _definitions(giver)
    pairs: list[tuple[ast.Module | _Definition, ast.Module | _Definition]] = [(giver, taker)]
    pairs += [(theirs[name], node) for name, node in _definitions(taker).items() if name in theirs]
    swapped = False
    for source, target in pairs:
        new, old = ast.get_docstring(source, clean=False), ast.get_docstring(target, clean=False)
        if new != old and ">>>" in f"{new}{old}":
            target.body[: old is not None] = [ast.Expr(ast.Constant(new or ""))]
            swapped = True
    return ast.unparse(taker) + "\n" if swapped else code
