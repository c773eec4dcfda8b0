"""What the readers of documents and slides make of a file, for `writer.py` to write."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

BULLET = "•"
TICKED, UNTICKED = "☒", "☐"


class Look(NamedTuple):
    """As much of a run's formatting as bears on its meaning."""

    bold: bool = False
    italic: bool = False
    struck: bool = False
    # Above 0 for raised text, and below for lowered.
    shift: int = 0
    # Only a symbol font need be named.
    font: str = ""
    link: str = ""


PLAIN = Look()


class Span(NamedTuple):
    """Text as it is stored, which may have tabs and line breaks."""

    text: str
    look: Look = PLAIN


class Gap(NamedTuple):
    """Where a picture or a deleted paragraph mark stands in a line. It keeps words and numbers apart."""

    text: str = ""


class Formula(NamedTuple):
    tex: str
    # Its characters as they are stored, for the check for lost text.
    source: str = ""


class Footnote(NamedTuple):
    content: Sequence[Node]


class Picture(NamedTuple):
    read: Callable[[], bytes]
    # As shown, in points.
    size: tuple[float, float] | None = None
    description: str = ""


class Embedded(NamedTuple):
    """A file or an OLE object within this one. Its picture stands for it if it is no document."""

    name: str
    data: bytes
    picture: Picture | None = None


class Omitted(NamedTuple):
    """Content that is left out on purpose, under a kind of `_omissions.py`. --hidden-text loads "hidden"."""

    kind: str
    content: Sequence[Node]


class Remark(NamedTuple):
    """Text from beside the page, quoted under a label such as "Notes" or "Comment by Support"."""

    label: str
    content: Sequence[Node]


class Markdown(NamedTuple):
    """What another parser has written."""

    text: str


@dataclass(slots=True)
class Paragraph:
    """Any block within it, such as a text box's paragraph, is written after it."""

    content: list[Node] = field(default_factory=list)
    heading: int = 0
    # `BULLET`, or its number as shown, such as "3.1" or "(a)"; and its depth in its list, from 0.
    label: str = ""
    level: int = 0
    is_quote: bool = False
    is_code: bool = False


@dataclass(slots=True)
class Cell:
    """As in HTML, the places that a merged cell covers have no cells of their own."""

    content: list[Node] = field(default_factory=list)
    columns: int = 1
    rows: int = 1


class Table(NamedTuple):
    rows: Sequence[Sequence[Cell]]
    # The file says that the first row names the columns. Otherwise that row's text decides.
    has_header: bool = False


Inline: TypeAlias = Span | Gap | Formula | Footnote
Node: TypeAlias = Inline | Picture | Embedded | Omitted | Remark | Markdown | Paragraph | Table


def comment(author: str, content: Sequence[Node]) -> Remark:
    return Remark(f"Comment by {' '.join(author.split()) or 'a reviewer'}", content)


def plain_text(nodes: Sequence[Node]) -> str:
    """All the text, hidden or not, with a line for each block."""
    return "".join(map(_text_of, nodes))


def _text_of(node: Node) -> str:
    match node:
        case Span(text) | Markdown(text):
            return text
        case Formula(_, source):
            return source
        case Omitted(_, content):
            return plain_text(content)
        case Paragraph(content) | Footnote(content) | Remark(_, content):
            return f"\n{plain_text(content)}\n"
        case Table(rows):
            return "".join(f"\n{plain_text(cell.content)}\n" for row in rows for cell in row)
    return ""
