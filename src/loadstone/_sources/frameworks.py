"""A source made of the documents of another framework's loader."""

import dataclasses
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from loadstone._content import Packed, Spool, pack
from loadstone._hashes import hash_of
from loadstone._model import Input, Part, flat_metadata

# Where loaders say what a document came from, the best first.
_SOURCE_KEYS = ("source", "file_path", "url", "URL")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class TheirDocument(NamedTuple):
    text: str
    metadata: Mapping[str, Any]
    id: str | None


@dataclasses.dataclass(slots=True)
class _Group(Input):
    parts: Iterable[Part] = dataclasses.field(default=(), kw_only=True)


class FrameworkSource(ABC):
    # What a loader can't read, it mostly leaves out without a word.
    skips_silently = True

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def _documents(self) -> Iterable[TheirDocument]: ...

    def inputs(self) -> Iterator[Input]:
        """Only once the loader has ended is any input known to be whole, so its documents wait on disk."""
        spool, places = Spool(), defaultdict[str, list[int]](list)
        for text, given, id in self._documents():
            metadata = {"type": "text", **flat_metadata(given)}
            metadata["source"] = key = self._key(text, metadata, id)
            places[key].append(len(spool))
            spool.append(next(pack([Part(text, metadata)])))
        for key, indexes in places.items():
            yield _Group(key, parts=Packed(map(spool.__getitem__, indexes)))

    def fetch(self, input: Input) -> Iterable[Part]:
        assert isinstance(input, _Group)
        return input.parts

    def _key(self, text: str, metadata: Mapping[str, object], id: str | None) -> str:
        if source := next((metadata[name] for name in _SOURCE_KEYS if name in metadata), None):
            return str(source)
        # A UUID that the metadata doesn't repeat was made up for this run.
        is_lasting = id and (not _UUID.fullmatch(id) or id in metadata.values())
        return f"{self.name}#{id if is_lasting else hash_of(text)}"
