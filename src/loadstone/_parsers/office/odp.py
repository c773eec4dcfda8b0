"""OpenDocument presentations, a part for each slide."""

import re
import zlib
from collections.abc import Iterator

from loadstone._model import Part
from loadstone._parsers.file import File
from loadstone._parsers.office.editing import with_parts
from loadstone._parsers.office.hidden import odf, shown_slides
from loadstone._parsers.office.package import properties, read_parts, report_unread
from loadstone._parsers.office.word import to_markdown

_CONTENT = re.compile(r"content\.xml")
_SLIDE = re.compile(rb"(?=<draw:page[\s/>])")
_DIVIDER = (
    b"<draw:page><draw:frame><draw:text-box><text:p>%s</text:p></draw:text-box></draw:frame></draw:page>"
)


def parse(file: File) -> Iterator[Part]:
    data = file.read()
    before, *slides = _texts(data)
    report_unread(file, data, has_text=any([before, *slides]))
    if not file.options.hidden_text:
        shown = odf.without_hidden(file, data)
        texts = slides if shown is data else _texts(shown)[1:]
        slides = shown_slides(file, slides, texts, odf.hidden_slides(file, data))
    metadata = properties(file, data)
    yield Part(before, metadata)
    for number, text in enumerate(slides, 1):
        yield Part(text, metadata | {"page": number, "total_pages": len(slides)})


def _texts(data: bytes) -> list[str]:
    """What comes before the first slide, and then each slide."""
    # anydoc runs the slides together, so each gets a slide before it that holds only a word to cut at.
    word = f"slidebreak{zlib.crc32(data)}"
    divided = {name: _SLIDE.sub(_DIVIDER % word.encode(), xml) for name, xml in read_parts(data, _CONTENT)}
    return list(map(str.strip, to_markdown(with_parts(data, divided), "odp").split(word)))
