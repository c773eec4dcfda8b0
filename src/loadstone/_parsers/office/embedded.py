"""Files that are embedded in an Office file, each of which becomes an input of its own."""

import io
import re
import struct
from contextlib import suppress
from pathlib import PurePosixPath, PureWindowsPath

from loadstone._errors import Problem
from loadstone._parsers.detect import COMPOUND, kind_of
from loadstone._parsers.file import File
from loadstone._parsers.office.mathtype import equation_tex
from loadstone._parsers.office.model import Embedded, Formula, Node
from loadstone._parsers.registry import FORMATS

# The streams in which an OLE object holds a whole file: Office's, OpenDocument's and Acrobat's.
_WHOLE_FILES = ("Package", "package_stream", "CONTENTS")
# The Packager's wrapping of any file: its label and path, and a temporary path (MS-OLEDS, 2.3.6).
_PACKAGED = "\x01Ole10Native"
_PACKAGER = re.compile(rb".{4}\x02\0([^\0]*+)\0([^\0]*+)\0\0\0\x03\0(.{4})", re.DOTALL)
_EQUATION = "Equation Native"
_UNREAD_EQUATION = "An equation could not be read. Convert it to an Office equation, or save the file as PDF."


def equation_or_object(file: File, embedded: Embedded) -> Node:
    """An equation is no file of its own, but part of its sentence."""
    if not embedded.data.startswith(COMPOUND) or _EQUATION.encode("utf-16-le") not in embedded.data:
        return embedded
    import olefile  # type: ignore[import-untyped]

    tex = None
    with (
        suppress(OSError, ValueError, struct.error),
        olefile.OleFileIO(io.BytesIO(embedded.data)) as compound,
    ):
        if not compound.exists(_EQUATION):  # it is a document that has equations
            return embedded
        tex = equation_tex(compound.openstream(_EQUATION).read())
    if tex is None and _UNREAD_EQUATION not in file.warnings:
        file.warn(_UNREAD_EQUATION)
    return embedded.picture if tex is None and embedded.picture else Formula(tex or "")


def attach(file: File, name: str, data: bytes) -> bool:
    """Hand over the document that an object is or holds, and say whether there is one."""
    own_name, data = _unwrapped(data) if data.startswith(COMPOUND) else _unpackaged(data) or ("", data)
    if not own_name:
        try:
            kind = kind_of(File("", data))
        except Problem as problem:
            kind = "bin" if problem.reason == "encrypted" else ""
        if kind != "bin" and not (kind and kind != "image" and FORMATS[kind].signed):
            return False
        own_name = f"{PurePosixPath(name).stem or 'object'}.{kind}"
    file.attach(own_name, data)
    return True


def _unwrapped(data: bytes) -> tuple[str, bytes]:
    """The name, if it has one, and the bytes of the file within an OLE object; or the object itself."""
    import olefile

    with suppress(OSError, ValueError, struct.error), olefile.OleFileIO(io.BytesIO(data)) as compound:
        if stream := next(filter(compound.exists, _WHOLE_FILES), None):
            return "", compound.openstream(stream).read()
        packaged = compound.openstream(_PACKAGED).read() if compound.exists(_PACKAGED) else b""
        return _unpackaged(packaged) or ("", data)
    return "", data


def _unpackaged(packaged: bytes) -> tuple[str, bytes] | None:
    if not (head := _PACKAGER.match(packaged)):
        return None
    start = head.end() + int.from_bytes(head[3], "little") + 4
    size = int.from_bytes(packaged[start - 4 : start], "little")
    name = PureWindowsPath((head[2] or head[1]).decode("cp1252", "replace")).name
    return name, packaged[start : start + size]
