"""Fenced code blocks of Markdown."""


def split_fences(text: str) -> list[tuple[str | None, str]]:
    """The text in pieces: (None, a line of prose) or (info string, a whole block's content)."""
    pieces: list[tuple[str | None, str]] = []
    fence = info = ""
    block: list[str] = []
    for line in text.replace("\r\n", "\n").split("\n"):
        bare = line.strip()
        if not fence:
            bare = bare.lstrip("-*+.0123456789 ")  # a block may open a list item
            rest = bare.lstrip(bare[:1])
            if bare.startswith(("```", "~~~")) and "`" not in rest:
                fence, info, block = bare[: len(bare) - len(rest)], rest.strip(), []
            else:
                pieces.append((None, line))
        elif bare.startswith(fence) and not bare.strip(fence[0]):
            pieces.append((info, "\n".join(block)))
            fence = ""
        else:
            block.append(line)
    if fence:
        pieces.append((info, "\n".join(block)))
    return pieces
