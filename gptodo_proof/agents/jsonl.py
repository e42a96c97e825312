"""JSON Lines read from the end, in bounded memory, whatever state the file is in."""

from __future__ import annotations

import json
import os
import stat

TYPE_CHECKING = False  # importing typing would take a fifth of the Stop hook's time
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, BinaryIO

    Record = dict[str, Any]

CHUNK = 1 << 18
LONGEST_LINE = 1 << 24
_DECODER = json.JSONDecoder(strict=False)


def records_backwards(
    path: str | os.PathLike[str], needles: tuple[bytes, ...], max_bytes: int | None = None
) -> Iterator[tuple[int, Record]]:
    """Objects with their line's offset, last first. Only lines that hold a needle are parsed."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):  # noqa: PTH116
            raise OSError("not a regular file")
        with open(path, "rb") as file:  # noqa: PTH123
            for offset, line in _lines_backwards(file, max_bytes):
                if any(needle in line for needle in needles):
                    for record in reversed(_objects(line)):
                        yield offset, record
    except (OSError, ValueError) as error:
        from gptodo_proof.model.errors import GateError

        cause = getattr(error, "strerror", None) or error
        raise GateError(f"cannot read the transcript {os.fspath(path)}: {cause}") from error


def _lines_backwards(file: BinaryIO, max_bytes: int | None) -> Iterator[tuple[int, bytes]]:
    position = file.seek(0, os.SEEK_END)
    floor = 0 if max_bytes is None else max(0, position - max_bytes)
    tail: list[bytes] = []  # the line that began before `position`, last piece first
    size = 0
    while position > floor:
        step = min(CHUNK, position - floor)
        position = file.seek(position - step)
        chunk = file.read(step)
        end = len(chunk)
        while (cut := chunk.rfind(b"\n", 0, end)) >= 0:
            if size <= LONGEST_LINE:
                yield position + cut + 1, b"".join([chunk[cut + 1 : end], *reversed(tail)])
            tail, size, end = [], 0, cut
        size += end
        if size <= LONGEST_LINE:
            tail.append(chunk[:end])
    if floor == 0 and size <= LONGEST_LINE:
        yield 0, b"".join(reversed(tail))


def _objects(line: bytes) -> list[Record]:
    """Writers that race put two objects on a line; one that is still writing leaves half of one."""
    text = line.decode(errors="replace")
    found = []
    start = text.find("{")
    while start >= 0:
        try:
            record, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            break
        found.append(record)
        start = text.find("{", end)
    return found
