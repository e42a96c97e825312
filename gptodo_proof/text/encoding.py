"""Text as people save it, and back to the same bytes."""

import codecs
from dataclasses import dataclass

# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)


@dataclass(frozen=True)
class Decoded:
    text: str
    encoding: str
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        """What the encoding lacks is escaped, as YAML reads it between double quotes."""
        return self.mark + text.encode(self.encoding, errors="backslashreplace")


def decode(data: bytes) -> Decoded:
    mark, encoding = next((row for row in _MARKS if data.startswith(row[0])), (b"", "utf-8"))
    if not mark and b"\0" in data[:2]:  # UTF-16 without a mark, starting with ASCII
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    body = data[len(mark) :]
    for attempt in (encoding, "cp1252"):
        try:
            return Decoded(body.decode(attempt), attempt, mark)
        except UnicodeDecodeError:
            if encoding != "utf-8":  # a wide encoding cut short: most of it still reads
                return Decoded(body.decode(encoding, errors="replace"), encoding, mark)
    return Decoded(body.decode("latin-1"), "latin-1", mark)


def line_of(text: str, offset: int) -> int:
    before = text[:offset]
    return 1 + before.count("\n") + before.count("\r") - before.count("\r\n")
