"""A picture in greys, and the little that OCR needs done to one."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from loadstone._parsers.pdf.model import Rect, Rule

MAX_PIXELS = 40_000_000
_LONGEST_SIDE = 32_000  # that Tesseract takes
_PGM = re.compile(rb"P5 (\d{1,5}) (\d{1,5}) 255\n")
# In ems: the shortest rule, which no letter's stroke reaches, and the thickest.
_SHORTEST_RULE, _THICKEST_RULE = 2.2, 0.25
# As shares of the paper's brightness: a faint rule on the paper, and a dark one on a shaded cell.
_FAINT, _INK = 0.9, 0.55
_SHADE, _SAME_GREY = 0.75, 25
# In pixels: a band's least width and height, and how far within it its sides are followed.
_NARROWEST_BAND, _LOWEST_BAND, _INSET = 100, 14, 6


def _run_of(length: int) -> re.Pattern[bytes]:
    """At least so many dark pixels. A pattern that begins with a literal is found fastest."""
    return re.compile(b"\1" * length + b"\1*")


def _against(ground: int, paper: int) -> bytes:
    """A table of greys in which the ground is paper, and whatever differs from it is ink."""
    reach = max(ground, 255 - ground)
    return bytes(max(round(paper * (1 - 1.2 * abs(value - ground) / reach)), 0) for value in range(256))


@dataclass(frozen=True)
class Raster:
    width: int
    height: int
    # Row by row, from 0 for black.
    pixels: bytes

    @classmethod
    def of(cls, bitmap: Any) -> "Raster":
        padded = cls(bitmap.stride, bitmap.height, bytes(bitmap.buffer))
        return padded.crop(Rect(0, 0, bitmap.width, bitmap.height))

    @classmethod
    def from_pgm(cls, data: bytes) -> "Raster | None":
        """Only as `pgm` writes one."""
        if (head := _PGM.match(data)) and 0 < int(head[1]) * int(head[2]) == len(data) - head.end():
            return cls(int(head[1]), int(head[2]), data[head.end() :])
        return None

    @property
    def pgm(self) -> bytes:
        return b"P5 %d %d 255\n" % (self.width, self.height) + self.pixels

    @cached_property
    def paper(self) -> int:
        """The commonest grey."""
        return Counter(self.pixels[:: len(self.pixels) // 5000 | 1]).most_common(1)[0][0]

    def within(self, box: Rect) -> Rect:
        """As much of a box as lies on the picture, in whole pixels."""
        left, right = (min(max(round(x), 0), self.width) for x in (box.left, box.right))
        top, bottom = (min(max(round(y), 0), self.height) for y in (box.top, box.bottom))
        return Rect(left, top, right, bottom)

    def crop(self, box: Rect) -> "Raster":
        left, top, right, bottom = map(int, self.within(box))
        rows = (self.pixels[y * self.width + left : y * self.width + right] for y in range(top, bottom))
        return Raster(right - left, bottom - top, b"".join(rows))

    def transformed(self, degrees: float, scale: float = 1) -> "Raster":
        """Turned clockwise, and enlarged."""
        scale = min(
            scale, math.sqrt(MAX_PIXELS / len(self.pixels)), _LONGEST_SIDE / (self.width + self.height)
        )
        matrix = pdfium.PdfMatrix().scale(self.width * scale, self.height * scale).rotate(degrees)
        left, bottom, right, top = matrix.on_rect(0, 0, 1, 1)
        with closing(pdfium.PdfDocument.new()) as document:
            bitmap = pdfium.PdfBitmap.new_native(self.width, self.height, raw.FPDFBitmap_Gray)
            memoryview(bitmap.buffer).cast("B")[:] = self.pixels
            image = pdfium.PdfImage.new(document)
            image.set_bitmap(bitmap)
            image.set_matrix(matrix.translate(-left, -bottom))
            page = document.new_page(max(round(right - left), 1), max(round(top - bottom), 1))
            page.insert_obj(image)
            return Raster.of(page.render(grayscale=True, fill_color=(*[self.paper] * 3, 255)))

    def dark_on_light(self) -> "Raster":
        """Tesseract passes over light text on a dark band, such as a table's header."""
        if self.paper < _INK * 255:
            return Raster(self.width, self.height, self.pixels.translate(_against(self.paper, 255)))
        pixels, width = bytearray(self.pixels), self.width
        for box, grey in self._bands():
            left, top, right, bottom = map(int, box)
            table = _against(grey, self.paper)
            for y in range(top, bottom):
                row = slice(y * width + left, y * width + right)
                pixels[row] = bytes(right - left) if y in (top, bottom - 1) else pixels[row].translate(table)
        return Raster(width, self.height, bytes(pixels))

    def fill(self, box: Rect) -> float:
        """The share of a box that is dark."""
        ink = self.crop(box)._darker_than(_INK * self.paper)
        return ink.count(1) / max(len(ink), 1)

    def stroke(self, box: Rect) -> float:
        """How wide the strokes within a box are, on average."""
        ink = self.crop(box)._darker_than(_INK * self.paper)
        return ink.count(1) / (ink.count(b"\0\1") + 1)

    def rules(self, em: float) -> tuple[list[Rule], list[Rule]]:
        """The level ones and the upright ones, each as a piece for every row of pixels that it takes."""
        columns = b"".join(self.pixels[x :: self.width] for x in range(self.width))
        turned = Raster(self.height, self.width, columns)
        return list(self._level_rules(em, self.paper)), list(turned._level_rules(em, self.paper))

    def without(self, across: list[Rule], down: list[Rule]) -> "Raster":
        """With rules painted over, and their blurred edges too."""
        pixels, width, paper = bytearray(self.pixels), self.width, bytes([self.paper])
        for rules, count, step, across_step in ((across, self.height, 1, width), (down, width, width, 1)):
            for rule in rules:
                start, end = int(rule.start), int(rule.end)
                for at in range(max(int(rule.at) - 1, 0), min(int(rule.at) + 2, count)):
                    edge = at * across_step
                    pixels[edge + start * step : edge + end * step : step] = paper * (end - start)
        return Raster(width, self.height, bytes(pixels))

    def _darker_than(self, grey: float) -> bytes:
        return self.pixels.translate(bytes(value < grey for value in range(256)))

    def _bands(self) -> Iterator[tuple[Rect, int]]:
        """Dark boxes of one grey with something written in them."""
        pixels, width = self.pixels, self.width
        dark = bytearray(self._darker_than(_SHADE * self.paper))
        edge = _run_of(_NARROWEST_BAND)
        for top in range(self.height):
            for found in list(edge.finditer(dark, top * width, (top + 1) * width)):
                start, end = found.span()
                grey, height = pixels[(start + end) // 2], 0
                sides = range(start + _INSET, len(pixels), width), range(end - _INSET, len(pixels), width)
                for left, right in zip(*sides, strict=False):
                    if abs(pixels[left] - grey) > _SAME_GREY or abs(pixels[right] - grey) > _SAME_GREY:
                        break
                    height += 1
                    dark[left - _INSET : right + _INSET] = bytes(end - start)
                box = Rect(start % width, top, start % width + end - start, top + height)
                if height >= _LOWEST_BAND and 0.6 < self.crop(box)._share_near(grey) < 0.997:
                    yield box, grey

    def _share_near(self, grey: int) -> float:
        near = self.pixels.translate(bytes(abs(value - grey) <= _SAME_GREY for value in range(256)))
        return near.count(1) / len(near)

    def _level_rules(self, em: float, paper: int) -> Iterator[Rule]:
        reach = max(round(_THICKEST_RULE * em), 2) * self.width
        run = _run_of(max(round(_SHORTEST_RULE * em), 8))
        for share in (_FAINT, _INK):
            dark = self._darker_than(share * paper)
            for y in range(self.height):
                for found in run.finditer(dark, row := y * self.width, row + self.width):
                    start, end = found.span()
                    beside = (
                        dark.count(1, max(start + step, 0), max(end + step, 0)) for step in (-reach, reach)
                    )
                    if max(beside) < 0.5 * (end - start):
                        yield Rule(y, start - row, end - row)
