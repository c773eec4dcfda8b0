"""The second reading of an OpenDocument part: its paragraphs' text as stored, with no styles and no tree."""

from contextlib import suppress
from xml.parsers import expat

from loadstone._parsers.lost_text import Passage

_PARAGRAPHS = ("text:p", "text:h", "loext:p")
_GAPS = ("text:s", "text:tab", "text:line-break")
# A note's mark is made anew, a script does not show, and an object is a document of its own.
_NO_TEXT = ("text:note-citation", "text:script", "text:number", "draw:object", "office:forms")


def stored_pages(xml: bytes) -> list[list[Passage]]:
    """The passages of the body that are on no slide, and then those of each slide."""
    scan, parser = _Scan(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = scan.start, scan.end
    parser.CharacterDataHandler = scan.text
    with suppress(expat.ExpatError, ValueError, LookupError):  # the first reading reports it
        parser.Parse(xml, True)
    return [[passage for passage in page if passage] for page in scan.pages]


class _Scan:
    def __init__(self) -> None:
        self.pages: list[list[list[str]]] = [[]]
        # For each open element: whether paragraphs within it count, and where its own text goes.
        self._open: list[tuple[bool, list[str] | None]] = [(False, None)]

    def start(self, tag: str, _: object) -> None:
        counts, passage = self._open[-1]
        if tag in _PARAGRAPHS and counts:
            self.pages[-1].append(passage := [])
        elif tag in _NO_TEXT:
            counts, passage = False, None
        elif tag in _GAPS and passage is not None:
            passage.append(" ")
        elif tag == "text:ruby-text":
            self.pages[-1].append(passage := [])
        elif tag == "draw:page" and counts:
            self.pages.append([])
        elif tag == "text:note" or not tag.startswith(("text:", "loext:content-control")):
            counts, passage = counts or (tag == "office:body" and len(self._open) == 2), None
        self._open.append((counts, passage if counts else None))

    def end(self, _: str) -> None:
        self._open.pop()

    def text(self, text: str) -> None:
        if (passage := self._open[-1][1]) is not None:
            passage.append(text.replace("\xad", ""))
