"""What a hook script does with the gate, as far as reading it can tell."""

import re

from gptodo_proof.install.blocks import block_in, without_block

_CALL = re.compile(r"(?m)^[^#\n]*gptodo.proof.*pre-commit.*")
_BLOCKS_CALL = re.compile(r"(?m)^[^#\n]*(?:gptodo_proof_gate|hook pre-commit; fi) \|\| exit\b")
# Not indented, so most likely under no condition. `exec` with redirections alone goes on.
_ENDING = re.compile(r"(?m)^(?:exit(?: \d+)?\s*$|exec [^\d<>&])")
_NESTING = re.compile(r"(?m)^(?:(if|case|while|for|\w+ ?\(\))|fi\b|esac\b|done\b|\})(?!\w)(.*)")


def calls_the_gate(script: str) -> bool:
    return bool(_BLOCKS_CALL.search(block_in(script)) or _CALL.search(without_block(script)))


def obstacle(script: str) -> tuple[int, str, str] | None:
    """The line that defeats a script's call of the gate, how it does, and the fix."""
    block, call = block_in(script), _CALL.search(script)
    place = script.index(block) if block else call.start() if call else 0
    if re.match(r"#!.*\r\n", script):
        return 1, "has CRLF line ends, so it cannot start", "save it with LF line ends"
    for ending in _ENDING.finditer(script, 0, place):
        if _is_top_level(script[: ending.start()]):
            line = script.count("\n", 0, ending.start()) + 1
            return line, "ends before it calls the gate", "move that line below the call"
    if call and not block and re.search(r"\|\|\s*(?:true|:|exit 0)\s*$", call[0]):
        line = script.count("\n", 0, place) + 1
        return line, "ignores the gate's verdict", "end that line with `|| exit`"
    return None


def _is_top_level(before: str) -> bool:
    depth = 0
    for opener, rest in _NESTING.findall(before):
        closed_at_once = re.search(r"(?:\bfi|\besac|\bdone|\})\s*$", rest)
        depth += -1 if not opener else 0 if closed_at_once else 1
    return depth <= 0
