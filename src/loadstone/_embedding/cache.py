"""One model's vectors in one store. No text is embedded twice."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from loadstone._embedding.batches import Batcher, Resized
from loadstone._embedding.model import EmbeddingModel, Vector
from loadstone._embedding.vectors import agree, packed, unpacked, whole
from loadstone._errors import EmbeddingError
from loadstone._model import Document
from loadstone._store import corpus, vectors
from loadstone._store.vectors import StoredModel
from loadstone._tokens import masked_in_message

# How long a vector that nothing needs is kept, in seconds.
_GRACE = 30 * 24 * 3600
# So many documents are in memory at once, and sorted into batches together.
_WINDOW = 2048
# The address of a model that has been replaced where it was.
_NOWHERE = ""


@dataclass
class EmbeddingTally:
    """What a sync did about vectors, in documents."""

    model: str
    embedded: int = 0
    # New or changed documents whose text had a vector already.
    reused: int = 0
    lacking: int = 0
    error: str | None = None


class VectorCache:
    """Its members raise `EmbeddingError`, but for `embed_corpus`. `refresh` checks even a known model."""

    def __init__(self, db: sqlite3.Connection, model: EmbeddingModel, *, refresh: bool = False) -> None:
        self.db, self.model, self._refresh = db, model, refresh
        self._unreachable: EmbeddingError | None = None
        self._believes_zeros = not model.may_fail_with_zeros

    @property
    def key(self) -> str:
        """It changes whenever the vectors that a sink holds have to be replaced."""
        return self._stored.key

    @property
    def dimensions(self) -> int | None:
        """None until the model has given a vector."""
        return self._stored.dimensions

    def of_texts(self, texts: Sequence[str]) -> list[Vector]:
        """Those that stand for no document are kept only for the grace period."""
        try:
            self._embed(texts, lambda count: None)
        except EmbeddingError as error:
            raise self._named(error) from error
        if why := next(filter(None, map(self._batcher.failed.get, texts)), None):
            raise self._named(why)
        return [unpacked(self._stored.get(_hash(text)) or b"") for text in texts]

    def of_documents(self, documents: Sequence[Document]) -> list[Vector]:
        return self.of_texts(self._linked(documents))

    def held(self, documents: Sequence[Document]) -> list[Vector | None]:
        """The vectors that the store has, with nothing embedded."""
        found = (self._stored.get(_hash(self.model.text_of(document))) for document in documents)
        return [unpacked(data) if data else None for data in found]

    def embed_corpus(self, progress: Callable[[int, int], None]) -> EmbeddingTally:
        """Give each document a vector. `progress` gets how many are done, and of how many that had none."""
        tally = EmbeddingTally(self.model.name, lacking=corpus.count(self.db))
        try:
            try:
                self._embed_lacking(tally, progress)
            except Resized:
                self._embed_lacking(tally, progress)
        except EmbeddingError as error:
            tally.error = str(self._named(error))
        return tally

    def _embed_lacking(self, tally: EmbeddingTally, progress: Callable[[int, int], None]) -> None:
        stored = self._stored
        ids = stored.lacking()
        tally.embedded, tally.reused, tally.lacking = 0, 0, len(ids)

        def count(embedded: int) -> None:
            tally.embedded += embedded
            progress(tally.embedded + tally.reused, len(ids))

        for start in range(0, len(ids), _WINDOW):
            count(0)
            documents = vectors.documents_of(self.db, ids[start : start + _WINDOW])
            texts = self._linked(documents)
            try:
                self._embed(texts, count)
            finally:
                tally.lacking -= sum(stored.has(_hash(text)) for text in texts)
                tally.reused = len(ids) - tally.lacking - tally.embedded
            for document, text in zip(documents, texts, strict=True):
                if not tally.error and (why := self._batcher.failed.get(text)):
                    source = document.metadata["source"]
                    tally.error = str(self._named(why, f" on a text of {source}"))
        if ids:
            count(0)

    def _linked(self, documents: Sequence[Document]) -> list[str]:
        texts = {document.id: self.model.text_of(document) for document in documents}
        self._stored.link({id: _hash(text) for id, text in texts.items()})
        return [texts[document.id] for document in documents]

    def _embed(self, texts: Iterable[str], count: Callable[[int], None]) -> None:
        stored = self._stored
        unsaved: dict[bytes, bytes] = {}

        def keep(batch: dict[str, Vector]) -> None:
            unsaved.update({_hash(text): packed(vector) for text, vector in batch.items()})
            self._believes_zeros |= any(map(any, batch.values()))
            if self._believes_zeros:
                stored.put(unsaved, self.model.cuts_at)
                count(len(unsaved))
                unsaved.clear()

        try:
            self._batcher.run([text for text in dict.fromkeys(texts) if not stored.has(_hash(text))], keep)
        except Resized:
            stored.move(stored.name, _NOWHERE)
            del self._stored, self._batcher
            raise
        if unsaved:
            if not _repeats_a_vector(self.model, stored):
                raise EmbeddingError("it gives only vectors of zeros")
            self._believes_zeros = True
            keep({})

    @cached_property
    def _batcher(self) -> Batcher:
        self.model.cuts_at = self._stored.cuts_at
        return Batcher(self.model, self.dimensions)

    @cached_property
    def _stored(self) -> StoredModel:
        """The store's model that this one is, or else a new one."""
        known = _known(self.db, self.model)
        is_in_place = known is not None and known.address == self.model.address
        if known and is_in_place and not self._refresh:
            return known
        found = self._recognised()
        if known and is_in_place:
            known.move(known.name, _NOWHERE)
        if not found:
            return vectors.add_model(self.db, self.model.key, self.model.name, self.model.address)
        found.move(self.model.name, self.model.address)
        return found

    def _recognised(self) -> StoredModel | None:
        if not self._unreachable:
            try:
                candidates = vectors.models_claiming(self.db, self.model.key)
                return next((stored for stored in candidates if is_same(self.model, stored)), None)
            except EmbeddingError as error:
                self._unreachable = error
        raise self._unreachable

    def _named(self, why: object, where: str = "") -> EmbeddingError:
        return EmbeddingError(masked_in_message(f"{self.model.name} failed{where}: {why}"))


def is_same(model: EmbeddingModel, stored: StoredModel) -> bool:
    if model.key != stored.claim:
        return False
    return model.is_key_proof or not stored.dimensions or _repeats_a_vector(model, stored)


def _repeats_a_vector(model: EmbeddingModel, stored: StoredModel) -> bool:
    """Whether it gives one of the corpus's texts the vector that is stored. Zeros would show nothing."""
    for document in corpus.documents(stored.db):
        if any(vector := unpacked(stored.get(_hash(text := model.text_of(document))) or b"")):
            return agree(whole(model.embed, text), vector)
    return False


def settle_vectors(
    db: sqlite3.Connection, searched: EmbeddingModel | None, others: Iterable[EmbeddingModel] = ()
) -> None:
    """End any sync: note the model that search is to use, and drop vectors that none has needed of late."""
    chosen = _known(db, searched) if searched else None
    used = [chosen, *(_known(db, model) for model in others)]
    vectors.settle(db, chosen, filter(None, used), _GRACE)


def _known(db: sqlite3.Connection, model: EmbeddingModel) -> StoredModel | None:
    """Of those with the model's name, the one at its address, or else the one that was last searched."""
    named = [stored for stored in vectors.models_named(db, model.name) if stored.address != _NOWHERE]
    if not named:
        return None
    model.default_to(named[0].address)
    return next((stored for stored in named if stored.address == model.address), named[0])


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:16]
