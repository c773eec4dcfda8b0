"""Finds pages whose content is destroyed or breaks off. PDFium gives what it can of them, and no sign."""

import re
import zlib
from collections.abc import Iterator

from loadstone._parsers.pdf.saved import SavedPdf, decoded

# Strings, comments and inline pictures may hold any bytes. Operators and their numbers are ASCII.
_FREE_FORM = re.compile(rb"\((?:\\.|[^\\)])*+\)|%[^\r\n]*+|/[^\s/(<\[]*+|\bID\s.*?EI\b", re.DOTALL)
_NOT_TEXT = re.compile(rb"[^\0\t\n\f\r -~]|\0{16}")
_BEGIN_TEXT = re.compile(rb"\bBT[\s/]")
_STREAM_START = re.compile(rb">>\s*stream(?:\r\n?|\n)")
# Pictures, fonts, colour profiles, functions and the file's own tables.
_NO_CONTENT = re.compile(
    rb"/(?:Subtype\s*/(?!Form)|Type\s*/(?!XObject)|Length1|N\s|FunctionType|ShadingType)"
)
_DRAWN_OBJECT = re.compile(rb"/([^\s/]++)\s++Do\b")
_LARGEST_PALETTE = 1030


def may_be_damaged(data: bytes) -> bool:
    """A quick look at the streams of a file that is not locked, which spares most files a `SavedPdf`."""
    end = 0
    while start := _STREAM_START.search(data, end):
        between = data[end : start.start()]
        head, end = between.rpartition(b"obj")[2], data.find(b"endstream", start.end())
        if end < 0 or bytes(16) in between or between.count(b"endstream") > 1:
            return True
        if not _NO_CONTENT.search(head) and not _looks_whole(head, data[start.end() : end]):
            return True
    return bytes(16) in data[end:].rstrip(b"\0") or data.count(b"endstream", end) > 1


def _looks_whole(head: bytes, data: bytes) -> bool:
    try:
        content = decoded(head, data)
    except (ValueError, zlib.error):
        return False
    if b"/Fl" in head:  # a checksum vouches for what was compressed
        return not _ends_within_text(content)
    is_palette = len(content) <= _LARGEST_PALETTE and b"BT" not in content
    return is_palette or _is_content(content)


def is_damaged(saved: SavedPdf, page: bytes) -> bool:
    """Whether some of a page's content, or of a form that it draws, is gone or is no content."""
    try:
        content = b"\n".join(map(saved.content, saved.referred(b"Contents", page)))
        forms = [saved.content(number) for number in _forms(saved, page, content)]
    except (ValueError, zlib.error):
        return True
    return not all(map(_is_content, [content, *forms]))


def _forms(saved: SavedPdf, page: bytes, content: bytes) -> Iterator[int]:
    resources = page + b"".join(map(saved.object, saved.referred(b"Resources", page)))
    resources += b"".join(map(saved.object, saved.referred(b"XObject", resources)))
    numbers = dict(re.findall(rb"/([^\s/]++) (\d+) 0 R", resources))
    for name in numbers.keys() & _DRAWN_OBJECT.findall(content):
        if b"/Subtype/Form" in saved.object(int(numbers[name])).partition(b">>stream")[0]:
            yield int(numbers[name])


def _is_content(content: bytes) -> bool:
    operators = _FREE_FORM.sub(b" ", content)
    return not (_NOT_TEXT.search(operators) or _ends_within_text(operators))


def _ends_within_text(content: bytes) -> bool:
    """Whether a text object begins after the last one has ended."""
    begins = content.find(b"BT", content.rfind(b"ET") + 1)
    return begins >= 0 and bool(_BEGIN_TEXT.search(content, begins))
