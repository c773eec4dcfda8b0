"""OpenDocument presentations, a part for each slide."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator

from loadstone._model import Part
from loadstone._parsers.file import File
from loadstone._parsers.office.package import properties, report_unread
from loadstone._parsers.office.word import to_markdown

_SLIDE = re.compile(rb"(?=<draw:page[\s/>])")
_DIVIDER = (
    b"<draw:page><draw:frame><draw:text-box><text:p>%s</text:p></draw:text-box></draw:frame></draw:page>"
)


def parse(file: File) -> Iterator[Part]:
    data = file.read()
    # anydoc runs the slides together, so each gets a slide before it that holds only a word to cut at.
    word = f"slidebreak{zlib.crc32(data)}"
    before, *slides = map(str.strip, to_markdown(_with_dividers(data, word), "odp").split(word))
    report_unread(file, data, has_text=any([before, *slides]))
    metadata = properties(file, data)
    yield Part(before, metadata)
    for number, text in enumerate(slides, 1):
        yield Part(text, metadata | {"page": number, "total_pages": len(slides)})


def _with_dividers(data: bytes, word: str) -> bytes:
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as package, zipfile.ZipFile(copy, "w") as divided:
        for name in dict.fromkeys(package.namelist()):
            member = package.read(name)
            divided.writestr(
                name, _SLIDE.sub(_DIVIDER % word.encode(), member) if name == "content.xml" else member
            )
    return copy.getvalue()
