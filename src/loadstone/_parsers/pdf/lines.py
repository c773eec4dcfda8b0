"""A page's lines of text, with their places and styles, each read in its own direction."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import pypdfium2.raw as raw  # type: ignore[import-untyped]

from loadstone._parsers.pdf import rules, strikes
from loadstone._parsers.pdf.bidi import RIGHT_TO_LEFT
from loadstone._parsers.pdf.characters import EAST_ASIAN, HYPHEN, Characters, clean, joint, shift_between
from loadstone._parsers.pdf.links import Words
from loadstone._parsers.pdf.model import STRUCK, Level, Line, Page, PlacedWord, Rect
from loadstone._parsers.pdf.objects import Objects, View
from loadstone._parsers.pdf.ruler import Ruler

_LINE = re.compile(rf"[^\s{HYPHEN}][^\r\n{HYPHEN}]*{HYPHEN}?")
_SPAN = re.compile(r"\S+")
_LETTER = re.compile(r"[^\W_]")
_SIGNED_DIGIT = re.compile("[-+−–]?[0-9]")
_LAST_LETTER = re.compile(r".*([^\W_])")
# The quarter turns of text that runs down the page, as Chinese and Japanese may.
_DOWNWARD = 3
# Turned lines with fewer words are labels, such as the heads of narrow columns.
_WORDS_IN_LABEL = 3
# Formulas leave some shorter lines that can't be read on many sound pages.
_SHORTEST_SENTENCE, _SHORTEST_PASSAGE = 25, 150
# A bold letter may be drawn up to so many times.
_MOST_OVERPRINTS = 5
# In characters. Each piece that is joined on copies the line.
_LONGEST_LINE = 500


class Reading(NamedTuple):
    """The text that runs in one direction."""

    view: View
    lines: list[Line]
    # The lines that are no text, even those of which nothing is left.
    garbled: set[Line]
    # Gives one of its lines again, with each letter placed. That is too slow for them all.
    by_letter: Callable[[Line], Line]

    @property
    def length(self) -> int:
        return _length(self.lines)


def read(source: Any, objects: Objects, tagged_levels: dict[int, int]) -> list[Reading]:
    """A page's text in each direction, the main one first. `tagged_levels` maps marked content to levels."""
    objects.widen_blank_text()
    rotation = source.get_rotation()
    readings = sorted(_readings(source, objects, tagged_levels), key=lambda each: -each.length)
    _hold(source, rotation)
    return readings


def fill(page: Page, readings: list[Reading], objects: Objects) -> None:
    """Fill in the text and rules of a page whose links and comments are known."""
    main, *others = readings
    _check(page, readings, len(objects.texts))
    if covers := [link.box for link in page.links] + [box for note in page.notes for box in note.about]:
        _place_covered_letters(main, covers)
    _fill(page, main, objects)
    for reading in others:
        if _are_labels(reading.lines):
            _add_labels(page, reading, main.view)
        elif reading.lines:
            page.sideways.append(sideways := Page(page.number, page.label))
            _fill(sideways, reading, objects)
            page.outside += sideways.outside


def _readings(source: Any, objects: Objects, tagged_levels: dict[int, int]) -> list[Reading]:
    _hold(source, 0)
    layer = _TextLayer(source, objects, 0, tagged_levels)
    level, downward = readings = layer.read()
    if downward.length > level.length:
        _hold(source, 90 * _DOWNWARD)
        readings = _TextLayer(source, objects, 0, tagged_levels).read()
    elif layer.has_turned_text:
        readings = []
        for turns, texts in objects.by_direction().items():
            with objects.upright(texts, turns):
                readings += _TextLayer(source, objects, turns, tagged_levels).read()
    return readings


def _hold(source: Any, degrees: int) -> None:
    """PDFium orders text as it would lie on a screen."""
    if source.get_rotation() != degrees:
        source.set_rotation(degrees)


def _length(lines: list[Line]) -> int:
    return sum(len(line.text) for line in lines)


def _check(page: Page, readings: list[Reading], drawn: int) -> None:
    """Note a page of which much is drawn but not read. `drawn` counts its objects, each a letter at least."""
    garbled = [line for reading in readings for line in reading.garbled]
    lost = [len(line.characters) for line in garbled]
    kept = sum(reading.length for reading in readings) - _length(garbled)
    page.scanned = sum(lost) > kept or (drawn > _SHORTEST_SENTENCE and drawn > _MOST_OVERPRINTS * kept > 0)
    page.garbled = sum(length for length in lost if length >= _SHORTEST_SENTENCE) >= _SHORTEST_PASSAGE
    if page.scanned or page.garbled:
        for reading in readings:
            reading.lines[:] = [line for line in reading.lines if line not in reading.garbled]


