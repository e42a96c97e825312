"""A Makefile or a justfile as named blocks, so that some of its recipes can be swapped."""

import re
from collections.abc import Collection
from typing import NamedTuple

_LINE = r"(?:.*\\\n)*.*\n?"  # with its continuation lines
_VARIABLE = r"(?:(?:export|override|set) +)*([\w.-]+) *(?::{1,3}|[?+!])?=(?s:(.*))"
_RULE = r"@?([^\s#:=][^#:\n]*?):(?!=):?(?s:(.*))"
_REFERENCE = r"\$[({]([\w.-]+)[)}]|\{\{ *([\w-]+) *\}\}"
_INCLUDE = r"(?m)^(?:-?include|import\??) +(.*)"
_DEEPEST_EXPANSION = 5


class Block(NamedTuple):
    """A rule with its recipe, the setting of a variable, or any other line."""

    text: str
    names: tuple[str, ...] = ()  # the targets, or the variable as `$NAME`
    needs: str = ""  # the prerequisites, or the value
    recipe: str = ""

    @property
    def is_rule(self) -> bool:
        return bool(self.names) and not self.names[0].startswith("$")

    @property
    def variables(self) -> list[str]:
        """Those that it refers to."""
        return [f"${make or just}" for make, just in re.findall(_REFERENCE, self.text)]


def blocks_of(path: str, text: str) -> list[Block]:
    is_justfile = path.lower().endswith(("justfile", ".just"))
    indent = "[ \t]" if is_justfile else "\t"
    recipe_lines = rf"(?:(?:(?:#.*|ifn?(?:eq|def)\b.*|else\b.*)?\n)*{indent}{_LINE})*"
    blocks: list[Block] = []
    for head, body in re.findall(rf"({_LINE})({recipe_lines})", text):
        variable = re.fullmatch(_VARIABLE, head.lstrip())
        rule = re.fullmatch(_RULE, head)
        if head.startswith("endif") and blocks and _is_inside_conditional(blocks[-1]):
            last = blocks.pop()
            blocks.append(last._replace(text=last.text + head + body, recipe=last.recipe + body))
        elif variable:
            blocks.append(Block(head + body, (f"${variable[1]}",), variable[2].strip()))
        elif rule:
            names = rule[1].split()[: 1 if is_justfile else None]  # parameters follow the name
            needs, _, inline = rule[2].partition("#")[0].partition(";")
            blocks.append(Block(head + body, tuple(names), needs, f"{inline}\n{body}"))
        elif head:
            blocks.append(Block(head + body))
    return blocks


def _is_inside_conditional(block: Block) -> bool:
    """A recipe with a conditional of its own has to be swapped together with its `endif`."""
    opened = len(re.findall(r"(?m)^ifn?(?:eq|def)\b", block.text))
    return block.is_rule and opened > block.text.count("\nendif")


def included_files(text: str) -> list[str]:
    return [name.strip("'\"") for line in re.findall(_INCLUDE, text) for name in line.split()]


def expanded(text: str, blocks: list[Block]) -> str:
    """`text` with the values of the variables that are set in `blocks`."""
    values = {"$MAKE": "make"}
    for block in blocks:
        if block.names and not block.is_rule:
            earlier = values.get(block.names[0], "") if "+=" in block.text else ""
            values[block.names[0]] = f"{earlier} {block.needs}".strip()

    def value_of(found: re.Match[str]) -> str:
        name = f"${found[1] or found[2]}"
        value = values.get(name, name)
        if found[2]:  # just quotes its values
            return value.strip("'\"")
        return name if "$(shell" in value else value

    for _ in range(_DEEPEST_EXPANSION):
        text = re.sub(_REFERENCE, value_of, text)
    return text


def shell_text(recipe: str) -> str:
    """What the shell is given to run."""
    return re.sub(r"(?m)^\s*[@+]*(?:-(?=[\w@.$]))?[@+]*", "", recipe).replace("$$", "$")


def text_of(blocks: list[Block], names: Collection[str]) -> str:
    return "".join(_ended(block.text) for block in blocks if _is_among(block, names))


def with_blocks_of(old: list[Block], new: list[Block], names: Collection[str]) -> str:
    """The text of `new`, with the blocks of these names as they are in `old`.

    Each takes the place of its counterpart, since order and conditionals matter to make.
    """
    waiting = [block for block in old if _is_among(block, names)]
    texts = []
    for block in new:
        if not _is_among(block, names):
            texts.append(block.text)
            continue
        counterpart = next((earlier for earlier in waiting if earlier.names == block.names), None)
        if counterpart:
            waiting.remove(counterpart)
            texts.append(counterpart.text)
    for block in waiting:  # the work deleted these; a variable must come before its use
        texts.insert(len(texts) if block.is_rule else 0, block.text)
    return "".join(map(_ended, texts))


def _is_among(block: Block, names: Collection[str]) -> bool:
    return any(name in names for name in block.names)


def _ended(text: str) -> str:
    return text.removesuffix("\n") + "\n"
