"""A compound file's streams, and its storages as files of their own."""

import io
from collections import defaultdict

from loadstone._parsers.mail.compound import Storage, compound_file


class Storages:
    """Names match in any case. `depth` is how many storages lie above the objects: in a DOC, their pool."""

    def __init__(self, data: bytes, depth: int = 1) -> None:
        import olefile  # type: ignore[import-untyped]

        self._compound, self._depth = olefile.OleFileIO(io.BytesIO(data)), depth
        self._objects: dict[str, list[list[str]]] = defaultdict(list)
        for path in self._compound.listdir():
            if len(path) > depth + 1:
                self._objects[path[depth]].append(path)

    def read(self, name: str | list[str]) -> bytes:
        """A stream, or nothing if there is none by that name."""
        return bytes(self._compound.openstream(name).read()) if self._compound.exists(name) else b""

    def take_object(self, name: str) -> bytes:
        """An object's storage as a compound file. Each is given once."""
        root: Storage = {}
        for path in self._objects.pop(name, ()):
            parent = root
            for step in path[self._depth + 1 : -1]:
                parent = inner if isinstance(inner := parent.setdefault(step, {}), dict) else {}
            parent[path[-1]] = self.read(path)
        return compound_file(root) if root else b""
