"""A PPT file's live records. A quick save appends to the file, which keeps old and deleted slides too."""

import struct
import zlib
from collections.abc import Iterator

from loadstone._errors import Failed
from loadstone._parsers.compound import CompoundFile
from loadstone._parsers.detect import encrypted
from loadstone._parsers.file import File
from loadstone._parsers.office.officeart import Record, record_at, records

STRING = 0x0FBA

_DOCUMENT, _EDIT, _DIRECTORY = 0x03E8, 0x0FF5, 0x1772
_TAGS, _BINARY_TAG, _TAG_DATA = 0x1388, 0x138A, 0x138B
_NEWER_COPY = "PP97_DUALSTORAGE"
# An edit is longer only if it names the record that holds the key.
_EDIT_SIZE = 28


class Streams:
    def __init__(self, file: File, data: bytes) -> None:
        compound = CompoundFile(data)
        # A file for both PowerPoint 95 and 97 has the newer copy in a folder.
        folder = [_NEWER_COPY] * compound.has(_NEWER_COPY, "Current User")
        if not folder and compound.has("PersistentStorage Directory"):
            raise Failed("unsupported-type", "The file is of PowerPoint 95. Save it as PPTX.")
        self._stream, user, self.pictures = (
            compound.read(*folder, name) for name in ("PowerPoint Document", "Current User", "Pictures")
        )
        self._room = file.options.max_unpacked
        edit = record_at(self._stream, record_at(user, 0).number(8))
        if edit.kind != _EDIT:
            edit = [Record(), *(each for each in records(self._stream) if each.kind == _EDIT)][-1]
        if len(edit.data) > _EDIT_SIZE and edit.number(_EDIT_SIZE):
            raise encrypted()
        self._offsets: dict[int, int] = {}
        for directory in self._directories(edit):
            for key, offset in _entries(directory):
                self._offsets.setdefault(key, offset)
        self.document = self.take(edit.number(16))
        if self.document.kind != _DOCUMENT:
            raise Failed("corrupt", "The file's list of slides is damaged or gone. Get a whole copy.")

    def take(self, key: int) -> Record:
        """The newest copy of a slide, a master, a page of notes or an object. Each is given once."""
        return record_at(self._stream, self._offsets.pop(key, len(self._stream)))

    def embedded(self, key: int) -> bytes:
        """An OLE object's compound file; nothing if it is damaged."""
        storage = self.take(key)
        try:
            data = (
                zlib.decompressobj().decompress(storage.data[4:], self._room + 1)
                if storage.instance
                else storage.data
            )
        except zlib.error:
            return b""
        self._room -= len(data)
        if self._room < 0:
            raise Failed(
                "too-large",
                "The file's embedded objects unpack to too much. Raise --max-unpacked to load it.",
            )
        return bytes(data)

    def _directories(self, edit: Record) -> Iterator[Record]:
        """The newest first. Each is read once, even if the edits form a circle."""
        seen: set[int] = set()
        while edit.kind == _EDIT and (offset := edit.number(12)) not in seen:
            seen.add(offset)
            yield record_at(self._stream, offset)
            edit = record_at(self._stream, edit.number(8))
        # These add something only if the chain of edits is broken.
        yield from reversed([each for each in records(self._stream) if each.kind == _DIRECTORY])


def _entries(directory: Record) -> Iterator[tuple[int, int]]:
    """A head gives a run of keys, whose offsets follow it."""
    size = len(directory.data) // 4 if directory.kind == _DIRECTORY else 0
    numbers = iter(struct.unpack_from(f"<{size}I", directory.data))
    for head in numbers:
        first = head & 0xFFFFF
        yield from zip(range(first, first + (head >> 20)), numbers, strict=False)


def strings(container: Record) -> dict[int, str]:
    """A container's strings, by what each is for."""
    return {string.instance: string.text.rstrip("\0") for string in container.all(STRING)}


def extension(container: Record, version: int) -> Record:
    """The records that a later version of PowerPoint added to a container."""
    tags = container.first(_TAGS).all(_BINARY_TAG)
    return next((tag.first(_TAG_DATA) for tag in tags if strings(tag).get(0) == f"___PPT{version}"), Record())
