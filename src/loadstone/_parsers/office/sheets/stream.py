"""A long XML part's elements, a few at a time, as its whole tree would take ten times its size."""

import re
from collections.abc import Iterator
from typing import TypeAlias
from xml.etree.ElementTree import Element
from xml.parsers import expat

from loadstone._parsers.file import check_entity_growth, too_deep
from loadstone._parsers.office.parts import Package, tree_parser

# The containers that an element is in, from the root.
Path: TypeAlias = tuple[Element, ...]

_CHUNK = 1 << 16
# What XML forbids, and exporters write into cells all the same.
_AS_SPACE = bytes(byte if byte >= 32 or byte in b"\t\n\r" else 32 for byte in range(256))
_BAD_REFERENCE = re.compile(rb"&(?:(#(?:x0*+1?[\da-f]|0*+(?:[12]?\d|3[01]));)|(?!#?\w++;))", re.IGNORECASE)


def streamed(
    package: Package, name: str, xml: bytes, container: re.Pattern[str] | None = None
) -> Iterator[tuple[Path, Element]]:
    """The children of the root and of its containers, as far as they are sound. Names lose their prefixes."""
    parser, holder = tree_parser()
    deepest = package.file.options.max_nesting

    def finished(parent: Element, path: Path, is_open: bool) -> Iterator[tuple[Path, Element]]:
        if len(path) > deepest:
            raise too_deep(package.file)
        children = parent[:]
        last = children[-1] if is_open and children else None
        del parent[: len(children) - (last is not None)]
        for child in children:
            if not path or (container and container.fullmatch(child.tag)):
                yield from finished(child, (*path, child), child is last)
            elif child is not last:
                yield path, child

    try:
        for chunk in _chunks(xml):
            parser.Parse(chunk)
            _drop_prefixes(holder, parser.intern)
            yield from finished(holder, (), True)
        parser.Parse(b"", True)
    except (expat.ExpatError, ValueError, LookupError) as error:  # the last two are for unknown encodings
        check_entity_growth(error)
        package.lose(name)
    _drop_prefixes(holder, parser.intern)
    yield from finished(holder, (), False)


def _chunks(xml: bytes) -> Iterator[bytes]:
    """Each ends with a tag, so that no reference is cut in two."""
    is_wide = b"\0" in xml[:4]
    at = 0 if is_wide else max(xml.find(b"<", 0, 100), 0)
    while at < len(xml):
        end = xml.find(b">", at + _CHUNK) + 1 or len(xml)
        chunk, at = xml[at:end], end
        if not is_wide:
            chunk = chunk.translate(_AS_SPACE)
            chunk = (
                _BAD_REFERENCE.sub(_mended, chunk) if b"&" in chunk and b"<![CDATA[" not in chunk else chunk
            )
        yield chunk


def _mended(reference: re.Match[bytes]) -> bytes:
    if not reference[1]:
        return b"&amp;"
    return reference[0] if re.fullmatch(rb"#0*(?:9|10|13);|#x0*[9ad];", reference[1].lower()) else b" "


def _drop_prefixes(holder: Element, names: dict[str, str]) -> None:
    """The parser spells a name as its table of names does, so only a name's first uses need to be changed."""
    if new := {name: name.rpartition(":")[2] for name, spelling in names.items() if ":" in (spelling or "")}:
        names |= new
        for element in holder.iter():
            element.tag = new.get(element.tag, element.tag)
            element.attrib = {new.get(key, key): value for key, value in element.items()}
