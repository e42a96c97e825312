"""Stand-ins for the Python names that the work added.

A test file that imports one new helper would otherwise not load on the old code at all, and
would hide a test beside it that does show the bug.
"""

import ast

from gptodo_proof.gate.checks.absence import PLACEHOLDER_ERROR
from gptodo_proof.gate.checks.work import Work

# Any use raises, so that a test of a stand-in still fails by absence. Only `raises(NewError)`
# and `isinstance` work, which are questions about the old code's behaviour.
_STAND_IN = f"""

class _Absent(type):
    def _refuse(cls, *arguments, **options):
        raise NameError(cls.__name__ + " {PLACEHOLDER_ERROR}")

    def __getattr__(cls, name):
        if name.startswith(("_", "pytest")):
            raise AttributeError(name)
        cls._refuse()

    __hash__ = type.__hash__


for _name in "call eq ne lt le gt ge len iter contains getitem str format int float index".split():
    setattr(_Absent, "__%s__" % _name, _Absent._refuse)
for _name in "add sub mul truediv floordiv mod pow".split():
    setattr(_Absent, "__%s__" % _name, _Absent._refuse)
    setattr(_Absent, "__r%s__" % _name, _Absent._refuse)
_Absent.__bool__ = lambda cls: True
"""


def with_placeholders(work: Work) -> dict[str, str]:
    """The old text of each changed Python source, with a stand-in for each of its new names."""
    texts = {}
    for path in work.changed_sources:
        if not path.endswith(".py") or path not in work.new.listing:
            continue
        old = work.old.text(path)
        names = sorted(_top_level_names(work.new.text(path)) - _top_level_names(old))
        if names or path in work.added:
            stand_ins = (f'{name} = _Absent("{name}", (Exception,), {{}})\n' for name in names)
            texts[path] = old + _STAND_IN + "".join(stand_ins)
    return texts


def _top_level_names(source: str) -> set[str]:
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError):
        return set()
    names = set()
    for statement in statements:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(statement.name)
        elif isinstance(statement, ast.ImportFrom):
            names |= {alias.asname or alias.name for alias in statement.names}
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            stored = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
            names |= {node.id for node in stored if isinstance(node.ctx, ast.Store)}
    return {name for name in names if name.isidentifier() and not name.startswith("__")}
