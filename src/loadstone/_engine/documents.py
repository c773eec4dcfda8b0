"""From an input's content to its documents."""

import dataclasses
import hashlib
from collections.abc import Awaitable, Callable, Iterator
from itertools import islice

from loadstone._content import Content, Result
from loadstone._hashes import hash_of
from loadstone._model import Document, Input, Part
from loadstone._sources.protocol import Source
from loadstone._store.frontier import Loaded
from loadstone._store.sync_cache import SyncCache
from loadstone._store.temp_tables import TempTables

_BATCH = 250
_PREVIEW = 280


@dataclasses.dataclass
class Documents:
    """The output of a load or a sync: it delivers each input's documents, unless the store has them."""

    tables: TempTables
    cache: SyncCache
    # It gets an input's key, some of its documents, and the part that each was made of.
    deliver: Callable[[str, list[Document], list[Part]], Awaitable[None]]

    async def __call__(self, source: Source, result: Result) -> Loaded:
        item, content = result
        if content.problem:
            return Loaded()
        shaper = source.shaper(item.metadata)
        key = hash_of(
            content.content_hash, source.parse_key, source.shape_key, identity(item), shaper.metadata
        )
        if content.content_hash and (stored := self.cache.documents_from(item.key, key)):
            return Loaded(*stored, key, unchanged=True)
        count, preview = 0, ""
        parts, document_of = shaped(source, item, content), self._maker(item)
        while batch := list(islice(parts, _BATCH)):
            count, preview = count + len(batch), preview or batch[0].text[:_PREVIEW]
            await self.deliver(item.key, list(map(document_of, batch)), batch)
        return Loaded(count, preview, shaper.words(content), key) if count else Loaded()

    def _maker(self, item: Input) -> Callable[[Part], Document]:
        """An id leaves out the position, so a text that only moves keeps it."""
        prefix, occurrences = identity(item).encode() + b"\0", self.tables.occurrences(item.key)

        def document_of(part: Part) -> Document:
            digest = hashlib.blake2b(prefix + part.text.encode(), digest_size=16).digest()
            if (number := occurrences.count(digest)) > 1:
                digest = hashlib.blake2b(b"%s\0%d" % (digest, number), digest_size=16).digest()
            return Document(digest.hex(), part.text, part.metadata)

        return document_of


def shaped(source: Source, item: Input, content: Content) -> Iterator[Part]:
    """An input's documents, but for their ids."""
    labels = dict(source.options.metadata)
    for part in source.shaper(item.metadata).documents(content):
        part.metadata = {"source": item.key, **part.metadata, **labels}
        yield part


def identity(item: Input) -> str:
    return str(item.data.get("identity", item.key))


def member_of(holder: Input, member: Input) -> Input:
    """`member.key` is what follows the holder's. It inherits the metadata, which may say who may see it."""
    metadata = dict(holder.metadata)
    if "source" in metadata:
        metadata["source"] = f"{metadata['source']}{member.key}"
    holders = [*holder.data.get("holders", ()), holder.key]
    data = {"identity": identity(holder) + member.key, "parent": holder.key, "holders": holders}
    key = holder.key + member.key
    return Input(
        key, None, metadata, depth=holder.depth, found_on=holder.key, data=data, source=holder.source
    )
