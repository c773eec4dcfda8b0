"""What RecursiveUrlLoader.alazy_load returns."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from typing import Any, Self

from langchain_core.documents import Document


class LazyDocuments(AsyncGenerator[Document, None]):
    """An async generator that may also be awaited and then looped over, as LangChain's manual does."""

    def __init__(
        self, documents: AsyncGenerator[Document, None], lazy_load: Callable[[], Iterator[Document]]
    ) -> None:
        self._documents, self._lazy_load = documents, lazy_load

    async def asend(self, value: None, /) -> Document:
        return await self._documents.asend(value)

    async def athrow(self, *error: Any) -> Document:
        return await self._documents.athrow(*error)

    def __await__(self) -> Generator[Any, None, Self]:
        return asyncio.sleep(0, self).__await__()

    def __iter__(self) -> Iterator[Document]:
        return self._lazy_load()
