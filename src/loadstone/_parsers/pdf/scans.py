"""Makes a page of a picture by OCR, with lines, styles and rules as a text layer would give them."""

import math
import re
from collections.abc import Iterable, Iterator
from statistics import median
from typing import NamedTuple

from loadstone._parsers import tesseract
from loadstone._parsers.pdf import alignment, bidi, grids, tables
from loadstone._parsers.pdf.model import Line, Page, PlacedWord, Rect, Rule, Style, Table
from loadstone._parsers.pdf.raster import Raster
from loadstone._parsers.tesseract import OcrLine, OcrWord

# Out of 100. Clean print gets over 90, and print read upside down about 40.
_CLEAR, _SURE, _NOISE = 85, 65, 50
_REAL_WORD = re.compile(r"\w{3}|[\u3000-\ud7af]")
# A picture does not say how large it is, so its text is taken to be of this size in points.
_TEXT_SIZE = 10.0
_AREA_OF_WORD = 4 * _TEXT_SIZE**2
# In pixels: the size that Tesseract reads best, and that below which text is enlarged to it.
_BEST_SIZE, _SMALL = 36, 22
_SLIGHTEST_SKEW = 0.15  # degrees
# The width of strokes, against that of most of the text.
_BOLD, _NEARLY_BOLD = 1.25, 1.15
# Each costs a run of Tesseract.
_MOST_TABLES = 12
_UNSPACED = re.compile("(?<=[\u3000-\u9fff\uff00-\uffef]) (?=[\u3000-\u9fff\uff00-\uffef])")
_RULE_AS_TEXT = re.compile(r"[|_]+")


class Scan(NamedTuple):
    page: Page
    confidence: float

    @property
    def is_doubtful(self) -> bool:
        return self.confidence < _SURE

    def warning(self, place: str) -> str | None:
        if not self.page.lines:
            return f"OCR found no text on {place}."
        return f"OCR is unsure of {place}. Check the scan and --ocr-language." if self.is_doubtful else None


def read(raster: Raster, language: str, *, is_page: bool) -> Scan:
    """A page is sure to be text, whichever way up. Another picture may be a photograph."""
    raster, lines = _upright(raster, language, (0, 180, 90, 270) if is_page else (0,))
    reader = _Reader(raster, lines)
    for box in reader.tables()[:_MOST_TABLES]:
        reader.read_again(box, language)
    confidence = _confidence(reader.lines)
    if not is_page:
        reader.lines = [line for line in reader.lines if not _is_noise(line)]
        if not any(
            _REAL_WORD.search(word.text) and word.confidence > _CLEAR for word in _words(reader.lines)
        ):
            confidence = min(confidence, _NOISE)
    page = reader.page()
    if bidi.is_right_to_left("".join(line.text for line in page.lines)):
        _mirror(page)
    return Scan(page, confidence)


def _upright(raster: Raster, language: str, ways: Iterable[int]) -> tuple[Raster, list[OcrLine]]:
    """Tesseract can right only a page full of text, and leaves its places as they were."""
    tries = []
    for way in ways:
        turned = raster.transformed(way) if way else raster
        tries.append((turned, lines := _as_page(turned, language)))
        if not lines or _confidence(lines) >= _SURE:
            break
    raster, lines = max(tries, key=lambda each: _confidence(each[1]))
    for _ in range(2):  # the skew shows only once the page is the right way up
        degrees = _usual(lines, [line.degrees - math.degrees(math.atan(line.slope)) for line in lines], 0)
        size = _usual(lines, [line.rough_size for line in lines], _BEST_SIZE)
        scale = min(_BEST_SIZE / max(size, 1), 4) if size < _SMALL else 1
        if abs(degrees) > _SLIGHTEST_SKEW or scale > 1:
            raster = raster.transformed(degrees, scale)
            lines = _as_page(raster, language)
        if abs(degrees) < 45:
            break
    return raster.dark_on_light(), lines


def _as_page(raster: Raster, language: str) -> list[OcrLine]:
    return tesseract.lines(raster.dark_on_light().pgm, language, tesseract.PAGE)


def _words(lines: list[OcrLine]) -> Iterator[OcrWord]:
    return (word for line in lines for word in line.words)


def _usual(lines: list[OcrLine], values: list[float], default: float) -> float:
    """The median of lines' values, by their letters."""
    weighted = [value for line, value in zip(lines, values, strict=True) for _ in range(line.letters)]
    return median(weighted) if weighted else default


def _evidence(words: Iterable[OcrWord]) -> float:
    return sum(word.confidence * len(word.text) for word in words)


def _confidence(lines: list[OcrLine]) -> float:
    return _evidence(_words(lines)) / max(sum(line.letters for line in lines), 1)


def _is_noise(line: OcrLine) -> bool:
    """Tesseract finds a word or two in any drawing."""
    return _confidence([line]) < (_NOISE if len(line.words) > 2 else _CLEAR)


