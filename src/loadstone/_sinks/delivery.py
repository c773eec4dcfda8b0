"""Brings each sink up to the corpus: at least once, in batches, from a cursor of its own."""

import contextlib
import re
import sqlite3
import sys
from collections import Counter
from collections.abc import Iterator, Mapping

from loadstone._errors import SinkError, UsageError
from loadstone._sinks.haystack import HaystackSink
from loadstone._sinks.langchain import LangChainSink
from loadstone._sinks.sink import Sink
from loadstone._store.corpus import Cursor

_SAMPLE = 10
_NAME_ATTRIBUTES = (
    "name",
    "collection_name",
    "_collection_name",
    "index_name",
    "table_name",
    "index",
    "_index",
)
# A store that is given no name may make one up each time, and would leave a cursor behind on every run.
_MADE_UP = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def deliver(db: sqlite3.Connection, sinks: Mapping[str, Sink]) -> None:
    """One sink's failure does not keep the changes from the others."""
    errors = []
    for name, sink in sinks.items():
        try:
            _catch_up(sink, Cursor(db, name))
        except SinkError as error:
            errors.append(error)
    if errors:
        failed = "; ".join(map(str, errors))
        message = f"The store is up to date, but delivery failed ({failed}). The next sync sends the rest."
        raise SinkError(message) from errors[0].__cause__


def _catch_up(sink: Sink, cursor: Cursor) -> None:
    unconfirmed, sample = cursor.unconfirmed(), cursor.sample(_SAMPLE)
    with _blaming(cursor.sink):
        sink.prepare(unconfirmed)
        is_behind = sample and sink.lacks(sample)
    if is_behind:
        cursor.doubt()
    for batch in cursor.pending(sink.batch_size):
        cursor.begin(batch)
        with _blaming(cursor.sink):
            sink.send(batch)
        cursor.confirm(batch)


@contextlib.contextmanager
def _blaming(name: str) -> Iterator[None]:
    """Whatever a sink raises is its own fault, even an error of SQLite's or of a disk."""
    try:
        yield
    except Exception as error:
        raise SinkError(f"{name}: {type(error).__name__}: {error}") from error


def sinks_from(to: object) -> dict[str, Sink]:
    """Each sink under the name of its cursor."""
    if to is None:
        return {}
    if hasattr(to, "upsert") or not isinstance(to, Mapping | list | tuple):
        to = [to]
    if isinstance(to, Mapping):
        return {f"sink {name}": _adapted(target) for name, target in to.items()}
    sinks, seen = {}, Counter[str]()
    for target in to:
        name = _name_of(target)
        seen[name] += 1
        sinks[name if seen[name] == 1 else f"{name} #{seen[name]}"] = _adapted(target)
    return sinks


def _name_of(target: object) -> str:
    labels = (getattr(target, attribute, None) for attribute in _NAME_ATTRIBUTES)
    label = next((label for label in labels if isinstance(label, str) and not _MADE_UP.fullmatch(label)), "")
    return f"{type(target).__name__}({label})"


def _adapted(target: object) -> Sink:
    langchain = sys.modules.get("langchain_core.vectorstores.base")
    if langchain and isinstance(target, langchain.VectorStore):
        return LangChainSink(target)
    if hasattr(target, "write_documents") and hasattr(target, "delete_documents"):
        return HaystackSink(target)
    if hasattr(target, "upsert") and hasattr(target, "delete"):
        return Sink(target)
    raise UsageError(
        f"can't sync to a {type(target).__name__}: pass a LangChain VectorStore, a Haystack DocumentStore, "
        "or an object with upsert(documents) and delete(ids)"
    )
