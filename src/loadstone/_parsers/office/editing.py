"""Copies of a package or a compound file with some parts changed, for a converter to read in its place."""

import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat
from zipfile import ZipFile

from loadstone._parsers.file import File
from loadstone._parsers.office.package import DAMAGE


def with_parts(data: bytes, parts: Mapping[str, bytes]) -> bytes:
    """The package with these parts replaced, and without any that cannot be unpacked."""
    if not parts:
        return data
    copy = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as package, ZipFile(copy, "w") as changed:
        for name in dict.fromkeys(package.namelist()):
            with suppress(*DAMAGE):  # the original is what is checked for damage
                changed.writestr(name, parts[name] if name in parts else package.read(name))
    return copy.getvalue()


def read_stream(data: bytes, name: str) -> bytes:
    """A stream of a compound file, or nothing if it has none by that name."""
    import olefile  # type: ignore[import-untyped]

    with olefile.OleFileIO(io.BytesIO(data)) as compound:
        return bytes(compound.openstream(name).read()) if compound.exists(name) else b""


def with_stream(data: bytes, name: str, stream: bytes) -> bytes:
    """The compound file with a stream replaced by one of the same size."""
    import olefile

    copy = io.BytesIO(data)
    olefile.OleFileIO(copy).write_stream(name, stream)
    return copy.getvalue()


def parse_part(file: File, name: str, xml: bytes) -> Element:
    """A part's tree, whose names keep their prefixes, since attributes' values refer to those."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    holder = builder.start("", {})
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(xml, True)
    except expat.ExpatError as error:
        file.warn(f"Text may be missing, as {name} is damaged ({error}). Get a whole copy.")
    return holder[0] if len(holder) else Element("empty")


def written(root: Element) -> bytes:
    return tostring(root, "unicode").encode()


def tag_of(element: Element) -> str:
    return element.tag.rpartition(":")[2]


def attribute(element: Element, name: str, default: str = "") -> str:
    return next((value for key, value in element.items() if key.rpartition(":")[2] == name), default)


def below(element: Element, *path: str) -> Iterator[Element]:
    """The elements at the end of a path of tags, whatever their prefixes."""
    if not path:
        yield element
    for child in element if path else ():
        if tag_of(child) == path[0]:
            yield from below(child, *path[1:])


def keep_children(parent: Element, is_kept: Callable[[Element], bool]) -> bool:
    """Remove the others, but not the text between them. Says whether there were any."""
    kept: list[Element] = []
    tails = [[parent.text or ""]]
    for child in parent:
        if is_kept(child):
            kept.append(child)
            tails.append([])
        tails[-1].append(child.tail or "")
    if len(kept) == len(parent):
        return False
    parent.text, parent[:] = "".join(tails[0]), kept
    for child, pieces in zip(kept, tails[1:], strict=True):
        child.tail = "".join(pieces)
    return True
