"""The second reading of an OpenDocument part: its paragraphs' text as stored, with no tree."""

from contextlib import suppress
from xml.parsers import expat

from loadstone._parsers.lost_text import Passage, RunFormat, piece_of
from loadstone._parsers.office.model import Look
from loadstone._parsers.office.odf.styles import StyleTree

_PARAGRAPHS = ("text:p", "text:h", "loext:p")
_GAPS = ("text:s", "text:tab", "text:line-break")
# A note's mark is made anew, a script does not show, and an object is a document of its own.
_NO_TEXT = ("text:note-citation", "text:script", "text:number", "draw:object", "office:forms")
_UNSHOWN = ("text:deletion", "text:ruby-text", "table:covered-table-cell")


def stored_pages(xml: bytes, styles: StyleTree, within: str = "office:body") -> list[list[Passage]]:
    """The passages that are on no slide, and then those of each slide. `within` is a child of the root."""
    scan, parser = _Scan(styles, within), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = scan.start, scan.end
    parser.CharacterDataHandler = scan.text
    with suppress(expat.ExpatError, ValueError, LookupError):  # the first reading reports it
        parser.Parse(xml, True)
    return [[passage for passage in page if passage] for page in scan.pages]


class _Scan:
    def __init__(self, styles: StyleTree, within: str) -> None:
        self._styles, self._within = styles, within
        self.pages: list[list[list[str]]] = [[]]
        # For each open element: whether paragraphs within it count, and where and how its own text goes.
        self._open: list[tuple[bool, list[str] | None, RunFormat]] = [(False, None, RunFormat())]

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        counts, passage, run = self._open[-1]
        if tag in _PARAGRAPHS and counts:
            self.pages[-1].append(passage := [])
        elif tag in _NO_TEXT:
            counts, passage = False, None
        elif tag in _GAPS and passage is not None:
            passage.append(" ")
        elif tag == "draw:page" and counts:
            self.pages.append([])
        elif tag == "text:note" or not tag.startswith(("text:", "loext:content-control")):
            counts, passage = counts or (tag == self._within and len(self._open) == 2), None
        self._open.append(
            (counts, passage if counts else None, self._format(tag, attributes, run) if counts else run)
        )

    def end(self, _: str) -> None:
        self._open.pop()

    def text(self, text: str) -> None:
        _, passage, run = self._open[-1]
        if passage is not None:
            passage.append(piece_of(text.replace("\xad", ""), run))

    def _format(self, tag: str, attributes: dict[str, str], outer: RunFormat) -> RunFormat:
        is_hidden = attributes.get("text:display") == "none" or attributes.get("text:is-hidden") == "true"
        if is_hidden or tag in _UNSHOWN:
            return outer._replace(is_shown=False)
        if not (name := attributes.get("text:style-name")):
            return outer
        family = "paragraph" if tag in _PARAGRAPHS else "text"
        look = self._styles.look(family, name, Look(shift=outer.shift, font=outer.font))
        is_hidden = self._styles.properties(family, name).get("display") == "none"
        return RunFormat(look.shift, look.font, outer.is_shown and not is_hidden)
