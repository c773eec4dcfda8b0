"""PPT files, a part for each slide."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from loadstone._model import Part
from loadstone._parsers.file import File, report_damage
from loadstone._parsers.lost_text import Passage
from loadstone._parsers.office.model import Paragraph, Span, comment
from loadstone._parsers.office.officeart import DRAWING_GROUP, PictureStore, Record, records
from loadstone._parsers.office.slides.deck import Deck, Role, Shape, Slide, template_text
from loadstone._parsers.office.slides.ppt import text
from loadstone._parsers.office.slides.ppt.formatting import Fields, master_levels
from loadstone._parsers.office.slides.ppt.shapes import DATE, FOOTER, NUMBERING, Drawing
from loadstone._parsers.office.slides.ppt.streams import Streams, extension, strings

# The kinds of record, from MS-PPT, 2.13.24.
_DOCUMENT_ATOM, _SLIDE, _SLIDE_ATOM, _NOTES = 0x3E9, 0x3EE, 0x3EF, 0x3F0
_ENVIRONMENT, _LIST_ENTRY = 0x3F2, 0x3F3
_TRANSITION, _OBJECTS, _DRAWINGS, _INFORMATION, _FONTS, _FONT = 0x3F9, 0x409, 0x40B, 0x7D0, 0x7D5, 0xFB7
_MASTER_STYLE, _OUTLINE_NUMBERINGS, _OBJECT_ATOM, _OBJECT = 0xFA3, 0xFAE, 0xFC3, 0xFCC
_LINK_ATOM, _LINK, _MARGINS, _MARGINS_ATOM, _LIST, _COMMENT = 0xFD3, 0xFD7, 0xFD9, 0xFDA, 0xFF0, 0x2EE0
# Which list or which margins a record holds.
_SLIDES, _MASTERS, _NOTES_PAGES, _SLIDE_MARGINS, _NOTES_MARGINS = range(5)
# Where a slide's atom has these.
_MASTER_AT, _NOTES_AT, _FLAGS_AT = 12, 16, 20
# Flags of a slide, of its transition and of margins.
_SHOWS_MASTER, _IS_HIDDEN = 1, 4
_HAS_DATE, _HAS_TYPED_DATE, _HAS_HEADER, _HAS_FOOTER = 1, 4, 0x10, 0x20
_MARGIN_STRINGS: Sequence[tuple[int, Role]] = (
    (_HAS_DATE | _HAS_TYPED_DATE, "footer"),
    (_HAS_HEADER, "header"),
    (_HAS_FOOTER, "footer"),
)
# The types of text that take after another: subtitles, centred titles, and halves and quarters of bodies.
_BASE_TYPES = {5: text.BODY, 6: text.TITLE, 7: text.BODY, 8: text.BODY}


def parse(file: File) -> Iterator[Part]:
    data = file.read()
    presentation = _Presentation(Streams(file, data))
    deck = Deck(file, presentation.slides())
    report_damage(file, presentation.lost, has_text=deck.has_text)
    yield from deck.parts(data)


class _Page(NamedTuple):
    """A slide, a master or a page of notes, with the texts that its list holds for it."""

    id: int = 0
    record: Record = Record()
    texts: Sequence[Sequence[Record]] = ()


class _Presentation:
    def __init__(self, streams: Streams) -> None:
        self._streams, self._document = streams, streams.document
        document = streams.document
        self.lost: dict[str, None] = {} if document.is_whole else {"the list of slides": None}
        self._masters = {page.id: page.record for page in self._listed(_MASTERS)}
        self._notes = {page.id: page for page in self._listed(_NOTES_PAGES)}
        self._margins = {margins.instance: margins for margins in document.all(_MARGINS)}
        self._size = [document.first(_DOCUMENT_ATOM).number(at) for at in (0, 4)]
        atoms = [each.first(_OBJECT_ATOM) for each in document.first(_OBJECTS).all(_OBJECT)]
        self._objects = {atom.number(8): atom.number(16) for atom in atoms}
        later = records(extension(document.first(_INFORMATION), 9).first(_OUTLINE_NUMBERINGS).data)
        self._numberings = {
            (header.number(), header.instance): atom
            for header, atom in pairwise(later)
            if atom.kind == NUMBERING
        }
        pictures = PictureStore(document.first(_DRAWINGS, DRAWING_GROUP), streams.pictures)
        self._drawing = Drawing(_resources(document), pictures, self._embedded)
        self._styles: dict[int, dict[int, list[Fields]]] = {}
        self._drawn: dict[str, list[Shape]] = {}

    def slides(self) -> Iterator[Slide]:
        for number, page in enumerate(self._listed(_SLIDES), 1):
            about = page.record.first(_SLIDE_ATOM)
            notes = self._notes.get(about.number(_NOTES_AT), _Page())
            if page.record.kind != _SLIDE or not _is_sound(page.record):
                self.lost[f"slide {number}"] = None
            if notes.id and (notes.record.kind != _NOTES or not _is_sound(notes.record)):
                self.lost[f"the notes of slide {number}"] = None
            yield self._slide(page, about, notes)

    def _slide(self, page: _Page, about: Record, notes: _Page) -> Slide:
        master = about.number(_MASTER_AT)
        margins = next(page.record.all(_MARGINS), self._margins.get(_SLIDE_MARGINS, Record()))
        templates = {"notes": _typed_margins(self._margins.get(_NOTES_MARGINS, Record()))} if notes.id else {}
        if about.number(_FLAGS_AT, 2) & _SHOWS_MASTER:
            templates |= self._template(master, margins.first(_MARGINS_ATOM).number(2, 2))
        comments = map(strings, extension(page.record, 10).all(_COMMENT))
        return Slide(
            [*self._shapes(page, self._styles_of(master)), *_typed_margins(margins)],
            templates,
            self._shapes(notes, {}),
            [comment(each.get(0, ""), [Paragraph([Span(each.get(1, ""))])]) for each in comments],
            bool(page.record.first(_TRANSITION).number(10, 2) & _IS_HIDDEN),
            [*_stored_text(page), *_stored_text(notes)],
        )

    def _listed(self, which: int) -> list[_Page]:
        """Each entry is followed by its texts, and each text's header by its other atoms."""
        pages: list[_Page] = []
        texts: list[list[Record]] = []
        for listing in (each for each in self._document.all(_LIST) if each.instance == which):
            for atom in records(listing.data):
                if atom.kind == _LIST_ENTRY:
                    texts = []
                    pages.append(_Page(atom.number(12), self._streams.take(atom.number()), texts))
                elif atom.kind == text.TEXT_HEADER:
                    texts.append([atom])
                elif texts:
                    texts[-1].append(atom)
        return pages

    def _shapes(self, page: _Page, styles: dict[int, list[Fields]]) -> list[Shape]:
        outline = {
            index: (atoms, self._numberings.get((page.id, index), Record()))
            for index, atoms in enumerate(page.texts)
        }
        return replace(self._drawing, styles=styles, outline=outline).shapes(page.record)

    def _styles_of(self, key: int) -> dict[int, list[Fields]]:
        if key not in self._styles:
            master = self._masters.get(key, Record())
            if master.kind == _SLIDE:  # the master of title slides has the styles of another
                master = self._masters.get(master.first(_SLIDE_ATOM).number(_MASTER_AT), Record())
            atoms = [*self._document.first(_ENVIRONMENT).all(_MASTER_STYLE), *master.all(_MASTER_STYLE)]
            styles = self._styles[key] = {atom.instance: master_levels(atom) for atom in atoms}
            for derived, base in _BASE_TYPES.items():
                own = dict(enumerate(styles.get(derived, ())))
                styles[derived] = [
                    level | own.get(depth, {}) for depth, level in enumerate(styles.get(base, ()))
                ]
        return self._styles[key]

    def _template(self, key: int, margins: int) -> dict[str, list[Shape]]:
        """Text may be typed right into a master's footers, and shows where those do."""
        shown = [kind for kind, flag in ((DATE, _HAS_DATE), (FOOTER, _HAS_FOOTER)) if margins & flag]
        if (name := f"{key} {shown}") not in self._drawn:
            drawing = replace(self._drawing, styles=self._styles_of(key), shown_placeholders=shown)
            self._drawn[name] = list(
                template_text(drawing.shapes(self._masters.get(key, Record())), *self._size)
            )
        return {name: self._drawn[name]}

    def _embedded(self, key: int) -> bytes:
        """Nothing for a film, a sound, a link to a file, or an object that another shape has shown."""
        if key not in self._objects:
            return b""
        if not (data := self._streams.embedded(self._objects.pop(key))):
            self.lost["an embedded object"] = None
        return data


