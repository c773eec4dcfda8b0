"""A page's lines of text, with their places and styles, each read in its own direction."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import pypdfium2.raw as raw  # type: ignore[import-untyped]

from loadstone._parsers.pdf import rules
from loadstone._parsers.pdf.characters import EAST_ASIAN, HYPHEN, Characters, clean, joint, shift_between
from loadstone._parsers.pdf.model import Line, Page, PlacedWord
from loadstone._parsers.pdf.objects import Objects, View
from loadstone._parsers.pdf.ruler import Ruler

_LINE = re.compile(rf"[^\s{HYPHEN}][^\r\n{HYPHEN}]*{HYPHEN}?")
_SPAN = re.compile(r"\S+")
_LETTER = re.compile(r"[^\W_]")
_LAST_LETTER = re.compile(r".*([^\W_])")
# The quarter turns of text that runs down the page, as Chinese and Japanese may.
_DOWNWARD = 3
# Turned lines with fewer words are labels, such as the heads of narrow columns.
_WORDS_IN_LABEL = 3
# Formulas leave some shorter lines that can't be read on many sound pages.
_SHORTEST_SENTENCE, _SHORTEST_PASSAGE = 25, 150
# A bold letter may be drawn up to so many times.
_MOST_OVERPRINTS = 5


class _Reading(NamedTuple):
    """The text that runs in one direction."""

    view: View
    lines: list[Line]
    # The lines that are no text, even those of which nothing is left.
    garbled: set[Line]

    @property
    def length(self) -> int:
        return _length(self.lines)


def read(source: Any, objects: Objects, page: Page, tagged_levels: dict[int, int]) -> View:
    """Fill in the page's text and rules, and give the view that they are measured in.

    `tagged_levels` maps marked content to heading levels.
    """
    objects.widen_blank_text()
    rotation = source.get_rotation()
    main, *others = sorted(_readings(source, objects, tagged_levels), key=lambda each: -each.length)
    _hold(source, rotation)

    _check(page, [main, *others], len(objects.texts))
    _fill(page, main, objects)
    for reading in others:
        if _are_labels(reading.lines):
            _add_labels(page, reading, main.view)
        elif reading.lines:
            page.sideways.append(sideways := Page(page.number, page.label))
            _fill(sideways, reading, objects)
            page.outside += sideways.outside
    return main.view


def _readings(source: Any, objects: Objects, tagged_levels: dict[int, int]) -> list[_Reading]:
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


def _check(page: Page, readings: list[_Reading], drawn: int) -> None:
    """Note a page of which much is drawn but not read. `drawn` counts its objects, each a letter at least."""
    garbled = [line for reading in readings for line in reading.garbled]
    lost = [len(line.characters) for line in garbled]
    kept = sum(reading.length for reading in readings) - _length(garbled)
    page.scanned = sum(lost) > kept or (drawn > _SHORTEST_SENTENCE and drawn > _MOST_OVERPRINTS * kept > 0)
    page.garbled = sum(length for length in lost if length >= _SHORTEST_SENTENCE) >= _SHORTEST_PASSAGE
    if page.scanned or page.garbled:
        for reading in readings:
            reading.lines[:] = [line for line in reading.lines if line not in reading.garbled]


def _fill(page: Page, reading: _Reading, objects: Objects) -> None:
    page.height = reading.view.height
    for line in reading.lines:
        _append(page.lines if _is_shown(line, reading.view) else page.outside, line)
    if len(page.lines) > 1:
        rules.read(list(objects.of_kind(raw.FPDF_PAGEOBJ_PATH, reading.view.from_file)), page)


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


def _add_labels(page: Page, reading: _Reading, view: View) -> None:
    """Each is one word to the page's tables, as wide as its letters are high."""
    matrix = reading.view.seen_from(view)
    for line in reading.lines:
        box = matrix.rect(line.left, line.baseline - 0.7 * line.style.size, line.right, line.baseline)
        spans = [PlacedWord(line.text, box.left, box.right)]
        label = replace(line, left=box.left, right=box.right, baseline=box.bottom, spans=spans, turned=True)
        (page.lines if _is_shown(line, reading.view) else page.outside).append(label)


