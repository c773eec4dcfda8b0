"""Undoes a body's Content-Encoding. aiohttp would take a gzip stream that breaks off for a whole one."""

import gzip
import io
import zlib

from loadstone._errors import Failed
from loadstone._net.messages import Transient

ACCEPTED = "gzip, deflate"
CODINGS = ("gzip", "x-gzip", "deflate")


def cut_short() -> Transient:
    return Transient("cut-short", "The body ended before it was whole. Try later.")


def decompress(body: bytes, coding: str, most: int) -> bytes:
    """At most the first `most` bytes. As in a browser, a coding that means nothing is ignored."""
    try:
        match coding.strip().lower() if body else "":
            case "gzip" | "x-gzip":
                return gzip.GzipFile(fileobj=io.BytesIO(body)).read(most)
            case "deflate":
                return _inflate(body, most)
            case "br" | "zstd" | "compress":
                raise Failed("corrupt", f"The body is packed as {coding}, unasked. Tell the site's owner.")
    except EOFError:
        raise cut_short() from None
    except (gzip.BadGzipFile, zlib.error):
        detail = "The body does not decompress as its Content-Encoding says. Tell the site's owner."
        raise Failed("corrupt", detail) from None
    return body


def _inflate(body: bytes, most: int) -> bytes:
    # Some servers leave out the zlib header that the standard asks for.
    stream = zlib.decompressobj(zlib.MAX_WBITS if body[0] & 0xF == zlib.DEFLATED else -zlib.MAX_WBITS)
    data = stream.decompress(body, most)
    if not stream.eof and len(data) < most:
        raise EOFError
    return data
