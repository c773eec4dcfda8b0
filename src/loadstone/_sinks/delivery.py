"""Brings each sink up to the corpus: at least once, in batches, from a cursor of its own."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from loadstone._config import SinkAddress
from loadstone._errors import SinkError, UsageError
from loadstone._sinks.checked import CheckedDelivery
from loadstone._sinks.counted import CountedDelivery
from loadstone._sinks.langchain import LangChainSink
from loadstone._sinks.objects import KINDS, ImportedSink, adapted
from loadstone._sinks.pgvector import PgvectorSink
from loadstone._sinks.qdrant import QdrantSink
from loadstone._sinks.searched import SearchedDelivery
from loadstone._sinks.sink import NEEDS_MODEL, Sink, blaming
from loadstone._sinks.supply import VectorSupply
from loadstone._sinks.tally import Meter
from loadstone._sinks.trusted import Delivery
from loadstone._store.corpus import Cursor

# A cursor's name starts with this, if the caller has named its sink.
NAMED = "sink "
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


def deliver(sink: Sink, cursor: Cursor, meter: Meter, embedded: VectorSupply | None) -> None:
    """The meter's tally says what the sink got, even if it then fails."""
    try:
        with sink.opened() as reached:
            with blaming():
                if not embedded and reached.needs_vectors():
                    raise SinkError(f"it {NEEDS_MODEL}")
                kind = _kind_of(reached)
            delivery, is_sound = kind(reached, cursor, meter, embedded), False
            try:
                delivery.run()
                delivery.receipts.close()
                is_sound = True
            except SinkError as error:
                delivery.receipts.close(fault=reached.masked(str(error)))
                raise
            finally:
                cursor.db.rollback()  # what an interruption has left half done
                if supply := reached.vectors:
                    supply.finish(is_sound)
                sink.vectors = supply
    except SinkError:
        meter.tally.lacking = cursor.count_pending()
        raise
    finally:
        meter.tally.holds = cursor.count()


def _kind_of(sink: Sink) -> type[Delivery]:
    """By the most that it can be asked."""
    if sink.can_read():
        return CheckedDelivery
    if isinstance(sink, LangChainSink):
        return SearchedDelivery
    return Delivery if sink.count() is None else CountedDelivery


def sinks_from(to: object, folders: Sequence[Path] = (Path(),)) -> dict[str, Sink]:
    """Each sink under the name of its cursor. Modules are looked for in `folders`."""
    if to is None:
        return {}
    if hasattr(to, "upsert") or not isinstance(to, Mapping | list | tuple):
        to = [to]
    if isinstance(to, Mapping):
        return {f"{NAMED}{name}": _sink_of(target, folders) for name, target in to.items()}
    sinks, seen = {}, Counter[str]()
    for target in to:
        sink = _sink_of(target, folders)
        name = sink.name or _name_of(target)
        seen[name] += 1
        sinks[name if seen[name] == 1 else f"{name} #{seen[name]}"] = sink
    return sinks


def _name_of(target: object) -> str:
    labels = (getattr(target, attribute, None) for attribute in _NAME_ATTRIBUTES)
    label = next((label for label in labels if isinstance(label, str) and not _MADE_UP.fullmatch(label)), "")
    return f"{type(target).__name__}({label})"


def _sink_of(target: object, folders: Sequence[Path]) -> Sink:
    if isinstance(target, str):
        target = SinkAddress(target)
    if not isinstance(target, SinkAddress):
        if sink := adapted(target):
            return sink
        raise UsageError(f"can't sync to a {type(target).__name__}: pass an address, {KINDS}")
    match re.split("[:+]", target.text)[0]:
        case "postgresql" | "postgres":
            return PgvectorSink(target.text)
        case "qdrant":
            return QdrantSink(target.text, target.folder)
        case "python":
            return ImportedSink(target.text, [target.folder, *folders])
    raise UsageError(  # it is not quoted, as it may hold a password
        "a sink is postgresql://host/db#table, qdrant:URL_OR_PATH#collection, or python:module:name for "
        + KINDS
    )
