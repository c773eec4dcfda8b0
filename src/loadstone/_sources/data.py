"""Bytes that the caller already has."""

from __future__ import annotations

from collections.abc import AsyncIterator

from loadstone._content import Content, Input
from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._sources.files.source import printable
from loadstone._sources.protocol import Source


class DataSource(Source):
    def __init__(self, data: bytes, name: str, options: Options) -> None:
        super().__init__(printable(name) or "bytes", "data", options)
        self._data = data

    async def inputs(self) -> AsyncIterator[Input]:
        yield Input(self.root)

    async def read(self, item: Input, previous: Content | None) -> Content:
        return await self.context.executor.parse(File(self.root, self._data, self.options))
