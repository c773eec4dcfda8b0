"""Objects within an Office file: equations, old charts, and files, which become inputs of their own."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath, PureWindowsPath

from loadstone._errors import Problem
from loadstone._parsers.compound import CompoundFile, compound_in
from loadstone._parsers.detect import kind_of
from loadstone._parsers.file import File
from loadstone._parsers.office.equations.mathtype import equation_tex
from loadstone._parsers.office.model import Embedded, Formula, Node
from loadstone._parsers.office.ms_graph import graph_chart
from loadstone._parsers.office.parts import DAMAGE
from loadstone._parsers.registry import FORMATS
from loadstone._parsers.run import check_unpacked

# The streams in which an OLE object holds a whole file: Office's, OpenDocument's and Acrobat's.
_WHOLE_FILES = ("Package", "package_stream", "CONTENTS")
# The Packager's wrapping of any file: its label and path, and a temporary path (MS-OLEDS, 2.3.6).
_PACKAGED = "\x01Ole10Native"
_PACKAGER = re.compile(rb".{4}\x02\0([^\0]*+)\0([^\0]*+)\0\0\0\x03\0(.{4})", re.DOTALL)
_OPEN_CHART = b"mimetypeapplication/vnd.oasis.opendocument.chart"
_EQUATION = "Equation Native"
_UNREAD_EQUATION = "An equation could not be read. Convert it to an Office equation, or save the file as PDF."


def shown_by(file: File, embedded: Embedded) -> list[Node]:
    """What an object puts in the text. A document puts nothing there, but is handed over."""
    name, data, picture = embedded
    compound = compound_in(data)
    if compound and compound.has(_EQUATION):
        if (tex := equation_tex(compound.read(_EQUATION))) is not None:
            return [Formula(tex)]
        if _UNREAD_EQUATION not in file.warnings:
            file.warn(_UNREAD_EQUATION)
    elif compound and (chart := graph_chart(compound) or _open_chart(file, compound)):
        return chart
    elif _attach(file, name, *((_unwrapped(compound) if compound else _unpackaged(data)) or ("", data))):
        return []
    return [picture] if picture else []


def _open_chart(file: File, compound: CompoundFile) -> list[Node]:
    """LibreOffice keeps its own kind of chart in a DOC or PPT file."""
    if _OPEN_CHART not in (data := compound.read("package_stream"))[:200]:
        return []
    from loadstone._parsers.office.odf.content import Reader, read_body
    from loadstone._parsers.office.odf.document import Container, OpenDocument

    with suppress(*DAMAGE):
        check_unpacked(chart := replace(file, content=data))
        document = OpenDocument(Container(chart))
        return read_body(document, Reader(document))
    return []


def _attach(file: File, name: str, own_name: str, data: bytes) -> bool:
    """Hand over a file that has a name of its own or is a document, and say whether this is one."""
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


def _unwrapped(compound: CompoundFile) -> tuple[str, bytes] | None:
    """The name, if it has one, and the bytes of any file within an OLE object."""
    stream = next(filter(compound.has, _WHOLE_FILES), None)
    return ("", compound.read(stream)) if stream else _unpackaged(compound.read(_PACKAGED))


def _unpackaged(packaged: bytes) -> tuple[str, bytes] | None:
    if not (head := _PACKAGER.match(packaged)):
        return None
    start = head.end() + int.from_bytes(head[3], "little") + 4
    size = int.from_bytes(packaged[start - 4 : start], "little")
    name = PureWindowsPath((head[2] or head[1]).decode("cp1252", "replace")).name
    return name, packaged[start : start + size]
