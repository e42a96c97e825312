"""Stand-ins for the names that the work added.

A test file that imports one new helper would otherwise not load on the old code at all, and
would hide a test beside it that does show the bug.
"""

import re

from gptodo_proof.checks.absence import PLACEHOLDER_ERROR
from gptodo_proof.checks.diff import Diff
from gptodo_proof.checks.roles import is_javascript
from gptodo_proof.system.listing import Listing
from gptodo_proof.text.python_source import top_level_names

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


def placeholders(diff: Diff, old: Listing) -> dict[str, str]:
    """The text in `old` of each changed source, with a stand-in for each of its new names."""
    texts = {}
    for path in diff.changed_sources:
        if path not in diff.new.listing or old.get(path) == diff.new.listing[path]:
            continue
        before, after = diff.old.text(path), diff.new.text(path)
        if path.endswith(".py"):
            ending = _python(top_level_names(after) - top_level_names(before))
        elif is_javascript(path):
            ending = _javascript(before, after)
        else:
            continue
        if ending or path in diff.added:
            texts[path] = before + ending
    return texts


def _python(names: set[str]) -> str:
    stand_ins = (f'{name} = _Absent("{name}", (Exception,), {{}})\n' for name in sorted(names))
    return _STAND_IN + "".join(stand_ins) if names else ""


def _javascript(before: str, after: str) -> str:
    def refusal(name: str) -> str:
        return f'function () {{ throw new ReferenceError("{name} {PLACEHOLDER_ERROR}"); }}'

    if not _exports(after):
        # CommonJS: a name that an old module lacks is undefined, and the file still loads.
        anything = f"new Proxy({refusal('the module')}, {{ get: () => {refusal('the module')} }})"
        return "" if before else f"module.exports = {anything};\n"
    return "".join(
        f"\nconst absent{number} = {refusal(name)};\nexport {{ absent{number} as {name} }};\n"
        for number, name in enumerate(sorted(_exports(after) - _exports(before)))
    )


def _exports(module: str) -> set[str]:
    declared = r"export (?:async )?(?:function\*?|class|const|let|var) (\w+)|export (default) "
    listed = ",".join(re.findall(r"export\s*\{([^}]*)\}", module))
    names = {one or other for one, other in re.findall(declared, module)}
    return names | set(re.findall(r"(\w+)\s*(?:,|$)", listed))
