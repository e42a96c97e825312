"""Text as people save it, and back to the same bytes."""

from typing import NamedTuple

# The library's own ranking is statistical: it takes some UTF-8 with an emoji for UTF-16. So of the
# encodings that it finds possible, these come first, in this order.
_PREFERRED = ["utf_8", "cp1252", "latin_1"]
_ENCODINGS = [*_PREFERRED, "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# Every second byte of UTF-16 is unprintable in the others, which the library scores as 4.
_TOO_MESSY = 3.5
_SAMPLE = 16  # the characters that are scored; a task or a manifest begins with this much ASCII
_BYTE_ORDERS = {"utf_16": ("utf_16_le", "utf_16_be"), "utf_32": ("utf_32_le", "utf_32_be")}


class Decoded(NamedTuple):
    text: str
    encoding: str  # with its byte order
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        """What the encoding lacks is escaped, as YAML reads it between double quotes."""
        return self.mark + text.encode(self.encoding, errors="backslashreplace")


def decode(data: bytes) -> Decoded:
    """Of bytes that are no text, such as a file that was cut short, only the ASCII is kept."""
    from charset_normalizer import from_bytes  # slow to load, and not every command reads a file

    matches = from_bytes(
        data,
        cp_isolation=_ENCODINGS,
        threshold=_TOO_MESSY,
        steps=1,
        chunk_size=_SAMPLE,
        preemptive_behaviour=False,  # a task may quote a line such as `charset=latin-1`
    )
    # It files some readings under others that they do not equal.
    possible = [reading for match in matches for reading in (match, *match.submatch)]
    match = min(possible, key=lambda match: _preference(match.encoding), default=None)
    if match is None:
        return Decoded(data.replace(b"\0", b"").decode("ascii", errors="ignore"), "ascii")
    if not match.bom:
        return Decoded(str(match), match.encoding)
    orders = _BYTE_ORDERS.get(match.encoding, (match.encoding,))
    encoding = next(order for order in orders if data.startswith("\ufeff".encode(order)))
    return Decoded(str(match), encoding, mark="\ufeff".encode(encoding))


def _preference(encoding: str) -> int:
    return _PREFERRED.index(encoding) if encoding in _PREFERRED else len(_PREFERRED)


def line_of(text: str, offset: int) -> int:
    before = text[:offset]
    return 1 + before.count("\n") + before.count("\r") - before.count("\r\n")