def _append(lines: list[Line], line: Line) -> None:
    """Add a line, or extend the last one if PDFium only broke it at a raised or lowered character."""
    if lines and len(lines[-1].text) < 500:
        last = lines[-1]
        main = max(last, line, key=lambda each: len(each.text))
        size, gap = main.style.size, line.left - last.right
        if abs(line.baseline - last.baseline) < 0.65 * size and -size < gap < size:
            space = _between(last, line, size)
            spans = [
                word._replace(drop=word.drop + each.baseline - main.baseline)
                for each in (last, line)
                for word in each.spans
            ]
            if space != " ":
                count = len(last.spans)
                end, start = spans[count - 1 : count + 1]
                spans[count - 1 : count + 1] = [
                    end._replace(text=end.text + space + start.text, right=start.right)
                ]
            text = last.text + space + line.text
            lines[-1] = replace(main, text=text, left=last.left, right=line.right, spans=spans)
            return
    lines.append(line)


def _between(last: Line, line: Line, size: float) -> str:
    end, start = last.text[-1], line.text[0]
    if abs(line.spans[0].left - last.spans[-1].right) > 0.18 * size:  # apart, or stacked as in a fraction
        return " "
    sizes = last.style.size, line.style.size
    heights = -last.baseline - last.spans[-1].drop, -line.baseline - line.spans[0].drop
    shift = shift_between(*zip(heights, sizes, strict=True))
    if shift and last.text.rstrip(".,%")[-1:].isdigit() and (mark := joint(end, line.text, shift, *sizes)):
        return mark
    is_unspaced = EAST_ASIAN.search(end + start)
    return " " if end.isalnum() and start not in ".,;:/)" and not is_unspaced else ""


def _spans(ruler: Ruler, drawn: str, text: str, offset: int) -> Iterator[PlacedWord]:
    places, words = list(_SPAN.finditer(drawn)), text.split()
    if len(places) != len(words):  # some were unprintable, or ligatures of several words
        places = [place for place in places if clean(place[0])]
        words = words if len(places) == len(words) else [clean(place[0]) for place in places]
    for word, place in zip(words, places, strict=True):
        yield from ruler.measure(word, offset + place.start(), offset + place.end() - 1)


class _TextLayer:
    """Text that PDFium is shown upright. Three characters stand for a line's style."""

    def __init__(self, source: Any, objects: Objects, turns: int, tagged_levels: dict[int, int]) -> None:
        self._characters = Characters(source.get_textpage(), objects.in_symbol_fonts())
        self._tagged_levels = tagged_levels
        box = source.get_bbox()
        self._level = _Reading(View(box, turns, self._characters.is_leftward), [], set())
        self._downward = _Reading(View(box, (turns + _DOWNWARD) % 4), [], set())
        self.has_turned_text = False

    def read(self) -> list[_Reading]:
        for match in _LINE.finditer(self._characters.text):
            self._add(match[0].rstrip(), match.start())
        return [self._level, self._downward]

    def _add(self, drawn: str, offset: int) -> None:
        characters, end = self._characters, offset + len(drawn) - 1
        first, last = _LETTER.search(drawn), _LAST_LETTER.match(drawn)
        middle = _LETTER.search(drawn, len(drawn) // 2) or first
        letters = (first.start(), middle.start(), last.start(1)) if first and middle and last else (0, 0, 0)
        places, styles = [offset + at for at in letters], {}
        for place in set(places):
            styles[place] = characters.style(place)
            self.has_turned_text |= bool(characters.turns)
        opening, inner, closing = (styles[place] for place in places)
        style = opening if opening == closing else inner

        (x0, y0), (x1, y1) = characters.origin(offset), characters.origin(end)
        is_downward = y0 - y1 > max(3 * abs(x1 - x0), 0.8 * style.size) and EAST_ASIAN.search(drawn)
        reading = self._downward if is_downward else self._level
        if is_downward:
            (x0, y0), (x1, y1) = (-y0, x0), (-y1, x1)
        (x0, y0), (x1, y1) = map(reading.view.from_upright.place, ((x0, y0), (x1, y1)))
        text, baseline = clean(drawn), y0 if opening.size >= closing.size else y1
        if is_downward:
            spans = [PlacedWord(text, x0, x1 + style.size)]
        else:
            spans = list(_spans(Ruler(characters, reading.view, inner.size, baseline), drawn, text, offset))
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
            tagged_level=self._tagged_level(places[1]),
            spans=spans,
        )
        if text and spans:
            reading.lines.append(line)
        if characters.is_garbled(drawn, {offset, *places, end}):
            reading.garbled.add(line)

    def _tagged_level(self, place: int) -> int:
        return (
            self._tagged_levels.get(self._characters.marked_content(place), 0) if self._tagged_levels else 0
        )
