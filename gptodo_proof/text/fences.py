"""Fenced code blocks of Markdown. Lines may end in LF, CRLF or CR."""

_LIST_MARKER = "-*+.0123456789 "


class _CodeBlock:
    """A code block that is being read. One that is never closed runs to the end of the text."""

    def __init__(self, fence: str, info: str) -> None:
        self.fence = fence
        self.info = info
        self.lines: list[str] = []

    def is_closed_by(self, line: str) -> bool:
        bare = line.strip()
        return bare.startswith(self.fence) and not bare.strip(self.fence[0])


def prose_lines(text: str, start: int = 0) -> list[tuple[int, str]]:
    """(offset in `text`, line) for each line from `start` on that is neither empty nor code."""
    return [
        (start + offset, piece)
        for offset, piece in _pieces(text[start:])
        if piece and isinstance(piece, str)
    ]


def split_fences(text: str) -> list[tuple[str | None, str]]:
    """The text in pieces: (None, a line of prose) or (info string, a whole block's content)."""
    pieces: list[tuple[str | None, str]] = []
    for _, piece in _pieces(text):
        if isinstance(piece, str):
            pieces.append((None, piece))
        else:
            pieces.append((piece.info, "\n".join(piece.lines)))
    return pieces


def backticks_around(text: str, fewest: int = 1) -> str:
    """A delimiter for a code span or block that no run of backticks in `text` can close."""
    backticks = "`" * fewest
    while backticks in text:
        backticks += "`"
    return backticks


def _pieces(text: str) -> list[tuple[int, str | _CodeBlock]]:
    """Each line of prose and each block, with the offset at which it starts."""
    pieces: list[tuple[int, str | _CodeBlock]] = []
    block = None
    for offset, line in _lines(text):
        if block is None:
            block = _block_opened_by(line)
            pieces.append((offset, block or line))
        elif block.is_closed_by(line):
            block = None
        else:
            block.lines.append(line)
    return pieces


def _block_opened_by(line: str) -> _CodeBlock | None:
    bare = line.strip().lstrip(_LIST_MARKER)  # a block may open a list item
    if not bare.startswith(("```", "~~~")):
        return None
    info = bare.lstrip(bare[0])
    if "`" in info:  # inline code: ```like this```
        return None
    return _CodeBlock(fence=bare.removesuffix(info), info=info.strip())


def _lines(text: str) -> list[tuple[int, str]]:
    """Not `str.splitlines`, which also breaks at form feeds and other characters."""
    lines = []
    offset = 0
    for line in text.replace("\r\n", "\n").replace("\r", "\n").split("\n"):
        lines.append((offset, line))
        offset += len(line)
        offset += 2 if text.startswith("\r\n", offset) else 1
    return lines
