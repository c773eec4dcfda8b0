"""One file to be read, in whichever process."""

from __future__ import annotations

import contextlib
import dataclasses
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from loadstone._content import Content, Packed, Spool
from loadstone._options import ParseOptions, narrowed
from loadstone._parsers.credentials import secret_by_name
from loadstone._parsers.file import File
from loadstone._parsers.run import has_added_parser, installed_parsers, read
from loadstone._text.shaper import MOST_SHAPED_AHEAD, Shaper

SMALL_FILE = 100_000


class Call(NamedTuple):
    file: File
    # If its bytes have this hash, it is not parsed, and gives None.
    known_hash: str = ""
    shaper: Shaper | None = None

    def read(self, emit: Callable[[bytes], None]) -> Content | None:
        """Parts go to `emit` as they come, unless they are few enough to be kept for the shaper."""
        if not self.shaper:
            return read(self.file, self.known_hash, emit)
        kept, size = list[bytes](), 0

        def keep(batch: bytes) -> None:
            nonlocal size
            kept.append(batch)
            size += len(batch)
            while kept and size > MOST_SHAPED_AHEAD:
                emit(kept.pop(0))

        content = with_parts(read(self.file, self.known_hash, keep), kept)
        if content and content.parts:
            self.shaper.shape_ahead(content)
        return content

    def in_memory(self) -> Call:
        """With the bytes of a small file, which would else be opened at each step of its reading."""
        file, path = self.file, self.file.content
        # Screening lets a file of credentials pass only while it is on disk.
        if isinstance(path, Path) and not (
            has_added_parser(file) or secret_by_name(file.name.rpartition("/")[2])
        ):
            with contextlib.suppress(OSError):  # reading it will say so
                if path.stat().st_size <= SMALL_FILE:
                    return self._replace(file=dataclasses.replace(file, content=path.read_bytes()))
        return self


class Pickler:
    """Calls as bytes. Files come in long runs with the same options, which are converted once."""

    def __init__(self) -> None:
        self._options: object = None
        self._view: type | None = None
        self._pickled = b""

    def dumps(self, call: Call) -> bytes:
        """Our own parsers get only their options; a package's may want any."""
        options = call.file.options
        view = type(options) if has_added_parser(call.file) else ParseOptions
        if options is not self._options or view is not self._view:
            self._options, self._view, self._pickled = options, view, pickle.dumps(narrowed(options, view))
        fields = {**vars(call.file), "options": self._pickled}
        fields["seeks_installed_parsers"] &= bool(installed_parsers())
        return pickle.dumps((fields, *call[1:]), pickle.HIGHEST_PROTOCOL)

    def loads(self, data: bytes) -> Call:
        fields, *rest = pickle.loads(data)
        if fields["options"] != self._pickled:
            self._options, self._pickled = pickle.loads(fields["options"]), fields["options"]
        return Call(File(**fields | {"options": self._options}), *rest)


def with_parts(content: Content | None, batches: Spool | list[bytes]) -> Content | None:
    if content and batches and not content.problem:
        content.parts = Packed(batches)
    return content
