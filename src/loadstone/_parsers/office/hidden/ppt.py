"""The shapes that are hidden on a PPT file's slides. Records are those of MS-PPT and MS-ODRAW."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from loadstone._parsers.file import File
from loadstone._parsers.office.editing import read_stream, with_stream

_STREAM = "PowerPoint Document"
_HEADER = struct.Struct("<HHI")
_GROUP, _SHAPE, _PROPERTIES = 0xF003, 0xF004, (0xF00B, 0xF122)
# The property that holds a shape's flags, and among those fHidden with the one that says it is set.
_FLAGS, _HIDDEN = 0x03BF, 0x00020002


class _Record(NamedTuple):
    instance: int
    kind: int
    start: int
    end: int
    is_container: bool


def without_hidden(file: File, data: bytes) -> bytes:
    stream = read_stream(data, _STREAM)
    changed = bytearray(stream)
    for record in _hidden(stream, 0, len(stream)):
        # It becomes a record of no known kind, which readers pass over.
        changed[record.start - _HEADER.size : record.start - 4] = bytes(4)
        changed[record.start : record.end] = bytes(record.end - record.start)
    return data if changed == stream else with_stream(data, _STREAM, bytes(changed))


def _hidden(stream: bytes, start: int, end: int) -> Iterator[_Record]:
    for record in _records(stream, start, end):
        # A group's first shape stands for the group.
        shape = next(_records(stream, record.start, record.end), record) if record.kind == _GROUP else record
        if shape.kind == _SHAPE and _is_hidden(stream, shape):
            yield record
        elif record.is_container:
            yield from _hidden(stream, record.start, record.end)


def _is_hidden(stream: bytes, shape: _Record) -> bool:
    return any(
        name == _FLAGS and value & _HIDDEN == _HIDDEN
        for table in _records(stream, shape.start, shape.end)
        if table.kind in _PROPERTIES and table.start + 6 * table.instance <= table.end
        for name, value in struct.iter_unpack("<HI", stream[table.start : table.start + 6 * table.instance])
    )


def _records(stream: bytes, at: int, end: int) -> Iterator[_Record]:
    while at + _HEADER.size <= end:
        version, kind, size = _HEADER.unpack_from(stream, at)
        start = at + _HEADER.size
        at = min(start + size, end)
        yield _Record(version >> 4, kind, start, at, version & 0xF == 0xF)