def _fill(page: Page, reading: Reading, objects: Objects) -> None:
    page.height, page.is_mirrored = reading.view.height, reading.view.is_mirrored
    if reading.lines:
        rules.read(list(objects.of_kind(raw.FPDF_PAGEOBJ_PATH, reading.view.from_file)), page)
    lines = strikes.marked(reading.lines, page, reading.by_letter) if page.across else reading.lines
    page.lines += _rejoined(line for line in lines if _is_shown(line, reading.view))
    page.outside += _rejoined(line for line in lines if not _is_shown(line, reading.view))


def _place_covered_letters(reading: Reading, covers: list[Rect]) -> None:
    """In lines where a box ends within a word, or whose words were put in another order than they lie in."""
    words, doubtful = Words(reading.lines), set()
    for box in covers:
        for line in words.level_with(box):
            inset = 0.6 * line.style.size
            if (
                RIGHT_TO_LEFT.search(line.text)
                or reading.view.is_mirrored
                or any(
                    word.left + inset < edge < word.right - inset
                    for word in line.spans
                    for edge in (box.left, box.right)
                )
            ):
                doubtful.add(line)
    reading.lines[:] = [reading.by_letter(line) if line in doubtful else line for line in reading.lines]


def _is_shown(line: Line, view: View) -> bool:
    size = line.style.size
    return line.right > -size / 2 and line.left < view.width and 0 < line.baseline < view.height + size


def _are_labels(lines: list[Line]) -> bool:
    """Whether turned lines are neither running text nor the rows of a table."""
    rows: dict[int, list[str]] = {}
    for line in lines:
        rows.setdefault(round(line.baseline), []).extend(word.text for word in line.spans)
    with_values = sum(len(words) > 1 and words[-1][-1].isdigit() for words in rows.values())
    return sum(map(len, rows.values())) <= _WORDS_IN_LABEL * len(rows) and with_values < max(3, len(rows) / 2)


def _add_labels(page: Page, reading: Reading, view: View) -> None:
    """Each is one word to the page's tables, as wide as its letters are high."""
    matrix = reading.view.seen_from(view)
    for line in reading.lines:
        box = matrix.rect(line.left, line.baseline - 0.7 * line.style.size, line.right, line.baseline)
        spans = [PlacedWord(line.text, box.left, box.right)]
        label = replace(line, left=box.left, right=box.right, baseline=box.bottom, spans=spans, turned=True)
        (page.lines if _is_shown(line, reading.view) else page.outside).append(label)


def _rejoined(pieces: Iterable[Line]) -> list[Line]:
    """PDFium may break a line at a raised or lowered character."""
    lines: list[Line] = []
    for piece in pieces:
        if lines and _goes_on(lines[-1], piece):
            lines[-1] = _extended(lines[-1], piece)
        else:
            lines.append(piece)
    return lines


def _longer(line: Line, piece: Line) -> Line:
    return piece if len(piece.text) > len(line.text) else line


def _goes_on(line: Line, piece: Line) -> bool:
    size = _longer(line, piece).style.size
    is_next = abs(piece.baseline - line.baseline) < 0.65 * size and abs(piece.left - line.right) < size
    return is_next and len(line.text) < _LONGEST_LINE and not (line.turned or piece.turned)


def _extended(line: Line, piece: Line) -> Line:
    main, between = _longer(line, piece), _between(line, piece)
    spans = [
        word if each is main else word._replace(drop=word.drop + each.baseline - main.baseline)
        for each in (line, piece)
        for word in each.spans
    ]
    if between != " ":
        seam = len(line.spans)
        spans[seam - 1 : seam + 1] = [_joined(spans[seam - 1], between, spans[seam], main.middle)]
    return replace(
        main,
        text=line.text + between + piece.text,
        left=line.left,
        right=piece.right,
        spans=spans,
        start=line.start,
        end=piece.end,
    )


def _joined(end: PlacedWord, between: str, start: PlacedWord, height: float) -> PlacedWord:
    joined = end._replace(text=end.text + between + start.text, right=start.right)
    if not (end.letters or start.letters):
        return joined
    before, after = (
        word.letters or (((word.left + word.right) / 2, height),) * len(word.text) for word in (end, start)
    )
    return joined._replace(letters=before + after[:1] * len(between) + after)


