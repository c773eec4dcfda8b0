"""Documents in an index that its cursor doesn't know of, as when the store is new or a restored backup."""

import os
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from loadstone._hashes import document_id, text_digest
from loadstone._model import Document
from loadstone._sinks.sink import Sink
from loadstone._store import corpus, history


def outdated_strays(sink: Sink, cursor: corpus.Cursor, held: Iterable[Document]) -> Iterator[Document]:
    """Those that loadstone made of this store's inputs, and whose text is no longer in them."""
    db = cursor.db
    if any(run.summary["held"] for run in history.runs(db)[:1]):  # the corpus may be the older of the two
        return
    by_source = defaultdict(list)
    for found in held:
        if not cursor.knows(found.id):
            by_source[str(found.metadata.get("source"))].append(found)
    roots = [root for root, _ in history.sources(db)]
    for source, strays in by_source.items():
        is_gone = not history.stored(db, source) and _is_gone(db, roots, source)
        if current := (source, "") if is_gone else corpus.current_text(db, source):
            identity, text = current
            outdated = _not_in(text, strays)
            ids = set(_ids_of(outdated, source, identity))
            ids |= {sink.alias(id, source) for id in ids}
            yield from (stray for stray in outdated if stray.id in ids)


def has_vanished(source: str) -> bool:
    """Whether it is a local file, or an attachment of one, that is no longer there."""
    return os.path.isabs(source) and not any(map(os.path.lexists, (source, source.rpartition("#")[0])))


def _is_gone(db: sqlite3.Connection, roots: list[str], source: str) -> bool:
    """This run removed it, or its folder is in a source and has other things in it."""
    if history.was_removed(db, source):
        return True
    if not has_vanished(source) or not any(map(PurePath(source).is_relative_to, roots)):
        return False
    try:
        return bool(os.listdir(os.path.dirname(source)))
    except OSError:
        return False


def _not_in(text: str, strays: list[Document]) -> list[Document]:
    """By runs of three words, as another store may cut the same text in another way."""
    words = text.split()
    phrases = {phrase for size in (1, 2, 3) for phrase in _phrases(words, size)}
    return [stray for stray in strays if not phrases.issuperset(_phrases(stray.text.split(), 3))]


def _phrases(words: list[str], size: int) -> Iterator[tuple[str, ...]]:
    return (tuple(words[start : start + size]) for start in range(max(1, len(words) - size + 1)))


def _ids_of(strays: list[Document], source: str, identity: str) -> Iterator[str]:
    """Those that loadstone would give their texts. A folder may have been named by any end of its path."""
    parts = PurePath(source).parts if os.path.isabs(source) else ()
    for name in {identity, source, *("/".join(parts[start:]) for start in range(1, len(parts)))}:
        for text, count in Counter(stray.text for stray in strays).items():
            digest = text_digest(name, text)
            yield from (document_id(digest, occurrence) for occurrence in range(1, count + 2))
