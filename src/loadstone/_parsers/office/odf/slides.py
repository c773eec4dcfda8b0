"""OpenDocument presentations, a part for each slide."""

from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from loadstone._model import Part
from loadstone._parsers.file import File
from loadstone._parsers.office.margins import margin
from loadstone._parsers.office.model import Node, Omitted, Paragraph, Span
from loadstone._parsers.office.odf.content import Reader
from loadstone._parsers.office.odf.document import Container, OpenDocument
from loadstone._parsers.office.odf.stored import stored_pages
from loadstone._parsers.office.package import properties
from loadstone._parsers.office.writer import Writer

# The frames that stand in a slide's margins, by their class.
_MARGINS = {"header": "header", "footer": "footer", "date-time": "footer"}


def parse(file: File) -> Iterator[Part]:
    container, writer = Container(file), Writer(file)
    document = OpenDocument(container)
    deck, slides = _Deck(document), document.body.findall("page")
    stored = dict(enumerate(stored_pages(document.xml)[1:]))
    texts = [
        writer.write(deck.slide(slide, loads_hidden=file.options.hidden_text), stored.get(index, ()))
        for index, slide in enumerate(slides)
    ]
    container.package.report(has_text=any(texts) or bool(file.attachments))
    writer.refuse_mere_pictures()
    metadata = properties(file, container.data)
    for number, text in enumerate(texts, 1):
        yield Part(text, metadata | {"page": number, "total_pages": len(texts)})


class _Deck:
    def __init__(self, document: OpenDocument) -> None:
        self._document, self._reader = document, Reader(document)
        self._master_reader = Reader(document, is_master=True)
        self._declared = {(each.tag, each.get("name")): each.text or "" for each in document.body}
        self._seen: set[str] = set()
        # What slides share is read for the first that shows it.
        self._given: set[tuple[str, str]] = set()

    def slide(self, slide: Element, *, loads_hidden: bool) -> list[Node]:
        style = self._document.styles.properties("drawing-page", slide.get("style-name", ""))
        if style.get("visibility") == "hidden" and not loads_hidden:
            return [Omitted("hidden", [*self._reader.content(slide), *self._reader.remarks()])]
        shapes = sorted(slide, key=lambda shape: (shape.tag == "notes", shape.get("class") != "title"))
        nodes = [node for shape in shapes for node in self._shape(shape)]
        nodes += self._reader.fill("drawing-page", slide.get("style-name", ""), slide)
        return [*nodes, *self._reader.remarks(), *self._shared(slide, style)]

    def _shape(self, shape: Element) -> list[Node]:
        kind, content = shape.get("class", ""), self._reader.content([shape])
        if kind == "title":
            return _as_title(content)
        if kind == "page-number":
            return [Omitted("page-numbers", content)]
        return margin(_MARGINS[kind], content, self._seen) if kind in _MARGINS else content

    def _shared(self, slide: Element, style: Mapping[str, str]) -> Iterator[Node]:
        """The footers that it shares with other slides, and the text of its master."""
        master = slide.get("master-page-name", "")
        for kind, place in _MARGINS.items():
            name = slide.get(f"use-{kind}-name", "")
            if style.get(f"display-{kind}") != "false":
                declared = self._declared.get((f"{kind}-decl", name), "") if self._is_new(kind, name) else ""
                content = [Paragraph([Span(declared)]), *self._of_master(master, kind)]
                yield from margin(place, content, self._seen)
        if style.get("background-objects-visible") != "false":
            yield from margin("background", self._of_master(master, ""), self._seen)

    def _of_master(self, name: str, kind: str) -> list[Node]:
        """Its shapes of one class. Those of none are drawn on each slide as they are."""
        shapes = self._document.masters.get(name, ()) if self._is_new(f"master {kind}", name) else ()
        return self._master_reader.content(
            shape for shape in shapes if shape.get("class", "") == kind and shape.tag != "notes"
        )

    def _is_new(self, kind: str, name: str) -> bool:
        is_new = (kind, name) not in self._given
        self._given.add((kind, name))
        return is_new


def _as_title(content: list[Node]) -> list[Node]:
    """A title's paragraphs are the lines of one heading."""
    lines = [[*node.content, Span(" ")] if isinstance(node, Paragraph) else [node] for node in content]
    return [Paragraph([node for line in lines for node in line], heading=2)]