def _between(line: Line, piece: Line) -> str:
    end, start = line.text[-1], piece.text[0]
    gap = abs(piece.spans[0].left - line.spans[-1].right)  # apart, or stacked as in a fraction
    if gap > 0.18 * _longer(line, piece).style.size or STRUCK in (end, start):
        return " "
    shift = shift_between(line.end, piece.start)
    if shift and (line.text.rstrip(".,%")[-1:].isdigit() or _SIGNED_DIGIT.match(piece.text)):
        return joint(end, piece.text, shift, line.end.size, piece.start.size)
    is_unspaced = EAST_ASIAN.search(end + start)
    return " " if end.isalnum() and start not in ".,;:/)" and not is_unspaced else ""


def _spans(ruler: Ruler, drawn: str, text: str, offset: int) -> list[PlacedWord]:
    spans = []
    words = text.split()
    if drawn == text:  # as in most lines
        for word in words:
            spans += ruler.measure(word, offset, offset + len(word) - 1)
            offset += len(word) + 1
        return spans
    places = list(_SPAN.finditer(drawn))
    if len(places) != len(words):  # some were unprintable, or ligatures of several words
        places = [place for place in places if clean(place[0])]
        words = words if len(places) == len(words) else [clean(place[0]) for place in places]
    for word, place in zip(words, places, strict=True):
        spans += ruler.measure(word, offset + place.start(), offset + place.end() - 1)
    return spans


class _TextLayer:
    """Text that PDFium is shown upright. Three characters stand for a line's style."""

    def __init__(self, source: Any, objects: Objects, turns: int, tagged_levels: dict[int, int]) -> None:
        self._characters = Characters(source.get_textpage(), objects.in_symbol_fonts())
        self._tagged_levels = tagged_levels
        box = source.get_bbox()
        self._level = View(box, turns, self._characters.is_leftward)
        self._downward = View(box, (turns + _DOWNWARD) % 4)

    @property
    def has_turned_text(self) -> bool:
        return self._characters.has_turned_text

    def read(self) -> list[Reading]:
        readings = {view: Reading(view, [], set(), self._by_letter) for view in (self._level, self._downward)}
        for match in _LINE.finditer(self._characters.text):
            line, view, is_garbled = self._line(match[0].rstrip(), match.start())
            if line.text and line.spans:
                readings[view].lines.append(line)
            if is_garbled:
                readings[view].garbled.add(line)
        return list(readings.values())

    def _by_letter(self, line: Line) -> Line:
        start, end = line.characters.start, line.characters.stop
        return self._line(self._characters.text[start:end], start, by_letter=True)[0]

    def _line(self, drawn: str, offset: int, *, by_letter: bool = False) -> tuple[Line, View, bool]:
        """With the view that it is read in, and whether it is no text."""
        characters, end = self._characters, offset + len(drawn) - 1
        first, last = _LETTER.search(drawn), _LAST_LETTER.match(drawn)
        middle = _LETTER.search(drawn, len(drawn) // 2) or first
        letters = (first.start(), middle.start(), last.start(1)) if first and middle and last else (0, 0, 0)
        places = [offset + at for at in letters]
        opening, inner, closing = map(characters.style, places)
        style = opening if opening == closing else inner

        (x0, y0), (x1, y1) = characters.origin(offset), characters.origin(end)
        is_downward = y0 - y1 > max(3 * abs(x1 - x0), 0.8 * style.size) and EAST_ASIAN.search(drawn)
        view = self._downward if is_downward else self._level
        if is_downward:
            (x0, y0), (x1, y1) = (-y0, x0), (-y1, x1)
        (x0, y0), (x1, y1) = map(view.from_upright.place, ((x0, y0), (x1, y1)))
        text, baseline = clean(drawn), y0 if opening.size >= closing.size else y1
        is_aslant = abs(y1 - y0) > style.size and characters.is_aslant(offset)
        if is_downward or is_aslant:
            spans = [PlacedWord(text, min(x0, x1), max(x0, x1) + style.size)]
        else:
            ruler = Ruler(characters, view, inner.size, baseline, by_letter=by_letter)
            spans = _spans(ruler, drawn, text, offset)
        if spans and characters.moved:
            x0, x1 = min(word.left for word in spans), max(word.right for word in spans) - style.size / 2
        line = Line(
            text,
            left=min(x0, x1),
            right=max(x0, x1) + style.size / 2,
            baseline=baseline,
            style=style,
            characters=range(offset, end + 1),
            uniform=opening.bold == inner.bold == closing.bold,
            is_code=opening.monospaced and inner.monospaced and closing.monospaced,
            turned=is_aslant,
            tagged_level=self._tagged_level(places[1]),
            spans=spans,
            start=Level(-y0, opening.size),
            end=Level(-y1, closing.size),
        )
        return line, view, characters.is_garbled(drawn, {offset, *places, end})

    def _tagged_level(self, place: int) -> int:
        return (
            self._tagged_levels.get(self._characters.marked_content(place), 0) if self._tagged_levels else 0
        )
