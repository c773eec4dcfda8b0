"""Running the right parser on a file, and holding what it gives to the schema."""

from __future__ import annotations

import functools
import importlib
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from loadstone._errors import Failed, LoadstoneError, Skipped
from loadstone._model import Metadata, Part
from loadstone._parsers.detect import kind_of
from loadstone._parsers.file import File, Parser
from loadstone._parsers.limits import check_unpacked, too_deep
from loadstone._parsers.registry import BY_ENDING, FORMATS

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_TEXT_PARSERS = ("plain", "markdown", "csv", "json", "html")


def parse_file(file: File) -> Iterator[Part]:
    """Stream the parts that hold text. Whatever is wrong with the file is raised as a `Problem`."""
    has_text = False
    try:
        kind, parser = (
            (kind_of(file), file.parser) if file.parser else _added_parser(file) or _own_parser(file)
        )
        for part in parser(file):
            text = _encodable(part.text)
            if text and not text.isspace():
                has_text = True
                yield Part(text, _flat(part.metadata, kind), part.anchors, part.verbatim)
    except (LoadstoneError, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        raise _failure(file, error) from error
    if not has_text and not file.attachments:
        raise Skipped("empty", "The file holds no text.")


def is_read_as_text(file: File) -> bool:
    """Whether a parser of ours reads it that runs no native code of note, and no query of the user's."""
    is_added = file.name.lower().endswith((*(file.options.parsers or ()), *_entry_points()))
    return not (is_added or file.parser or file.options.jq) and FORMATS[kind_of(file)].module in _TEXT_PARSERS


def _added_parser(file: File) -> tuple[str, Parser] | None:
    """The parser that the caller or another package gave for the file's ending; the longest ending wins."""
    name = file.name.lower()
    for parsers in (file.options.parsers or {}, _entry_points()):
        if ending := max(filter(name.endswith, parsers), key=len, default=None):
            parser = parsers[ending]
            return BY_ENDING.get(ending, ending[1:]), parser if callable(parser) else parser.load()
    return None


@functools.cache
def _entry_points() -> dict[str, EntryPoint]:
    from importlib.metadata import entry_points

    return {"." + point.name.lower().lstrip("."): point for point in entry_points(group="loadstone.parsers")}


def _own_parser(file: File) -> tuple[str, Parser]:
    kind = kind_of(file)
    if FORMATS[kind].signed:
        check_unpacked(file)
    module = importlib.import_module(f"loadstone._parsers.{FORMATS[kind].module}")
    return "json" if kind == "jsonl" else kind, module.parse


def _encodable(text: str) -> str:
    if "\0" in text:
        text = text.replace("\0", "")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def _flat(metadata: Metadata, kind: str) -> Metadata:
    flat: Metadata = {"type": kind}
    for name, value in metadata.items():
        if isinstance(value, int):
            flat[name] = value
        elif isinstance(value, float):
            if math.isfinite(value):
                flat[name] = value
        elif value is not None and (text := _encodable(str(value)).strip()):
            flat[name] = text
    return flat


def _failure(file: File, error: BaseException) -> Failed:
    if isinstance(error, RecursionError):
        return too_deep(file)
    if isinstance(error, OSError) and error.filename:
        return Failed("unreadable", f"The file cannot be read: {error.strerror}. Check its permissions.")
    cause = _encodable(f"{type(error).__name__}: {error}"[:300])
    return Failed(
        "corrupt", f"The file could not be parsed ({cause}). Check that it opens, and save it again."
    )
