"""Undoes a body's Content-Encoding. aiohttp would take a gzip stream that breaks off for a whole one."""

import re
import zlib

from loadstone._errors import Failed
from loadstone._net.messages import Transient

ACCEPTED = "gzip, deflate"
CODINGS = frozenset({"gzip", "x-gzip", "deflate", "identity"})
_MOST_LAYERS = 5
_GZIP = 16 + zlib.MAX_WBITS
# Perhaps after padding, and perhaps cut off within its own magic number.
_NEXT_MEMBER = re.compile(rb"\0*+(?=\x1f(?:\x8b|\Z))")
# zlib copies the input that it leaves over, so a body of many members is given to it in pieces.
_PIECE = 16_384


def cut_short() -> Transient:
    return Transient("cut-short", "The body ended before it was whole. Try later.")


def layers(content_encoding: str) -> list[str]:
    """The codings, in the order in which they were applied."""
    return content_encoding.lower().replace(",", " ").split()


def decompress(body: bytes, content_encoding: str, most: int) -> bytes:
    """At most `most` bytes. As in a browser, a coding that means nothing is ignored."""
    if len(codings := layers(content_encoding)) > _MOST_LAYERS:
        raise Failed("corrupt", f"The body is packed {len(codings)} times over. Tell the site's owner.")
    for coding in reversed(codings):
        match coding if 0 < len(body) < most else "":
            case "gzip" | "x-gzip":
                body = _inflate(body, _GZIP, most)
            case "deflate":
                # Some servers leave out the zlib header that the standard asks for.
                has_header = body[0] & 0xF == zlib.DEFLATED
                body = _inflate(body, zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS, most)
            case "br" | "zstd" | "compress":
                raise Failed("corrupt", f"The body is packed as {coding}, unasked. Tell the site's owner.")
    return body


def _inflate(body: bytes, form: int, most: int) -> bytes:
    """What follows a whole stream, such as a cache's comment, is ignored unless it is gzip's next member."""
    data, stream, at = bytearray(), zlib.decompressobj(form), 0
    while len(data) < most:
        if not (piece := body[at : at + _PIECE]):
            raise cut_short()
        try:
            data += stream.decompress(piece, most - len(data))
        except zlib.error:
            detail = "The body does not decompress as its Content-Encoding says. Tell the site's owner."
            raise Failed("corrupt", detail) from None
        at += len(piece) - len(stream.unused_data)
        if stream.eof:
            if not (form == _GZIP and (member := _NEXT_MEMBER.match(body, at))):
                break
            stream, at = zlib.decompressobj(form), member.end()
    return bytes(data)
