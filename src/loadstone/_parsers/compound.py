"""Compound files (MS-CFB), the containers of the old Office formats. Any storage can be written as one."""

import io
import struct
from contextlib import suppress
from typing import Any, TypeAlias

from loadstone._parsers.detect import COMPOUND

# Bytes are a stream.
Storage: TypeAlias = dict[str, "bytes | Storage"]

_SECTOR, _SMALL_SECTOR = 4096, 64
_FIRST_MARK, _TABLE_SECTOR, _END, _NONE = 0xFFFFFFFA, 0xFFFFFFFD, 0xFFFFFFFE, 0xFFFFFFFF
_STORAGE, _STREAM, _ROOT = 1, 2, 5
# The header has room to name this many sectors of the table, which reach over 400 MB.
_MOST_TABLE_SECTORS = 109


class CompoundFile:
    """Names match in any case. What is not there is empty."""

    def __init__(self, data: bytes) -> None:
        import olefile  # type: ignore[import-untyped]

        self._file = olefile.OleFileIO(io.BytesIO(data))
        # A stream whose sectors form a circle may claim any size, but all must fit in the file.
        self._room = len(data)
        self._file.root.size = min(self._file.root.size, self._room)
        self._streams: dict[int, bytes] = {}
        # Whether any stream that has been read was cut short.
        self.is_damaged = False

    @property
    def is_cut_short(self) -> bool:
        """Whether a chain of sectors leads past the file's end. If the directory's does, streams vanish."""
        return any(self._file.nb_sect <= sector < _FIRST_MARK for sector in self._file.fat)

    def has(self, *path: str) -> bool:
        return self._entry(path) is not None

    def read(self, *path: str) -> bytes:
        entry = self._entry(path)
        return self._stream(entry) if entry and entry.entry_type == _STREAM else b""

    def storage(self, *path: str) -> Storage:
        entry = self._entry(path)
        return self._storage(entry) if entry else {}

    def take(self, *path: str) -> bytes:
        """A storage as a file of its own. Each is given once."""
        storage, parent = self.storage(*path), self._entry(path[:-1])
        if storage:
            del parent.kids_dict[path[-1].lower()]
        return compound_file(storage) if storage else b""

    def _entry(self, path: tuple[str, ...]) -> Any:
        entry = self._file.root
        for name in path:
            entry = entry and entry.kids_dict.get(name.lower())
        return entry

    def _storage(self, parent: Any) -> Storage:
        return {
            entry.name: self._stream(entry) if entry.entry_type == _STREAM else self._storage(entry)
            for entry in parent.kids
            if entry.entry_type in (_STREAM, _STORAGE)  # a damaged link may lead back to the root
        }

    def _stream(self, entry: Any) -> bytes:
        if entry.sid not in self._streams:
            size = entry.size if entry.size <= self._room else 0
            # By its path, each stream would cost a search of its storage.
            self._streams[entry.sid] = stream = self._file._open(entry.isectStart, size).read()
            self._room -= size
            self.is_damaged |= len(stream) < entry.size
        return self._streams[entry.sid]


def compound_in(data: bytes) -> CompoundFile | None:
    """For an object within a file, which may be anything: None unless it opens as a compound file."""
    if data.startswith(COMPOUND):
        with suppress(OSError, ValueError, struct.error):
            return CompoundFile(data)
    return None


class _Sectors:
    """Streams, and the table that chains their sectors."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.data = bytearray()
        self.table: list[int] = []

    def add(self, stream: bytes | bytearray) -> int:
        """Its first sector."""
        first = len(self.table)
        self.data += stream + bytes(-len(stream) % self._size)
        self.table += [*range(first + 1, len(self.data) // self._size), _END] if stream else []
        return first if stream else _END


def compound_file(root: Storage) -> bytes:
    large, small = _Sectors(_SECTOR), _Sectors(_SMALL_SECTOR)
    entries = [b""]

    def add_children(storage: Storage) -> int:
        return add_tree(storage, sorted(storage, key=lambda name: (len(name), name.upper())))

    def add_tree(storage: Storage, names: list[str]) -> int:
        if not names:
            return _NONE
        middle = len(names) // 2
        name, content = names[middle], storage[names[middle]]
        sides = add_tree(storage, names[:middle]), add_tree(storage, names[middle + 1 :])
        if isinstance(content, dict):
            entries.append(_entry(name, _STORAGE, (*sides, add_children(content)), 0, 0))
        else:
            start = (small if len(content) < _SECTOR else large).add(content)
            entries.append(_entry(name, _STREAM, (*sides, _NONE), start, len(content)))
        return len(entries) - 1

    links = _NONE, _NONE, add_children(root)
    entries[0] = _entry("Root Entry", _ROOT, links, large.add(small.data), len(small.data))
    small_table, directory = _numbers(small.table), b"".join(entries)
    small_start, directory_start = large.add(small_table), large.add(directory)
    # Each sector of the table must also list itself.
    own = range(len(large.table), len(large.table) + len(large.table) // (_SECTOR // 4 - 1) + 1)
    header = COMPOUND + struct.pack("<16x5H6x", 0x3E, 4, 0xFFFE, 12, 6)
    header += struct.pack("<5I", -(-len(directory) // _SECTOR), len(own), directory_start, 0, _SECTOR)
    header += struct.pack("<4I", small_start, len(small_table) // _SECTOR, _END, 0)
    header += _numbers(list(own))[: 4 * _MOST_TABLE_SECTORS]
    return header.ljust(_SECTOR, b"\0") + large.data + _numbers(large.table + [_TABLE_SECTOR] * len(own))


def _entry(name: str, kind: int, links: tuple[int, int, int], start: int, size: int) -> bytes:
    written = f"{name}\0".encode("utf-16-le")
    return struct.pack("<64sHBB3I36xIQ", written, len(written), kind, 1, *links, start, size)


def _numbers(table: list[int]) -> bytes:
    """In whole sectors."""
    data = struct.pack(f"<{len(table)}I", *table)
    return data + b"\xff" * (-len(data) % _SECTOR)
