"""A DOCX file's stories, put together: the body with its notes, then comments, page headers and footers."""

import dataclasses
import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from loadstone._errors import Failed, Problem
from loadstone._model import Part
from loadstone._parsers.file import File
from loadstone._parsers.lost_text import Passage, RunFormat
from loadstone._parsers.office.margins import margin
from loadstone._parsers.office.model import Footnote, Markdown, Node, Omitted, comment
from loadstone._parsers.office.parts import Package
from loadstone._parsers.office.properties import properties
from loadstone._parsers.office.stored_text import stored_text
from loadstone._parsers.office.word.docx.bindings import Bindings
from loadstone._parsers.office.word.docx.lists import Lists
from loadstone._parsers.office.word.docx.story import Shared, Story
from loadstone._parsers.office.word.docx.styles import Cascade, Styles, is_on
from loadstone._parsers.office.writer import Writer
from loadstone._parsers.pictures import Pictures
from loadstone._parsers.run import known_kind, parse_file
from loadstone._text import title_of
from loadstone._text.markdown import escape

_USUAL_MAIN = "word/document.xml"
_REFERRED = ("footnote", "endnote", "comment")
# Half of a part may be revision ids and measures, which are quicker to cut out than to parse.
_LAYOUT = (
    (re.compile(rb"<w:p w[^<>/]*+(?=/?>)"), b"<w:p"),
    (re.compile(rb"<w:r w[^<>/]*+(?=/?>)"), b"<w:r"),
    (
        re.compile(
            rb"<w:(?:tab w:(?:val|pos|leader)|ind |rtl |sz |szCs |spacing |jc |lang |color )[^<>/]*+/>"
        ),
        b"",
    ),
)


def parse(file: File) -> Iterator[Part]:
    data, writer = file.read(), Writer(file)
    document = WordDocument(file, data)
    seen: set[str] = set()
    asides = [
        node
        for place, content, is_shown in document.margins
        for node in margin(place, content, seen, is_shown=is_shown)
    ]
    text = writer.write(document.body, document.passages, [*document.comments, *asides])
    document.package.report(has_text=bool(text))
    writer.refuse_mere_pictures()
    yield Part(text, {"title": title_of(text)} | properties(file, data))


class Margin(NamedTuple):
    place: str
    content: list[Node]
    is_shown: bool


class WordDocument:
    def __init__(self, file: File, data: bytes) -> None:
        self._file = file
        self.package = package = Package(file, data)
        self._main = main = package.main if package.main in package else _USUAL_MAIN
        # The second reading of all that is read.
        self.passages: list[Passage] = []
        self._shared = Shared(
            package,
            Styles(self._linked("styles")),
            Lists(self._linked("numbering")),
            Bindings(package, main),
            self._referred,
            self._imported,
        )
        root = self._tree(main)
        self._unread = {
            (kind, note.get("id")): (part, note)
            for kind in _REFERRED
            for part in self._parts(f"{kind}s")
            for note in self._tree(part).iterfind(kind)
        }
        self._to_import = set(package.linked(main, "aFChunk"))
        self._room = file.options.max_unpacked // (len(self._to_import) + 1)
        self.comments: list[Node] = []
        self.body = Story(self._shared, main).read(root)
        self.margins = list(self._margins(root))
        for kind, name in list(self._unread):  # no run refers to these
            notes = self._referred(Element(f"{kind}Reference", id=name or ""), "")
            self.comments += [Omitted("hidden", note.content) for note in notes if isinstance(note, Footnote)]

    def _parts(self, kind: str) -> list[str]:
        """Some writers leave out the relationship to a part that has the usual name."""
        usual = f"word/{kind}.xml"
        return list(self.package.linked(self._main, kind))[:1] or [usual] * (usual in self.package)

    def _linked(self, kind: str) -> Element:
        return next(
            (self.package.xml(part) for part in self._parts(kind) if part in self.package), Element(kind)
        )

    def _tree(self, part: str) -> Element:
        xml = self.package.read(part)
        for pattern, bare in _LAYOUT:
            xml = pattern.sub(bare, xml)
        root = self.package.tree(part, xml)
        # Past a break in the tree, nothing would tell hidden text from the rest.
        self.passages += [] if self.package.is_lost(part) else stored_text(xml, styled=self._styled)
        return root

    def _styled(self, name: str) -> RunFormat:
        look, is_hidden = self._shared.styles.run(None, Cascade(paragraph=name))
        return RunFormat(look.shift, look.font, not is_hidden)

    def _referred(self, reference: Element, omitted: str) -> list[Node]:
        kind = reference.tag.removesuffix("Reference")
        if not (found := self._unread.pop((kind, reference.get("id")), None)):
            return []
        part, note = found
        content = Story(self._shared, part).read(note)
        if kind != "comment":
            return [Footnote(content)]
        remark = comment(note.get("author", ""), content)
        self.comments.append(Omitted(omitted, [remark]) if omitted else remark)
        return []

    def _margins(self, root: Element) -> Iterator[Margin]:
        """One for the first page or for even pages may be left over from a setting that is now off."""
        has_even = is_on(self._linked("settings"), "evenAndOddHeaders")
        has_first = any(is_on(section, "titlePg") for section in root.iter("sectPr"))
        is_used = {"first": has_first, "even": has_even}
        for place in ("header", "footer"):
            shown: dict[str, bool] = {}
            for reference in root.iter(f"{place}Reference"):
                part = self.package.target(self._main, reference.get("r:id"))
                shown[part] = shown.get(part) or is_used.get(reference.get("type", ""), True)
            spare = (part for part in self.package.linked(self._main, place) if part in self.package)
            for part in dict.fromkeys([*filter(None, shown), *spare]):
                yield Margin(place, Story(self._shared, part).read(self._tree(part)), shown.get(part, False))

    def _imported(self, part: str) -> list[Node]:
        """A web page, a message or a document that Word would merge in when it opens the file."""
        if part not in self._to_import:
            return []
        self._to_import.remove(part)
        outer = self._file
        options = dataclasses.replace(outer.options, raw=False, max_unpacked=self._room)
        inner = File(part, self.package.read(part), options, media_type=self.package.media_type(part))
        inner.attachments, inner.omitted = outer.attachments, outer.omitted
        try:
            parts = parse_file(inner, _imported_page if known_kind(inner) == "html" else None)
            return [Markdown(escape(each.text) if each.verbatim else each.text) for each in parts]
        except Problem as problem:
            if isinstance(problem, Failed):
                outer.warn(f"The imported part {part} was not read. {problem.detail}")
            return []
        finally:
            outer.warnings += inner.warnings


def _imported_page(file: File) -> Iterator[Part]:
    """Word shows all of it, menus too, but for what is hidden."""
    from loadstone._html import parse_html, source_of
    from loadstone._parsers.whole_html import whole_html

    data = file.read()
    yield Part(whole_html(source_of(parse_html(data, None), data), file, Pictures(file)).markdown)
