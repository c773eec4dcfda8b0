"""A DOC file's stories, as a tree of paragraphs and tables."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

from loadstone._model import Part, without_surrogates
from loadstone._parsers.file import File
from loadstone._parsers.lost_text import Passage, RunFormat
from loadstone._parsers.office.margins import margin
from loadstone._parsers.office.model import Embedded, Footnote, Gap, Look, Node, Picture, Span, comment
from loadstone._parsers.office.properties import properties
from loadstone._parsers.office.styles import shift_of
from loadstone._parsers.office.word.doc import definitions, objects, sprms
from loadstone._parsers.office.word.doc.bare_text import bare_text
from loadstone._parsers.office.word.doc.binary import Fib, WordBinary
from loadstone._parsers.office.word.doc.definitions import PLAIN_STYLE
from loadstone._parsers.office.word.doc.sprms import number, settings, signed
from loadstone._parsers.office.word.legacy import paragraph_of
from loadstone._parsers.office.word.story import WordStory
from loadstone._parsers.office.writer import Writer
from loadstone._text import title_of

_ANCHOR, _CELL_END, _FIELD_BEGIN, _FIELD_RESULT, _FIELD_END = "\x08\x07\x13\x14\x15"
_MARK = re.compile(r"([\x01\x08\x13-\x15])")
_SPECIAL = str.maketrans({"\x1e": "-", "\x1f": "", "\x0e": "\n", "\x02": "", "\x05": ""})
_SURROGATE = re.compile("[\ud800-\udfff]")
_OLD_TEXT = re.compile(r"[\0-\xff]+|.")
_DOUBLE_BYTE = ("cp932", "cp949", "cp950", "gbk", "johab")
_SCRIPTS = {1: 1, 2: -1}
# The lines between the text and its notes come first. Then each section has these.
_SEPARATORS = 6
_MARGINS = (*product(("header", "footer"), ("even", "odd")), ("header", "first"), ("footer", "first"))


def parse(file: File) -> Iterator[Part]:
    data, writer = file.read(), Writer(file)
    binary = WordBinary(data)
    if not binary.is_whole:
        file.warn("The file is damaged, so text may be missing. Get a whole copy.")
    reader = _Reader(binary)
    text = writer.write(reader.body(), reader.passages(), reader.asides())
    writer.refuse_mere_pictures()
    yield Part(text, {"title": title_of(text)} | properties(file, data))


class _Format(NamedTuple):
    look: Look
    omission: str
    codec: str
    settings: dict[int, int]


class _Reader:
    def __init__(self, binary: WordBinary) -> None:
        self._binary, self._runs, self._paragraphs = binary, binary.runs(), binary.paragraphs()
        self._fonts, self._styles = definitions.fonts_of(binary), definitions.styles_of(binary)
        self._default_font = definitions.default_font(binary)
        codecs = (font.codec for font in self._fonts.values())
        self._far_eastern = next(filter(_DOUBLE_BYTE.__contains__, codecs), self._default_font.codec)
        self._lists = definitions.lists_of(binary, self._fonts)
        self._format = cache(self._format_of)
        # Each of these is taken when its mark is met, so that none is read twice or within itself.
        self._shapes = objects.anchored_shapes(binary)
        self._boxes = dict(self._listed_boxes(Fib.BOXES, "boxes"))
        self._header_boxes = dict(self._listed_boxes(Fib.HEADER_BOXES, "header boxes"))
        self._notes = dict(self._listed_notes())
        self._note_marks = sorted(self._notes)
        self._comments: list[Node] = []
        self._object = 0

    def body(self) -> list[Node]:
        """A text box whose anchor is not known follows the text."""
        nodes = self._story(self._binary.stories["main"])
        return nodes + [block for box in self._boxes.values() for block in self._story(box)]

    def asides(self) -> list[Node]:
        seen: set[str] = set()
        nodes = [
            node
            for place, text, is_shown in self._margins()
            for node in margin(place, self._story(text), seen, is_shown=is_shown)
        ]
        return self._comments + nodes

    def passages(self) -> list[Passage]:
        found = bare_text(self._binary.text, self._runs.ends, self._format_at)
        return [each for each in found if not self._binary.is_old or "".join(each).isascii()]

    def _format_at(self, position: int) -> RunFormat:
        paragraph, run = (
            each.properties[bisect_right(each.ends, position)] for each in (self._paragraphs, self._runs)
        )
        look, omission, *_ = self._format(number(paragraph), run)
        return RunFormat(look.shift, look.font, not omission)

    def _listed_boxes(self, table: Fib, story: str) -> Iterator[tuple[int, range]]:
        """By their shapes."""
        entries = self._binary.entries(table, 0 if self._binary.is_old else 22, story)
        for index, (text, entry) in enumerate(entries):
            is_in_use = entry and not number(entry, 8) and index < len(entries) - 1
            yield number(entry, 14, 4) if is_in_use else -1 - index, text

    def _listed_notes(self) -> Iterator[tuple[int, tuple[range, str | None]]]:
        """By the position after its mark, each one's text and, for a comment, its author."""
        binary, at = self._binary, 0
        authors: dict[int, str] = {}
        names = b"" if binary.is_old else binary.table(Fib.COMMENT_AUTHORS)
        while at < len(names):
            authors[len(authors)], at = definitions.counted_text(names, at)
        for marks, size, texts, story in (
            (Fib.FOOTNOTE_MARKS, 2, Fib.FOOTNOTES, "footnotes"),
            (Fib.ENDNOTE_MARKS, 2, Fib.ENDNOTES, "endnotes"),
            (Fib.COMMENT_MARKS, 20 if binary.is_old else 30, Fib.COMMENTS, "comments"),
        ):
            pairs = zip(binary.entries(marks, size, "main"), binary.entries(texts, 0, story), strict=False)
            for (mark, entry), (text, _) in pairs:
                yield (
                    mark.start + 1,
                    (text, authors.get(number(entry, 20), "") if story == "comments" else None),
                )

    def _margins(self) -> Iterator[tuple[str, range, bool]]:
        """Each one's place and text, and whether any page shows it."""
        binary = self._binary
        used = binary.kinds_of_page()
        for index, (text, _) in enumerate(binary.entries(Fib.HEADERS, 0, "headers")):
            place, pages = ("footer", "odd") if index < _SEPARATORS else _MARGINS[index % len(_MARGINS)]
            yield ("header or footer", text, True) if binary.is_old else (place, text, pages in used)
        yield from (("header or footer", box, True) for box in list(self._header_boxes.values()))

    def _story(self, text: range) -> list[Node]:
        story, start = WordStory(), text.start
        ends, stored = self._paragraphs
        while start < text.stop:
            index = bisect_right(ends, start)
            end, style = ends[index], number(stored[index])
            self._add_runs(story, start, min(end - 1, text.stop), style)
            if end <= text.stop:
                self._end_paragraph(story, end - 1, style, stored[index][2:])
            start = end
        return story.finish()

    def _end_paragraph(self, story: WordStory, mark: int, style: int, stored: bytes) -> None:
        role, inherited, _ = self._styles.get(style, PLAIN_STYLE)
        get = (inherited | settings(stored, self._binary.data)).get
        ends_cell = self._binary.text[mark] == _CELL_END
        depth = 1 if ends_cell else get(sprms.DEPTH, 0) or get(sprms.IN_TABLE, 0)
        if get(sprms.ENDS_ROW if ends_cell else sprms.ENDS_INNER_ROW):
            story.end_row(sprms.row_layout(stored, self._binary.data), max(depth, 1))
            return
        omission = self._format(style, self._runs.properties[bisect_right(self._runs.ends, mark)]).omission
        level, number_of_list = get(sprms.LIST_LEVEL, 0), abs(signed(get(sprms.LIST, 0)))
        is_item = number_of_list and omission != "deleted" and not (ends_cell and mark in self._merged_away)
        label = self._lists.label(number_of_list, level) if is_item else ""
        paragraph = paragraph_of(role, get(sprms.OUTLINE_LEVEL, -1), label, level)
        if ends_cell or get(sprms.ENDS_INNER_CELL):
            story.end_cell(paragraph, max(depth, 1))
        else:
            story.end_paragraph(paragraph, depth, omission)

    @cached_property
    def _merged_away(self) -> set[int]:
        """The marks of the cells that join one above, and so take no number. Only a row's end tells."""
        found: set[int] = set()
        marks: list[int] = []
        for end, stored in zip(*self._paragraphs, strict=True):
            if self._binary.text[end - 1 : end] == _CELL_END:
                marks.append(end - 1)
                if settings(stored[2:], self._binary.data).get(sprms.ENDS_ROW):
                    cells = sprms.row_layout(stored[2:], self._binary.data).cells
                    found.update(mark for mark, cell in zip(marks, cells, strict=False) if cell.joins_above)
                    marks = []
        return found

    def _format_of(self, style: int, stored: bytes) -> _Format:
        own = settings(stored)
        by_character = self._styles.get(own.get(sprms.CHARACTER_STYLE, -1), PLAIN_STYLE)
        by_styles = definitions.combined(self._styles.get(style, PLAIN_STYLE), by_character)
        said = definitions.toggled(by_styles, own)
        get = said.get
        font = self._fonts.get(get(sprms.SYMBOL, get(sprms.FONT, -1)) & 0xFFFF, self._default_font)
        shift = _SCRIPTS.get(get(sprms.SCRIPT, 0)) or shift_of(signed(get(sprms.POSITION, 0)))
        is_struck = bool(get(sprms.STRUCK) or get(sprms.TWICE_STRUCK))
        look = Look(bool(get(sprms.BOLD)), bool(get(sprms.ITALIC)), is_struck, shift, font.name)
        omission = "deleted" if get(sprms.DELETED) else "hidden" if get(sprms.HIDDEN) else ""
        return _Format(look, omission, font.codec, said)

    def _add_runs(self, story: WordStory, start: int, stop: int, style: int) -> None:
        marks = self._note_marks
        while start < stop:
            index, note = bisect_right(self._runs.ends, start), bisect_right(marks, start)
            end = min(self._runs.ends[index], stop, *marks[note : note + 1])
            format = self._format(style, self._runs.properties[index])
            for count, text in enumerate(_MARK.split(self._binary.text[start:end])):
                if count % 2:
                    self._add_mark(story, text, start, format)
                elif shown := self._decoded(text, format):
                    story.add(Span(shown, format.look), format.omission)
                start += len(text)
            if end in self._notes:
                self._add_note(story, *self._notes.pop(end), format.omission)

    def _decoded(self, text: str, format: _Format) -> str:
        if symbol := format.settings.get(sprms.SYMBOL, 0) >> 16:
            text = text.replace("(", chr(symbol))
        if self._binary.is_old and not symbol:
            text = _OLD_TEXT.sub(lambda match: _old_text(match[0], format.codec, self._far_eastern), text)
        elif _SURROGATE.search(text):
            text = without_surrogates(text)
        return text if text.isprintable() else text.translate(_SPECIAL)

    def _add_note(self, story: WordStory, text: range, author: str | None, omission: str) -> None:
        if author is None:
            story.add(Footnote(self._story(text)), omission)
        else:
            self._comments.append(story.aside(comment(author, self._story(text)), omission))

    def _add_mark(self, story: WordStory, mark: str, position: int, format: _Format) -> None:
        location = format.settings.get(sprms.LOCATION)
        if mark == _FIELD_BEGIN:
            story.begin_field(format.omission)
        elif mark == _FIELD_RESULT:
            story.begin_result()
            self._object = (location or 0) if format.settings.get(sprms.IS_OBJECT) else 0
        elif mark == _FIELD_END:
            story.end_field()
        elif mark == _ANCHOR:
            for shape in self._shapes.pop(position, ()):
                self._add_shape(story, shape, format.omission or "hidden" * shape.is_hidden)
        elif location is not None and format.settings.get(sprms.HAS_DATA):
            story.fill_field(objects.form_text(self._binary.data, location))
        elif location is not None:
            picture, lettering = objects.inline_picture(self._binary.data, location)
            for node in [*(lettering or self._shown(picture, self._object)), Gap()]:
                story.add(node, format.omission)
            self._object = 0

    def _add_shape(self, story: WordStory, shape: objects.DocShape, omission: str) -> None:
        box = self._boxes.pop(shape.identity, None) or self._header_boxes.pop(shape.identity, range(0))
        for node in [*shape.lettering, *self._shown(shape.picture, shape.object), *self._story(box)]:
            story.add(node, omission)

    def _shown(self, picture: Picture | None, pooled: int) -> list[Node]:
        """A picture, or the embedded object that it stands for."""
        if data := self._binary.compound.take("ObjectPool", f"_{pooled}"):
            return [Embedded("object", data, picture)]
        return [picture] if picture else []


def _old_text(text: str, codec: str, far_eastern: str) -> str:
    """Word 6 has bytes in the font's code page, and in the Far East also pairs of bytes as one code."""
    if ord(text[0]) < 0x100:
        return text.encode("latin-1").decode(codec, "replace")
    lead, trail = divmod(ord(text), 0x100)
    if lead > 0x80:
        return bytes([lead, trail]).decode(far_eastern, "replace")
    return bytes([trail]).decode("cp1252", "replace")  # a smaller lead only flags a Western character
