"""From an httpx response to a `ByteStream`."""

from __future__ import annotations

import codecs
import dataclasses
import re
from collections.abc import Callable, Mapping
from fnmatch import fnmatch
from typing import TypeAlias

import httpx
from haystack.dataclasses import ByteStream

from loadstone._html import find_signals, parse_html

Handler: TypeAlias = Callable[[httpx.Response], ByteStream]

_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_OWN_CHARSET = re.compile(rb"<meta[^>]{0,200}charset", re.I)
_LARGEST_SHELL = 1_000_000


def _as_bytes(response: httpx.Response) -> ByteStream:
    return ByteStream(response.content)


def _as_utf8(response: httpx.Response) -> ByteStream:
    return ByteStream.from_string(response.text)


def _as_html(response: httpx.Response) -> ByteStream:
    """A stream has no place for a charset, so a page that has one only in its header becomes UTF-8."""
    page = response.content
    says_its_own = page.startswith(_BOMS) or _OWN_CHARSET.search(page, 0, 1024)
    is_foreign = response.charset_encoding and codecs.lookup(response.encoding or "utf-8").name != "utf-8"
    return _as_utf8(response) if is_foreign and not says_its_own else _as_bytes(response)


def default_handlers() -> dict[str, Handler]:
    return {
        "text/*": _as_utf8,
        "text/html": _as_html,
        "application/json": _as_utf8,
        **dict.fromkeys(("application/*", "image/*", "audio/*", "video/*"), _as_bytes),
    }


def stream_of(response: httpx.Response, url: str, handlers: Mapping[str, Handler]) -> ByteStream:
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    stream = _handler_for(media_type, handlers)(response)
    meta = {**stream.meta, "content_type": media_type, "url": url}
    return dataclasses.replace(stream, meta=meta, mime_type=media_type)


def _handler_for(media_type: str, handlers: Mapping[str, Handler]) -> Handler:
    patterns = (handler for pattern, handler in handlers.items() if fnmatch(media_type, pattern))
    # With no type at all, nothing says that the body is text.
    fallback = handlers.get("text/plain", _as_utf8) if media_type else _as_bytes
    return handlers.get(media_type) or next(patterns, fallback)


def doubts_about(stream: ByteStream) -> list[str]:
    is_small_page = stream.mime_type == "text/html" and len(stream.data) < _LARGEST_SHELL
    if is_small_page and find_signals(parse_html(stream.data)).shell:
        return ["A script builds this page's text, so the stream lacks it. LoadstoneSource runs scripts."]
    return []
