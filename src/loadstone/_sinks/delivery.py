"""Brings each sink up to the corpus: at least once, in batches, from a cursor of its own."""

import re
import sqlite3
import sys
from collections import Counter
from collections.abc import Mapping

from loadstone._errors import SinkError, UsageError
from loadstone._sinks.checked import CheckedDelivery
from loadstone._sinks.counted import CountedDelivery
from loadstone._sinks.haystack import HaystackSink
from loadstone._sinks.langchain import LangChainSink
from loadstone._sinks.langchain_stores import langchain_sink
from loadstone._sinks.searched import SearchedDelivery
from loadstone._sinks.sink import Sink, blaming
from loadstone._sinks.trusted import Delivery
from loadstone._store.corpus import Cursor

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
    errors = {}
    for name, sink in sinks.items():
        try:
            _deliver(sink, Cursor(db, name))
        except SinkError as error:
            errors[name] = error
    if errors:
        failed = "; ".join(f"{name}: {error}" for name, error in errors.items())
        message = f"The store is up to date, but delivery failed ({failed}). The next sync sends the rest."
        raise SinkError(message) from next(iter(errors.values())).__cause__


def _deliver(sink: Sink, cursor: Cursor) -> None:
    with blaming():
        kind = _kind_of(sink)
    delivery = kind(sink, cursor)
    try:
        delivery.run()
    except SinkError as error:
        delivery.receipts.close(fault=str(error))
        raise
    delivery.receipts.close()


def _kind_of(sink: Sink) -> type[Delivery]:
    """By the most that it can be asked."""
    if sink.can_read():
        return CheckedDelivery
    if isinstance(sink, LangChainSink):
        return SearchedDelivery
    return Delivery if sink.count() is None else CountedDelivery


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
        return langchain_sink(target)
    if hasattr(target, "write_documents") and hasattr(target, "delete_documents"):
        return HaystackSink(target)
    if hasattr(target, "upsert") and hasattr(target, "delete"):
        return Sink(target)
    raise UsageError(
        f"can't sync to a {type(target).__name__}: pass a LangChain VectorStore, a Haystack DocumentStore, "
        "or an object with upsert(documents) and delete(ids)"
    )
