"""The records and strings of an XLS file's stream (MS-XLS, and Excel 95's form of it)."""

import struct
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from loadstone._parsers.office.model import Look
from loadstone._parsers.office.sheets.binary import in_runs
from loadstone._parsers.office.sheets.sheet import Rich

# A record's body, and those of the records that continue it.
Pieces: TypeAlias = list[bytes]

BEGIN, END, CONTINUE = 0x809, 0x0A, 0x3C
PAIR = struct.Struct("<HH")
_WIDE, _GUIDED, _RICH = 1, 4, 8


def records(stream: bytes, at: int, end: int) -> Iterator[tuple[int, Pieces]]:
    kind, pieces, unpack = 0, list[bytes](), PAIR.unpack_from
    while at + 4 <= end:
        following, size = unpack(stream, at)
        at += 4 + size
        if at > end:
            break
        if following == CONTINUE:
            pieces.append(stream[at - size : at])
        else:
            if pieces:
                yield kind, pieces
            kind, pieces = following, [stream[at - size : at]]
    if pieces:
        yield kind, pieces


class BiffCursor:
    """Reads on through a record's pieces. `codec` is for Excel 95's strings, which are not Unicode."""

    def __init__(self, pieces: Pieces, at: int = 0, codec: str = "") -> None:
        self._pieces, self._piece, self._at, self._codec = iter(pieces[1:]), pieces[0], at, codec

    def has_more(self) -> bool:
        while self._at >= len(self._piece) and (piece := next(self._pieces, None)) is not None:
            self._piece, self._at = piece, 0
        return self._at < len(self._piece)

    def take(self, size: int) -> bytes:
        data = self._piece[self._at : self._at + size]
        self._at += len(data)
        if len(data) == size:
            return data
        taken = bytearray(data)
        while len(taken) < size and self.has_more():
            taken += (data := self._piece[self._at : self._at + size - len(taken)])
            self._at += len(data)
        return bytes(taken)

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def text(self, length_size: int = 2) -> str:
        return self.characters(self.number(length_size))

    def characters(self, count: int) -> str:
        if self._codec:
            return self.take(count).decode(self._codec, "replace")
        return self._unicode(count, self.number(1)) if count else ""

    def rich(self, looks: Mapping[int, Look]) -> str | Rich:
        """A shared string."""
        count, flags = struct.unpack("<HB", self.take(3))
        if not flags & (_RICH | _GUIDED):
            return self._unicode(count, flags)
        runs = self.number(2) if flags & _RICH else 0
        extra = self.number(4) if flags & _GUIDED else 0
        text, starts, phonetic = self._unicode(count, flags), self.take(4 * runs), self.take(extra)
        guide = phonetic[14 : 14 + 2 * int.from_bytes(phonetic[10:12], "little")].decode(
            "utf-16-le", "replace"
        )
        return in_runs(text, PAIR.iter_unpack(starts), looks, guide) if runs or guide else text

    def _unicode(self, count: int, flags: int) -> str:
        """Each piece says anew whether its characters have one byte or two."""
        parts: list[bytes] = []
        while True:
            width = 1 + (flags & _WIDE)
            data = self._piece[self._at : self._at + count * width]
            self._at += len(data)
            count -= len(data) // width
            if not count and not parts:
                return data.decode("utf-16-le" if width == 2 else "latin-1", "replace")
            parts.append(data if width == 2 else data.decode("latin-1").encode("utf-16-le"))
            if not count or not self.has_more():
                return b"".join(parts).decode("utf-16-le", "replace")
            flags = self.number(1)
