"""A ZIP package's parts and the links between them, for readers that lose only what is damaged."""

import io
import posixpath
import re
import unicodedata
import zlib
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat
from zipfile import BadZipFile, ZipFile

from loadstone._errors import Failed
from loadstone._parsers.file import File, check_entity_growth, report_damage, too_deep

# What reading a damaged part of a package raises.
DAMAGE = (BadZipFile, zlib.error, EOFError)
# How an attribute says yes.
ON = ("1", "true")

_RELATIONSHIP_PREFIX = re.compile(rb"""xmlns:([\w.-]++)\s*+=\s*+["'][^"']*/relationships["']""")
# In bytes. A small file could show one large chart any number of times.
_MOST_PARSED_AGAIN = 100_000_000


class Link(NamedTuple):
    # The last word of the relationship's type, such as "header" or "hyperlink".
    kind: str
    # A part's name, or an address if it is external.
    target: str
    is_external: bool = False


NO_LINK = Link("", "")


class Package:
    """Names match in any case. A part that is gone or damaged gives what it can, and `report` names it."""

    def __init__(self, file: File, data: bytes) -> None:
        self.file, self._zip = file, ZipFile(io.BytesIO(data))
        self._names = {key_of(_as_meant(name)): name for name in self._zip.namelist()}
        self._links: dict[str, dict[str, Link]] = {}
        self._lost: set[str] = set()
        self._parsed: set[str] = set()
        self._parsed_again = 0

    def __contains__(self, name: str) -> bool:
        return key_of(name) in self._names

    @property
    def names(self) -> list[str]:
        return list(self._names.values())

    @cached_property
    def main(self) -> str:
        """The name of an Office file's main part, or "" if it names none."""
        return next(self.linked("", "officeDocument"), "")

    def read(self, name: str, *, holds_text: bool = True) -> bytes:
        try:
            return self._zip.read(self._names[key_of(name)])
        except (KeyError, *DAMAGE):
            self._lost |= {name} if holds_text and name else set()
            return b""

    def xml(self, name: str) -> Element:
        return self.tree(name, self.read(name))

    def tree(self, name: str, xml: bytes) -> Element:
        """A part that has been read, as far as it is sound. See `tree_of`."""
        self._parsed_again += len(xml) * (name in self._parsed)
        self._parsed.add(name)
        if self._parsed_again > _MOST_PARSED_AGAIN:
            raise Failed("too-large", f"The file shows {name} and other parts too many times. Split it up.")
        root, is_whole = tree_of(xml)
        self._lost |= set() if is_whole or not name else {name}
        if _is_deeper(root, self.file.options.max_nesting):
            raise too_deep(self.file)
        return root

    def links(self, part: str) -> dict[str, Link]:
        """What a part refers to, by the ids that it knows them by."""
        if part not in self._links:
            folder, name = posixpath.split(part)
            index = posixpath.join(folder, "_rels", f"{name}.rels")
            listed = self.xml(index) if index in self else ()
            self._links[part] = {link.get("Id", ""): _link(link, folder) for link in listed}
        return self._links[part]

    def target(self, part: str, key: str | None) -> str:
        """The name of the part that another knows by an id, or "" if that is no part of the package."""
        link = self.links(part).get(key or "", NO_LINK)
        return "" if link.is_external else link.target

    def linked(self, part: str, kind: str) -> Iterator[str]:
        """The names of the parts of one kind that a part refers to."""
        return (
            link.target for link in self.links(part).values() if link.kind == kind and not link.is_external
        )

    def media_type(self, part: str) -> str | None:
        """As an Office file states it, for that part or for its ending."""
        key = key_of(part)
        return self._media_types.get(key) or self._media_types.get(posixpath.splitext(key)[1])

    @cached_property
    def _media_types(self) -> dict[str, str]:
        listed = tree_of(self.read("[Content_Types].xml", holds_text=False))[0]
        return {
            key_of(each.get("PartName") or f".{each.get('Extension')}"): each.get("ContentType", "")
            for each in listed
        }

    def lose(self, name: str) -> None:
        """Note a part that its reader found damaged."""
        self._lost.add(name)

    def is_lost(self, name: str) -> bool:
        """Whether a part that has been read was gone or damaged."""
        return name in self._lost

    def report(self, *, has_text: bool) -> None:
        report_damage(self.file, sorted(self._lost), has_text=has_text)


def tree_parser() -> tuple[expat.XMLParserType, Element]:
    """A parser, and the element to which it adds what it has read, which outlasts an error."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    holder = builder.start("", {})
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    # Text in another file is never read. This makes that an error, and not a silent gap.
    parser.ExternalEntityRefHandler = lambda *_: 0
    return parser, holder


def tree_of(xml: bytes) -> tuple[Element, bool]:
    """As much as can be parsed, and whether that is all.

    Names lose their prefixes, which differ from writer to writer. A relationship's id keeps "r:".
    """
    parser, holder = tree_parser()
    try:
        is_whole = bool(parser.Parse(xml.lstrip(b" \t\r\n") if xml[1:2] != b"\0" else xml, True))
    except (expat.ExpatError, ValueError, LookupError) as error:  # the last two are for unknown encodings
        check_entity_growth(error)
        is_whole = False
    prefixes = {"r", *map(bytes.decode, _RELATIONSHIP_PREFIX.findall(xml))}
    tags: dict[str, str] = {}
    keys: dict[str, str] = {}
    for name in parser.intern:
        prefix, _, local = (name or "").rpartition(":")
        tags[name], keys[name] = local, f"r:{local}" if prefix in prefixes else local
    root = holder[0] if len(holder) else Element("")
    for element in root.iter():
        element.tag = tags.get(element.tag, "")
        if items := element.items():
            element.attrib = {keys[key]: value for key, value in items}
    return root, is_whole


def chosen(alternatives: Element) -> list[Element]:
    """The content of an `AlternateContent`, whose branches all say the same: the first, being the richest."""
    return next((list(branch) for branch in alternatives if len(branch)), [])


def number(text: str | None, default: int = 0, *, base: int = 10) -> int:
    """An attribute's whole number. None has more than 64 bits, and a longer one would overflow a float."""
    try:
        value = int(text or "", base)
    except ValueError:
        return default
    return value if value.bit_length() <= 64 else default


def _is_deeper(root: Element, most: int) -> bool:
    level = [root]
    while level and (most := most - 1) >= 0:
        level = [child for parent in level for child in parent if len(child)]
    return bool(level)


def key_of(name: str) -> str:
    """The same for all spellings of a part's name."""
    return unicodedata.normalize("NFC", unquote(name)).replace("\\", "/").lstrip("/").lower()


def _as_meant(name: str) -> str:
    """Many programs write names in UTF-8 and don't say so, and `ZipFile` then reads them as code page 437."""
    try:
        return name.encode("cp437").decode()
    except UnicodeError:
        return name


def _link(link: Element, folder: str) -> Link:
    kind, target = link.get("Type", "").rpartition("/")[2], link.get("Target", "")
    if link.get("TargetMode") == "External":
        return Link(kind, target, is_external=True)
    return Link(kind, posixpath.normpath(posixpath.join(folder, target.replace("\\", "/"))).lstrip("/"))
