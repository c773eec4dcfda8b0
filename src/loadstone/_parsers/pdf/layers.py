"""Layers that are switched off when a PDF is opened. PDFium does not show them, but gives their text."""

import ctypes
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pypdfium2.raw as raw  # type: ignore[import-untyped]

from loadstone._parsers.pdf.characters import clean
from loadstone._parsers.pdf.saved import SavedPdf, packed_objects

_SOME_OFF = re.compile(rb"/OFF\s*+\[?\s*+\d|/BaseState\s*+/OFF")
_NAME = re.compile(rb"/Name ?(?:\(((?:\\.|[^\\)])*+)\)|<((?:[0-9A-Fa-f]{2})*+)>)", re.DOTALL)
_ESCAPE = re.compile(rb"\\(.)", re.DOTALL)
_LONGEST_NAME = 1000


def may_have_hidden(data: bytes) -> bool:
    """A quick look at a file that is not locked."""
    return any(map(_SOME_OFF.search, chain([data], packed_objects(data))))


def hidden_names(saved: SavedPdf) -> set[bytes]:
    """PDFium tells only the name of an object's layer, so one that a shown layer has too is left out."""
    properties = saved.entry(b"OCProperties", saved.catalog)
    settings = saved.entry(b"D", properties)
    # Settings may have this key too, but PDFium saves them first.
    layers = set(saved.referred(b"OCGs", properties[properties.rfind(b"/OCGs") :]))
    off = set(saved.referred(b"OFF", settings))
    if b"/BaseState/OFF" in settings:
        off = layers - set(saved.referred(b"ON", settings))
    hidden, shown = ({_name(saved.object(number)) for number in numbers} for numbers in (off, layers - off))
    return hidden - shown - {b""}


def _name(layer: bytes) -> bytes:
    if not (name := _NAME.search(layer)):
        return b""
    if name[1] is None:
        return bytes.fromhex(name[2].decode())
    return _ESCAPE.sub(lambda escape: {b"n": b"\n", b"r": b"\r"}.get(escape[1], escape[1]), name[1])


def hide(source: Any, names: set[bytes]) -> str:
    """Take some layers off a loaded page, and give the words that it loses."""
    if not (hidden := [each for each in source.get_objects() if names.intersection(_layers_of(each))]):
        return ""
    before = _words(source)
    for drawn in hidden:
        raw.FPDFPageObj_SetIsActive(drawn, False)
    return " ".join((before - _words(source)).elements())


def _words(source: Any) -> Counter[str]:
    return Counter(clean(source.get_textpage().get_text_range()).split())


def _layers_of(drawn: Any) -> Iterator[bytes]:
    for index in range(raw.FPDFPageObj_CountMarks(drawn)):
        mark = raw.FPDFPageObj_GetMark(drawn, index)
        name, length = (ctypes.c_ubyte * _LONGEST_NAME)(), ctypes.c_ulong()
        if raw.FPDFPageObjMark_GetParamBlobValue(mark, b"Name", name, len(name), length):
            yield bytes(name)[: length.value]
