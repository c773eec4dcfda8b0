"""One store's searches, and what they keep between them."""

import contextlib
import sqlite3
import threading
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from operator import attrgetter
from pathlib import Path

from loadstone._embedding import Similarities, VectorIndex
from loadstone._errors import EmbeddingError, UsageError
from loadstone._model import Metadata
from loadstone._search import gaps, ranking
from loadstone._search.citations import citation_of
from loadstone._search.excerpts import Excerpt, excerpt
from loadstone._search.fusion import fused
from loadstone._search.hits import Hit, Hits
from loadstone._search.query import LONGEST, Query, checked, worth_of
from loadstone._search.where import Filter, Where
from loadstone._store import database, history, matches, views
from loadstone._store.analyzer import Analyzer
from loadstone._store.ledger import Ledger
from loadstone._store.matches import Candidate, SearchIndex
from loadstone._text.words import searchable

# How many more passages are weighed closely than are asked for, and how many if those repeat each other.
_SPARE, _SPARE_FOR_REPEATS = 35, 500
# Terms are minor if each is in so many passages, and together they are worth this share of a query.
_COMMON, _MINOR_SHARE = 2000, 0.4


class Searcher:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.RLock()
        self._analyzer = Analyzer()
        # Of a store without an index: the private copy that has one, and the signature that it was made at.
        self._copy: sqlite3.Connection | None = None
        self._signature: object = None
        self._vectors: VectorIndex | None = None

    @contextlib.contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A view of the last finished sync with its index, for what is `retried`. Threads take turns."""
        with self._lock, database.translating(self._folder):
            if (signature := views.signature(self._folder)) != self._signature:
                self._copy, self._signature = None, signature
            with contextlib.nullcontext(self._copy) if self._copy else views.in_place(self._folder) as view:
                if database.is_private(db := matches.indexed(view)):
                    self._copy = db
                yield db

    def search(self, text: str, k: int, where: Where | None) -> Hits:
        return self._search(text, k, where)[0]

    def with_excerpts(self, text: str, k: int, where: Where | None, size: int) -> tuple[Hits, list[Excerpt]]:
        hits, query = self._search(text, k, where)
        with self._lock:
            return hits, [excerpt(hit, query, self._analyzer, size) for hit in hits]

    @views.retried
    def _search(self, text: str, k: int, where: Where | None) -> tuple[Hits, Query]:
        if not isinstance(k, int) or isinstance(k, bool) or k < 1:
            raise UsageError(f"k must be a whole number of 1 or more, not {k!r}")
        asked, admits = checked(text), Filter(where)
        warnings = admits.contradictions()
        if len(text) > LONGEST:
            warnings.append(f"Only the first {LONGEST:,} characters of the query were read.")
        with self.reading() as db:
            index = SearchIndex(db, admits if admits.keys else None)
            if not index.size and not history.runs(db):
                warnings.append("No sync has finished in this store yet.")
            query = Query(asked, self._analyzer, index)
            if not query.words and not query.symbols:
                return Hits(warnings=[*warnings, "The query has no words to search for."]), query
            similarities = self._similarities(db, asked, warnings) if query.words else None
            for most in (k + _SPARE, k + _SPARE_FOR_REPEATS):
                passages = _candidates(query, index, similarities, min(most, index.size))
                if len(passages) < most or len({passage.text for passage in passages}) >= k:
                    break
            ranked = _ranked(self._scores(query, passages, similarities), passages)
            hits = [self._hit(passage, score, query, admits) for score, passage in ranked[:k]]
            failed = map(Ledger(db, "ledger").get, gaps.matching(query, index, self._analyzer, passages))
            return Hits(hits, filter(None, failed), warnings), query

    def _scores(
        self, query: Query, passages: list[Candidate], similarities: Similarities | None
    ) -> list[float]:
        if query.symbols:
            return [float(passage.text.count(query.symbols)) for passage in passages]
        scores = ranking.scores(query, passages, self._analyzer)
        if similarities:
            return fused(query, scores, [similarities.get(each.document) for each in passages])
        return scores

    def _similarities(self, db: sqlite3.Connection, text: str, warnings: list[str]) -> Similarities | None:
        self._vectors = VectorIndex.of(db, self._vectors)
        if not self._vectors:
            return None
        try:
            similarities = self._vectors.compare(db, text)
        except EmbeddingError as error:
            warnings.append(f"Only words were matched, as {error}")
            return None
        if self._vectors.lacking:
            warnings.append("Some documents have no vector yet, and only their words were matched.")
        return similarities

    def _hit(self, passage: Candidate, score: float, query: Query, admits: Filter) -> Hit:
        metadata = passage.metadata | self._best_place(passage, query)
        if not admits(metadata):  # the filter named the section that holds all of it
            metadata = passage.metadata
        citation = citation_of(metadata, "" if passage.opens_input else passage.text)
        return Hit(passage.document, passage.text, metadata, score, citation, passage.stale_since)

    def _best_place(self, passage: Candidate, query: Query) -> Metadata:
        """A short page is one passage, but is cited at the section that matches best."""
        if len(passage.places) < 2:
            return passage.places[0][1] if passage.places else {}
        starts = [start for start, _ in passage.places]
        texts = (searchable(passage.text[a:b]) for a, b in zip(starts, [*starts[1:], None], strict=True))
        matched = ranking.matched_terms(query, texts, self._analyzer)
        best = max(range(len(starts)), key=lambda number: worth_of(matched.get(number, ())))
        return passage.places[best][1]


def _candidates(
    query: Query, index: SearchIndex, similarities: Similarities | None, most: int
) -> list[Candidate]:
    """In the order in which they stand, so that no hit depends on the night on which it was indexed."""
    if query.symbols:
        found = list(islice(index.holding(query.symbols), most + _SPARE_FOR_REPEATS))
    else:
        found = list(index.read(_by_words(query, index, most) + _by_meaning(similarities, index, most)))
    return sorted(found, key=attrgetter("input", "place", "start"))


def _ranked(scores: list[float], passages: list[Candidate]) -> list[tuple[float, Candidate]]:
    """The best first. A text that comes again tells nothing new, so each time its score is halved."""
    seen: Counter[str] = Counter()
    ranked = []
    for score, passage in sorted(zip(scores, passages, strict=True), key=lambda scored: -scored[0]):
        ranked.append((score * 0.5 ** seen[passage.text], passage))
        seen[passage.text] += 1
    return sorted(ranked, key=lambda scored: -scored[0])


def _by_words(query: Query, index: SearchIndex, most: int) -> list[int]:
    """Scoring takes the time, so passages with only minor terms are scored if there are too few others."""
    terms = [term for term in query.terms if term.count]
    phrases, major, spare = [term.phrase for term in terms], len(terms), _MINOR_SHARE * worth_of(terms)
    while major and terms[major - 1].count > _COMMON and worth_of(terms[major - 1 :]) <= spare:
        major -= 1
    numbers = index.best(phrases, most, needing=phrases[:major]) if major < len(terms) else []
    return numbers if len(numbers) == most else index.best(phrases, most)


def _by_meaning(similarities: Similarities | None, index: SearchIndex, most: int) -> list[int]:
    """A vector stands for all of a document, so its first passage stands for the vector."""
    nearest = similarities.best(most, index.admitted_documents()) if similarities else ()
    return [index.first_of(id) for id, _ in nearest]
