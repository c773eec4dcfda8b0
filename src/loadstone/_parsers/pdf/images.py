"""The pictures on a page: which may hold text, whether the page is one, and how they look to OCR."""

import ctypes
import math
import zlib
from collections.abc import Iterator
from typing import Any

import pypdfium2.raw as raw  # type: ignore[import-untyped]

from loadstone._parsers.pdf.links import Words
from loadstone._parsers.pdf.model import Page, PlacedPicture, Rect
from loadstone._parsers.pdf.objects import Objects, View, bounds
from loadstone._parsers.pdf.raster import MAX_PIXELS, Raster
from loadstone._parsers.pictures import may_hold_text

_OCR_DPI = 300
# More path segments than a border or a few rules take: a drawing, or letters turned into outlines.
_DRAWING_SEGMENTS = 200
# Fewer pixels make a patch of colour or a shadow, however far they are stretched.
_FEWEST_PIXELS = 2000
# In points. What is taller lies aslant, as a watermark does.
_TALLEST_LINE = 40
_WHITE = (255, 255, 255, 255)


def read(objects: Objects, page: Page, view: View) -> None:
    """Fill in the page's pictures, or that it is scanned."""
    images = [
        (drawn, _cropped(matrix.rect(*bounds(drawn)), view))
        for drawn, matrix in objects.of_kind(raw.FPDF_PAGEOBJ_IMAGE, view.from_file)
    ]
    covered = sum(box.width * box.height for _, box in images) / (view.width * view.height or 1)
    page.scanned = page.scanned or _is_scanned(objects, page, covered)
    if images and not page.scanned:
        layer = Words(page.lines if objects.has_unseen_text else ())
        for strips, box in _joined(images):
            is_large = may_hold_text((box.width, box.height)) and sum(map(_pixels, strips)) >= _FEWEST_PIXELS
            if is_large and not any(layer.under(box)):
                page.pictures.append(PlacedPicture(tuple(map(_checksum, strips)), box))


def _is_scanned(objects: Objects, page: Page, covered: float) -> bool:
    """Whether the page is a picture, with at most a stamp or a number in its margins for text."""
    if page.lines:
        return covered > 0.7 and all(line.turned or page.in_margin(line, 0.1) for line in page.lines)
    paths = (drawn for drawn, _ in objects.of_kind(raw.FPDF_PAGEOBJ_PATH))
    return covered > 0 or sum(map(raw.FPDFPath_CountSegments, paths)) > _DRAWING_SEGMENTS


def _cropped(box: Rect, view: View) -> Rect:
    left, right = (min(max(x, 0), view.width) for x in (box.left, box.right))
    top, bottom = (min(max(y, 0), view.height) for y in (box.top, box.bottom))
    return Rect(left, top, right, bottom)


def _joined(images: list[tuple[Any, Rect]]) -> Iterator[tuple[list[Any], Rect]]:
    """Printer drivers cut a picture into strips."""
    strips, whole = [images[0][0]], images[0][1]
    for drawn, box in images[1:]:
        touches = min(abs(box.top - whole.bottom), abs(box.bottom - whole.top)) < 1
        if touches and abs(box.left - whole.left) < 1 and abs(box.right - whole.right) < 1:
            strips.append(drawn)
            whole = whole._replace(top=min(whole.top, box.top), bottom=max(whole.bottom, box.bottom))
        else:
            yield strips, whole
            strips, whole = [drawn], box
    yield strips, whole


def _pixels(image: Any) -> int:
    raw.FPDFImageObj_GetImagePixelSize(image, width := ctypes.c_uint(), height := ctypes.c_uint())
    return width.value * height.value


def _checksum(image: Any) -> int:
    data = ctypes.create_string_buffer(raw.FPDFImageObj_GetImageDataRaw(image, None, 0))
    raw.FPDFImageObj_GetImageDataRaw(image, data, len(data))
    return zlib.crc32(data)


def whole_page(source: Any) -> Raster:
    return Raster.of(source.render(scale=_scale(*source.get_size()), grayscale=True))


def cut_out(source: Any, view: View, box: Rect) -> bytes:
    """A part of the page as an image file: upright, and blank wherever the page has text of its own."""
    unmirrored = View(source.get_bbox(), view.turns)
    box, scale = view.seen_from(unmirrored).rect(*box), _scale(box.width, box.height)
    textpage = source.get_textpage()
    texts = [unmirrored.from_file.rect(*textpage.get_rect(index)) for index in range(textpage.count_rects())]
    Objects(source).show_only([])
    bitmap = source.render(
        scale=scale,
        rotation=(90 * view.turns - source.get_rotation()) % 360,
        crop=(box.left, view.height - box.bottom, view.width - box.right, box.top),
        grayscale=True,
        draw_annots=False,
        may_draw_forms=False,
    )
    for text in texts:
        if text.height < _TALLEST_LINE:
            place = text.left - box.left - 1, text.top - box.top - 1, text.width + 2, text.height + 2
            bitmap.fill_rect(_WHITE, *(round(each * scale) for each in place))
    return Raster.of(bitmap).pgm


def _scale(width: float, height: float) -> float:
    return min(_OCR_DPI / 72, math.sqrt(MAX_PIXELS / (width * height)))
