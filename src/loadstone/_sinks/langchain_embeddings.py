"""A LangChain store's own `Embeddings` as a model whose vectors the store keeps.

Nothing in LangChain names a model. So one is known by its settings or, where those are new or say too
little, by giving a text the vector that is kept for it. Its name is a family and a member: models that
could not be told apart keep their own vectors, but are of one family, which may share an index.
"""

import contextlib
import math
import sqlite3
import statistics
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from loadstone._embedding import EmbeddingModel, Vector, VectorCache
from loadstone._errors import EmbeddingError
from loadstone._hashes import hash_of
from loadstone._model import Document
from loadstone._sinks.langchain_settings import Hashes, Settings
from loadstone._sinks.supply import VectorSupply, family_of
from loadstone._store import corpus
from loadstone._store.corpus import Cursor
from loadstone._store.receipts import keep_notes_on, notes_on

# They list the settings that each model was met with, the counters among those, and the model of `embed=`.
_NOTES = "embedders"
_MEETINGS_KEPT = 100
_PREFIX = "langchain:"


class LangChainModel(EmbeddingModel):
    batch_size = 100

    def __init__(self, embeddings: Any, name: str, tried: dict[str, Vector]) -> None:
        self.name, self._embeddings, self._tried = name, embeddings, tried

    @property
    def key(self) -> str:
        return _PREFIX + self.name

    def text_of(self, document: Document) -> str:
        return document.text

    def length(self, text: str) -> int:
        return 0

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        new = [text for text in texts if text not in self._tried]
        vectors = dict(zip(new, self._embeddings.embed_documents(new) if new else (), strict=True))
        return [vectors[text] if text in vectors else self._tried[text] for text in texts]


def supply_for(embeddings: Any, embedded: VectorSupply | None, cursor: Cursor) -> VectorSupply:
    """The vectors of `embed=` if these Embeddings prove to be that model, and else their own."""
    recogniser = _Recogniser(embeddings, cursor)
    own = recogniser.cache()
    with contextlib.suppress(EmbeddingError):  # the model of `embed=` is down, which need not hold it up
        if embedded and recogniser.is_alike(own, embedded.cache):
            return replace(embedded, own=own, finish=recogniser.note_counters)
    return VectorSupply(own, own, finish=recogniser.note_counters)


def doubt_embeddings(db: sqlite3.Connection) -> None:
    """Have each prove which model it is when it is next met, as one may have been swapped under its name."""
    if notes := notes_on(db, _NOTES):
        keep_notes_on(db, _NOTES, notes | {"doubted": sorted({name for name, *_ in notes["met"]})})


class _Meeting(NamedTuple):
    """A model's name, and the `Hashes` of its settings."""

    name: str
    whole: str
    values: str
    named: str


