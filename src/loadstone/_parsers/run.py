"""One file in, one reading out: the step that runs in a worker process, or in ours for light files."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Callable, Sequence
from typing import cast

from loadstone import _urls
from loadstone._content import Content, pack
from loadstone._crawl.sitemap_formats import is_sitemap, parse_llms_txt, parse_sitemap
from loadstone._errors import Failed, Problem
from loadstone._parsers import kind_of, parse_file
from loadstone._parsers.file import File
from loadstone._parsers.routing import is_read_as_text

_LIGHT_PAGE, _LIGHT_TEXT = 1_000_000, 100_000


def has_own_parser(file: File) -> bool:
    """Whether the caller's `parsers=` claims this file."""
    return file.name.lower().endswith(tuple(file.options.parsers or ()))


def is_web_page(file: File) -> bool:
    try:
        return file.url is not None and not has_own_parser(file) and kind_of(file) == "html"
    except Problem:
        return False


def is_light(file: File) -> bool:
    """Whether it is read in a moment whatever it holds, and so needs no process that can be killed."""
    if not isinstance(file.content, bytes) or len(file.content) > _LIGHT_PAGE:
        return False
    try:
        return is_web_page(file) or (len(file.content) <= _LIGHT_TEXT and is_read_as_text(file))
    except Problem:
        return False


def read(file: File, known_hash: str, emit: Callable[[bytes], None]) -> Content | None:
    """Read a file; None if its bytes have the known digest. A stream of parts goes to `emit`, packed."""
    content, digest = Content(), ""
    try:
        digest = _digest(file) if file.url or _is_worth_hashing(file) else ""
        if digest and digest == known_hash:
            return None
        content = _read_from_web(file, file.url) if file.url else Content(parse_file(file))
        if not isinstance(content.parts, Sequence):
            for batch in pack(content.parts):
                emit(batch)
            content.parts = ()
    except Problem as problem:
        content.parts, content.problem = (), problem
    except OSError as error:
        content.parts, content.problem = (
            (),
            Failed("unreadable", f"{error.strerror}. Check the file's permissions."),
        )
    content.content_hash, content.warnings = digest, file.warnings
    if not content.page:
        content.text_hash = digest
    return content


def _read_from_web(file: File, url: str) -> Content:
    if is_web_page(file):
        from loadstone._crawl.parsing import read_page

        return read_page(file, url)
    if is_sitemap(file.read()) and (sitemap := parse_sitemap(file.read(), url)):
        return Content(links=sitemap.urls, is_sitemap=True)
    listing = parse_llms_txt(file.read(), url) if _urls.file_name(url) == "llms.txt" else None
    return Content(parse_file(file), links=listing.urls if listing else [])


def _is_worth_hashing(file: File) -> bool:
    """A film is turned away by its first bytes, without being read to the end."""
    try:
        return has_own_parser(file) or bool(kind_of(file))
    except Problem:
        return False


def _digest(file: File) -> str:
    with file.open() as stream:
        return hashlib.file_digest(cast("io.BufferedReader", stream), "blake2b").hexdigest()[:32]
