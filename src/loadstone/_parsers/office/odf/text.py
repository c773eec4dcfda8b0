"""OpenDocument texts: one part, with its comments, page headers and footers after the text."""

from collections.abc import Iterator

from loadstone._model import Part
from loadstone._parsers.file import File
from loadstone._parsers.office.margins import margin
from loadstone._parsers.office.model import Node, Omitted
from loadstone._parsers.office.odf.content import Reader, read_body
from loadstone._parsers.office.odf.document import Container, OpenDocument
from loadstone._parsers.office.odf.stored import stored_pages
from loadstone._parsers.office.properties import properties
from loadstone._parsers.office.writer import Writer
from loadstone._text import title_of

# What may begin a page of another kind, and the family of its style.
_PAGE_STARTERS = {"p": "paragraph", "h": "paragraph", "table": "table"}


def parse(file: File) -> Iterator[Part]:
    container, writer = Container(file), Writer(file)
    document = OpenDocument(container)
    pages = [
        *stored_pages(document.xml, document.styles),
        *stored_pages(document.shared_xml, document.master_styles, "office:master-styles"),
    ]
    passages = [passage for page in pages for passage in page]
    reader = Reader(document)
    body = read_body(document, reader)
    text = writer.write(body, passages, [*reader.remarks(), *_margins(document)])
    container.package.report(has_text=bool(text or file.attachments))
    writer.refuse_mere_pictures()
    yield Part(text, {"title": title_of(text)} | properties(file, container.data))


def _margins(document: OpenDocument) -> Iterator[Node]:
    """A template brings the margins of kinds of page that the text may never use."""
    reader, seen, used = Reader(document, is_master=True), set[str](), _used_masters(document)
    for place in ("header", "footer"):
        for name, master in document.masters.items():
            for area in (area for area in master if area.tag.startswith(place)):
                is_shown = name in used and area.get("display") != "false"
                yield from margin(place, reader.content(area), seen, is_shown=is_shown)
                yield from reader.remarks() if is_shown else [Omitted("hidden", reader.remarks())]
    for master in (master for name, master in document.masters.items() if name in used):
        yield from reader.fill("page-layout", master.get("page-layout-name", ""), master)


def _used_masters(document: OpenDocument) -> set[str]:
    masters, used = document.masters, set()
    default = "Standard" if "Standard" in masters else next(iter(masters), "")
    styled = {
        (_PAGE_STARTERS[element.tag], element.get("style-name", ""))
        for element in (document.body.iter() if len(masters) > 1 else ())
        if element.tag in _PAGE_STARTERS
    }
    waiting = [default, *(document.styles.properties(*style).get("master-page-name", "") for style in styled)]
    while waiting:
        if (name := waiting.pop()) in masters and name not in used:
            used.add(name)
            waiting.append(masters[name].get("next-style-name", ""))
    return used