class _Reader:
    """A picture that is upright, with the lines that were found in it so far."""

    def __init__(self, raster: Raster, lines: list[OcrLine]) -> None:
        self._raster, self.lines = raster, lines
        self._em = _usual(lines, [line.size for line in lines], _BEST_SIZE)
        self._scale = _TEXT_SIZE / self._em
        self._across, self._down = raster.rules(self._em)
        self._clean = raster.without(self._across, self._down)
        self._stroke = _usual(lines, [median(self._strokes(line)) for line in lines], 1)

    def tables(self) -> list[Rect]:
        """Where there seem to be any, in pixels."""
        page = self.page()
        across = grids.merged(page.across)
        boxes = [grid.box for grid in grids.find(across, grids.merged(page.down))]
        for item in next(tables.find([page])):
            if isinstance(item, Table) and not any(_overlap(item.box, box) for box in boxes):
                boxes.append(_with_room(item.box, page))
        for frame in alignment.frames(across):
            box = Rect(frame[0].start, frame[0].at, frame[0].end, frame[-1].at)
            inside = [line for line in page.lines if box.top < line.baseline < box.bottom]
            is_sparse = sum(len(line.words) for line in inside) < 0.2 * box.width * box.height / _AREA_OF_WORD
            if is_sparse and box.height > 2 * _TEXT_SIZE and not any(_overlap(box, other) for other in boxes):
                boxes.append(box)
        return [self._raster.within(Rect(*(edge / self._scale for edge in box))) for box in boxes]

    def read_again(self, box: Rect, language: str) -> None:
        """In a page, Tesseract takes rules for letters and passes over cells with a lone digit."""
        found = tesseract.lines(self._clean.crop(box).pgm, language, tesseract.ROWS)
        before = {word for word in _words(self.lines) if word.lies_in(box)}
        if _confidence(found) >= _NOISE and _evidence(_words(found)) >= 0.9 * _evidence(before):
            first = next((at for at, line in enumerate(self.lines) if before.intersection(line.words)), 0)
            rest = [
                line._replace(words=[each for each in line.words if each not in before])
                for line in self.lines
            ]
            rest[first:first] = (line.moved(box.left, box.top) for line in found)
            self.lines = [line for line in rest if line.words]

    def page(self) -> Page:
        scale = self._scale
        page = Page(1, "1", height=scale * self._raster.height)
        page.across, page.down = (
            [Rule(scale * rule.at, scale * rule.start, scale * rule.end) for rule in rules]
            for rules in (self._across, self._down)
        )
        for line in self.lines:
            if words := [word for word in line.words if not _RULE_AS_TEXT.fullmatch(word.text)]:
                if len(words) > 1 and self._is_bullet(words[0]):
                    words[0] = words[0]._replace(text="•")
                page.lines.append(self._line(line._replace(words=words)))
        _even_out(page.lines)
        return page

    def _line(self, line: OcrLine) -> Line:
        scale = self._scale
        spans = [PlacedWord(word.text, scale * word.box.left, scale * word.box.right) for word in line.words]
        weights = [stroke / self._stroke for stroke in self._strokes(line)]
        return Line(
            _UNSPACED.sub("", " ".join(word.text for word in spans)),
            left=min(word.left for word in spans),
            right=max(word.right for word in spans),
            baseline=scale * line.baseline(line.words[len(line.words) // 2]),
            style=Style(scale * line.size, bold=median(weights) > _BOLD),
            uniform=(weights[0] > _NEARLY_BOLD) == (weights[-1] > _NEARLY_BOLD),
            turned=bool(line.degrees),
            spans=spans,
        )

    def _is_bullet(self, word: OcrWord) -> bool:
        """Tesseract reads one as e, ¢ or the like."""
        box = word.box
        is_round = 0.2 * self._em < box.height < 0.65 * self._em and 0.7 < box.width / box.height < 1.4
        return is_round and self._raster.fill(box) > 0.68

    def _strokes(self, line: OcrLine) -> list[float]:
        """In ems, for each of its longer words."""
        words = [word for word in line.words if len(word.text) > 2] or line.words
        size = line.size
        return [max(self._clean.stroke(word.box), 0.5) / _snapped(size, self._em) for word in words]


def _snapped(size: float, usual: float) -> float:
    return usual if 0.88 < size / usual < 1.14 else size


def _even_out(lines: list[Line]) -> None:
    """Measured sizes scatter, but layout goes by which lines are of one size."""
    known = [_TEXT_SIZE]
    for line in sorted(lines, key=lambda line: -len(line.text)):
        nearest = min(known, key=lambda size: abs(math.log(size / line.style.size)))
        if (size := round(_snapped(line.style.size, nearest), 1) or 0.1) != nearest:
            known.append(size)
        line.style = line.style._replace(size=size)


def _mirror(page: Page) -> None:
    """So that it is laid out from the right, as a text layer is."""
    page.across = [Rule(rule.at, -rule.end, -rule.start) for rule in page.across]
    page.down = [rule._replace(at=-rule.at) for rule in page.down]
    for line in page.lines:
        line.left, line.right = -line.right, -line.left
        line.spans = [PlacedWord(word.text, -word.right, -word.left) for word in line.spans]


def _overlap(a: Rect, b: Rect) -> bool:
    return a.left < b.right and b.left < a.right and a.top < b.bottom and b.top < a.bottom


def _with_room(box: Rect, page: Page) -> Rect:
    """As wide as the rules that cross it, where there may be a column that was passed over."""
    near = [
        rule
        for rule in page.across
        if box.top - _TEXT_SIZE < rule.at < box.bottom and rule.start < box.right and box.left < rule.end
    ]
    left = min([box.left, *(rule.start for rule in near)])
    right = max([box.right, *(rule.end for rule in near)])
    return Rect(left - _TEXT_SIZE / 2, box.top - 1, right + _TEXT_SIZE / 2, box.bottom + 0.35 * _TEXT_SIZE)
