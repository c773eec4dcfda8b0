"""From each loader's own metadata to one schema, and from a folder to the files that it lost."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from langchain_core.documents import Document

from loadstone._errors import Skipped, UsageError
from loadstone._sources import Patterns
from loadstone._sources.files import LocalTree, screened, walk
from loadstone._sources.youtube import Target, is_video_id
from loadstone._text import iso_date
from loadstone.langchain._base import log

_VIDEO_ROUTE = re.compile("youtube|video|transcript", re.I)
_NOT_WANTED = ("hidden", "lock-file", "secret", "ignored", "installed")
_DATES = ("date", "creationdate", "creationDate", "Published", "publish_date")


def to_schema(
    documents: Iterable[Document], type: str | None = None, *, source: str | None = None
) -> list[Document]:
    """Copies of any loader's documents, with at most these five fields of metadata.

    - `source`: the document's own, or arXiv's entry id, or else the argument. A video's id becomes its URL,
      unless `type` names something other than `youtube`, `video` or `transcript`.
    - `type`: the argument, or the document's own. It is never guessed.
    - `page`: from 1.
    - `date`: the day of a PDF's creation, or of a paper's or video's publication, in ISO form.
    - `section`: the document's own, or the `Title` element that Unstructured's `parent_id` leads to.
    """
    documents = list(documents)
    elements = {_element(d.metadata, "element_id"): d for d in documents if "element_id" in d.metadata}
    mapped = []
    for document in documents:
        metadata = document.metadata
        kind = type or metadata.get("type")
        fields = {
            "source": _source(metadata, kind, source),
            "type": kind,
            "section": metadata.get("section") or _parent_title(metadata, elements),
            "page": _page(metadata),
            "date": _date(metadata),
        }
        known = {name: value for name, value in fields.items() if value}
        mapped.append(Document(document.page_content, id=document.id, metadata=known))
    if unnamed := sum("source" not in document.metadata for document in mapped):
        log.warning(
            "%d documents have no source. Pass source=, or load_all_available_meta for arXiv.", unnamed
        )
    return mapped


def _source(metadata: Mapping[str, Any], kind: str | None, fallback: str | None) -> str:
    found = str(
        metadata.get("source") or metadata.get("entry_id") or metadata.get("Entry ID") or fallback or ""
    )
    # A product's code or a file's name can look like a video's id.
    is_video = _VIDEO_ROUTE.search(kind) if kind else "row" not in metadata and not os.path.exists(found)
    if is_video and is_video_id(found):
        start = f"&t={int(metadata['start'])}s" if "start" in metadata else ""
        return Target(found).url + start
    return found


def _page(metadata: Mapping[str, Any]) -> int | None:
    if (number := metadata.get("page_number")) is not None:
        return int(number)
    if not isinstance(page := metadata.get("page"), int):
        return None
    # Only loadstone's own schema counts from 1. It always has a type, and never a PDF's producer.
    return page if "type" in metadata and "producer" not in metadata else page + 1


def _date(metadata: Mapping[str, Any]) -> str | None:
    dates = (iso_date(metadata.get(name, "")) for name in _DATES)
    return next(filter(None, dates), None)


def _element(metadata: Mapping[str, Any], key: str) -> tuple[str, Any]:
    return str(metadata.get("source")), metadata.get(key)


def _parent_title(metadata: Mapping[str, Any], elements: Mapping[tuple[str, Any], Document]) -> str | None:
    """A list's item may hang from a paragraph, and that from the title."""
    seen = set()
    while (key := _element(metadata, "parent_id")) in elements and key not in seen:
        seen.add(key)
        metadata = elements[key].metadata
        if metadata.get("category", "Title") == "Title":
            return elements[key].page_content.strip()
    return None


def reconcile(
    folder: str | os.PathLike[str], documents: Iterable[Document], *, hidden: bool = False
) -> list[str]:
    """The absolute paths of the folder's files from which no document has text, in name order.

    Hidden files count only with `hidden`. Credentials, ignored files and installed packages never do.
    """
    root = Path(os.path.abspath(os.path.expanduser(folder)))
    if not root.is_dir():
        raise UsageError(f"{folder} is not a folder")
    sources = {str(d.metadata.get("source", "")) for d in documents if d.page_content.strip()}
    loaded = {os.path.realpath(os.path.expanduser(_holder(source))) for source in sources}
    listed = walk(LocalTree(str(root)), Patterns((), ()), hidden=hidden)
    wanted = (item for item in listed if not item.problem or item.problem.reason not in _NOT_WANTED)
    paths = (item.data.get("path", item.key) for item in wanted)
    lost = (path for path in paths if not _is_linked_folder(path) and os.path.realpath(path) not in loaded)
    return [path for path in lost if not isinstance(screened(Path(path)), Skipped)]


def _is_linked_folder(path: str) -> bool:
    return os.path.islink(path) and os.path.isdir(path)


def _holder(source: str) -> str:
    """The file itself, if the source is one of its attachments."""
    while "#" in source and not os.path.exists(source):
        source = source.rpartition("#")[0]
    return source