class _Recogniser:
    def __init__(self, embeddings: Any, cursor: Cursor) -> None:
        self._embeddings, self._settings, self._db = embeddings, Settings(embeddings), cursor.db
        self._notes = notes_on(self._db, _NOTES)
        self._hashes = self._settings.hashes(self._notes.get("counters", ()))
        # The latest come first.
        self._met = [_Meeting(*each) for each in self._notes.get("met", ())]
        # The model that the sink was last served by.
        noted = notes_on(self._db, cursor.sink).get("model")
        self._last = [each for each in self._met if _PREFIX + each.name == noted]
        self._is_quiet = not cursor.count_pending(deletions=False)
        # What they have embedded to show which model they are, which is not paid for again.
        self._tried: dict[str, Vector] = {}
        self._recognised = ""
        self._is_new = all(each.whole != self._hashes.whole for each in self._met)

    def cache(self) -> VectorCache:
        """A night that writes nothing can mix nothing, so it takes a new value to have a text embedded."""
        values, doubted = self._hashes.values, self._notes.get("doubted", [])
        is_unchanged = any(each.values == values and each.name not in doubted for each in self._last)
        if self._is_quiet and is_unchanged:
            return self._cache(self._last[0].name)
        try:
            name = self._name(doubted)
        except Exception:
            if not (self._is_quiet and self._last):
                raise
            return self._cache(self._last[0].name)
        self._recognised = name
        self._note(met=self._with(name, self._hashes), doubted=[each for each in doubted if each != name])
        return self._cache(name)

    def note_counters(self, is_sound: bool) -> None:
        """Once they have been used, so that their next meeting need not embed a text."""
        if not self._recognised:
            return
        counters = {*self._notes.get("counters", ()), *self._settings.counters(Settings(self._embeddings))}
        if is_sound and self._is_new and (self._tried or self._settings.possible_counters - counters):
            with contextlib.suppress(Exception):  # it only shows which counters a search moves
                self._embeddings.embed_query("counters")
            counters |= self._settings.counters(Settings(self._embeddings))
        met = self._with(self._recognised, self._settings.hashes(counters))
        self._note(counters=sorted(counters), met=met)

    def _with(self, name: str, hashes: Hashes) -> list[_Meeting]:
        return list(dict.fromkeys([_Meeting(name, *hashes), *self._met]))[:_MEETINGS_KEPT]

    def _name(self, doubted: list[str]) -> str:
        likely = [each.name for each in self._met if each.whole == self._hashes.whole]
        if likely and likely[0] not in doubted and not self._settings.is_vague:
            return likely[0]
        names = likely + [each.name for each in self._last + self._met]
        verdicts = {}
        for name in dict.fromkeys(names) if self._last or not self._is_quiet else ():
            verdicts[name] = self._agrees(self._cache(name))
            if verdicts[name] or (verdicts[name] is None and name in likely):
                return name
        member = hash_of(self._hashes.whole, self._met)[:8]
        last = next((each.name for each in self._last if each.named == self._hashes.named), None)
        if last and (verdicts[last] is None or self._is_random(self._cache(last))):
            return last if last in likely else f"{family_of(last)}/{member}"
        return f"{type(self._embeddings).__name__} {member}"

    def is_alike(self, own: VectorCache, other: VectorCache) -> bool:
        alike, pair = self._notes.get("alike", {}), hash_of(own.key, other.key)
        if alike.get(pair) is None:
            alike[pair] = self._agrees(other)
            self._note(alike=alike)
        return bool(alike[pair])

    def _note(self, **notes: object) -> None:
        self._notes |= notes
        with self._db:
            keep_notes_on(self._db, _NOTES, self._notes)

    def _cache(self, name: str) -> VectorCache:
        return VectorCache(self._db, LangChainModel(self._embeddings, name, self._tried))

    def _agrees(self, cache: VectorCache) -> bool | None:
        """On the longest text, where a limit would show. None if no vector is kept to compare with."""
        for document in corpus.longest_first(self._db) if cache.dimensions else ():
            if kept := cache.held([document])[0]:
                if (text := cache.model.text_of(document)) not in self._tried:
                    self._tried[text] = self._embeddings.embed_documents([text])[0]
                return is_close(self._tried[text], kept)
        return None

    def _is_random(self, cache: VectorCache) -> bool:
        """Whether it differs from itself too, so that differing from these vectors shows nothing."""
        text, given = next(iter(self._tried.items()))
        is_of_size = len(given) == cache.dimensions
        return is_of_size and not is_close(given, self._embeddings.embed_documents([text])[0])


def is_close(one: Vector, other: Vector) -> bool:
    """One model's answers vary with the batch and the hardware, by a fraction of a usual component."""
    noise = max(1e-3, statistics.median_low(map(abs, other)) / 4)
    pairs = zip(one, other, strict=False)
    return len(one) == len(other) and all(math.isclose(*pair, rel_tol=1e-6, abs_tol=noise) for pair in pairs)


@contextlib.contextmanager
def standing_in(store: Any, attribute: str, texts: list[str], vectors: list[list[float]]) -> Iterator[None]:
    """Have a store's own `add_documents`, which a subclass may have changed, find these vectors made."""
    from langchain_core.embeddings import Embeddings

    own, made = getattr(store, attribute), defaultdict[str, deque[list[float]]](deque)
    for text, vector in zip(texts, vectors, strict=True):
        made[text].append(vector)

    class Made(Embeddings):
        def embed_documents(self, texts: list[str]) -> list[list[float]]:
            others = [text for text in texts if not made[text]]
            for text, vector in zip(others, own.embed_documents(others) if others else (), strict=True):
                made[text].append(vector)
            return [made[text].popleft() if len(made[text]) > 1 else made[text][0] for text in texts]

        def embed_query(self, text: str) -> list[float]:
            return list(own.embed_query(text))

        def __getattr__(self, name: str) -> object:
            return getattr(own, name)

    setattr(store, attribute, Made())
    try:
        yield
    finally:
        setattr(store, attribute, own)
