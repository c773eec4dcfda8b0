"""Telling a page whose content is destroyed from a blank one. To PDFium both are blank."""

import base64
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]

_REFERENCE = re.compile(rb"(\d+) 0 R")
_KIDS, _CONTENTS = (re.compile(rb"/%s ?(\[[^]]*+\]|\d+ 0 R)" % key) for key in (b"Kids", b"Contents"))
_LENGTH = re.compile(rb"/Length (\d+)")
_FILTER = re.compile(rb"/(\w+)Decode\b(?!Parms)")
# Strings, comments and inline pictures may hold any bytes. Operators and their numbers are ASCII.
_FREE_FORM = re.compile(rb"\((?:\\.|[^\\)])*+\)|%[^\r\n]*+|/[^\s/(<\[]*+|\bID\s.*?EI\b", re.DOTALL)
_NOT_TEXT = re.compile(rb"[^\0\t\n\f\r -~]")


def destroyed(document: Any, numbers: list[int]) -> list[int]:
    """Those of some blank pages whose content cannot be decoded, or is no content."""
    # PDFium gives no page's streams. But a copy that it saves has them unlocked, and in a regular form.
    with closing(pdfium.PdfDocument.new()) as copy, io.BytesIO() as buffer:
        copy.import_pages(document, [number - 1 for number in numbers])
        copy.save(buffer)
        objects = _objects(buffer.getvalue())
    tree = next(body for body in objects.values() if b"/Type/Pages" in body.partition(b"stream")[0])
    pages = zip(numbers, _referred(_KIDS, tree, objects), strict=True)
    return [number for number, page in pages if not _is_content(list(_referred(_CONTENTS, page, objects)))]


def _objects(saved: bytes) -> dict[int, bytes]:
    """By the table at the file's end, where the entries for each run of numbers follow the first of them."""
    table = saved[int(saved.rpartition(b"startxref")[2].split()[0]) :].partition(b"trailer")[0]
    starts, number = {}, 0
    for first, _, *state in map(bytes.split, table.splitlines()[1:]):
        if state == [b"n"]:
            starts[int(first)] = number
        number = number + 1 if state else int(first)
    bounds = sorted(starts)
    return {starts[start]: saved[start:end] for start, end in zip(bounds, [*bounds[1:], None], strict=True)}


def _referred(key: re.Pattern[bytes], body: bytes, objects: dict[int, bytes]) -> Iterator[bytes]:
    for number in _REFERENCE.findall(value[1]) if (value := key.search(body)) else ():
        target = objects.get(int(number), b"")
        if re.match(rb"\d+ 0 obj\s*\[", target):
            yield from (objects.get(int(inner), b"") for inner in _REFERENCE.findall(target))
        else:
            yield target


def _is_content(streams: list[bytes]) -> bool:
    try:
        content = b"\n".join(map(_decoded, streams))
    except (ValueError, zlib.error):
        return False
    return not _NOT_TEXT.search(_FREE_FORM.sub(b"", content))


def _decoded(stream: bytes) -> bytes:
    head, _, rest = stream.partition(b">>stream\r\n")
    data = rest[: int(length[1])] if (length := _LENGTH.search(head)) else b""
    for name in _FILTER.findall(head):
        if name == b"ASCII85":
            data = base64.a85decode(data.partition(b"~")[0])
        elif name != b"Flate" or b"/Predictor" in head:
            return b""  # too rare to be worth a decoder, so it is taken to be sound
        elif data.strip():
            data = zlib.decompress(data)
    return data