def _resources(document: Record) -> text.Resources:
    fonts = document.first(_ENVIRONMENT, _FONTS).all(_FONT)
    links = {link.first(_LINK_ATOM).number(): strings(link) for link in document.first(_OBJECTS).all(_LINK)}
    return text.Resources(
        {index: font.text[:32].partition("\0")[0] for index, font in enumerate(fonts)},
        # A link to a slide has only a place, and no target.
        {key: "#".join(filter(None, (link[1], link.get(3)))) for key, link in links.items() if link.get(1)},
    )


def _typed_margins(margins: Record) -> list[Shape]:
    flags, texts = margins.first(_MARGINS_ATOM).number(2, 2), strings(margins)
    return [
        Shape([Paragraph([Span(texts[index])])], role=role)
        for index, (needed, role) in enumerate(_MARGIN_STRINGS)
        if index in texts and flags & needed == needed
    ]


def _within(record: Record) -> Iterator[Record]:
    waiting = [record]
    while waiting:
        yield (record := waiting.pop())
        waiting += reversed(list(records(record.data))) if record.is_container else ()


def _is_sound(page: Record) -> bool:
    return all(record.is_whole for record in _within(page))


def _stored_text(page: _Page) -> Iterator[Passage]:
    """The second reading: its text atoms, wherever they are."""
    for atom in (*(atom for atoms in page.texts for atom in atoms), *_within(page.record)):
        if atom.kind in (text.WIDE_TEXT, text.NARROW_TEXT):
            stored = atom.text if atom.kind == text.WIDE_TEXT else str(atom.data, "latin-1")
            # It does not say where runs begin, so any character may.
            yield from map(list, stored.replace("\xad", "").split("\r"))
