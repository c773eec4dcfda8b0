"""The two layout engines. Each drafts pages in Markdown, from which we take reading order and tables."""

import re
from collections.abc import Callable
from importlib import import_module
from typing import TypeAlias

# From a PDF, its password and page numbers to drafts by number. A page that it cannot read is absent.
Engine: TypeAlias = Callable[[bytes, str | None, list[int]], dict[int, str]]

# It is not installed, its library does not load here, or it refuses the file.
_UNPDF_ERRORS = (ImportError, OSError, RuntimeError)
_PAGE_MARKER = re.compile(r"^<!-- page (\d+) -->$", re.MULTILINE)


def by_unpdf(data: bytes, password: str | None, numbers: list[int]) -> dict[int, str]:
    """The better at tables, but it has no build for some platforms."""
    try:
        markdown = import_module("unpdf").to_markdown(
            data,
            {"parallel": False, "pages": {"pages": numbers}, **({"password": password} if password else {})},
            {"page_markers": "comment", "cleanup_preset": "none"},
        )
    except _UNPDF_ERRORS:
        return {}
    _, *pieces = _PAGE_MARKER.split(markdown)
    return dict(zip(map(int, pieces[::2]), pieces[1::2], strict=True))


def by_liteparse(data: bytes, password: str | None, numbers: list[int]) -> dict[int, str]:
    import liteparse

    parser = liteparse.LiteParse(
        output_format="markdown",
        password=password,
        target_pages=",".join(map(str, numbers)),
        max_pages=max(numbers),
        continue_on_page_error=True,
        keep_headers_footers=True,
        extract_links=False,
        image_mode="off",
        ocr_enabled=False,
        num_workers=1,
        quiet=True,
    )
    try:
        return {page.page_num: page.markdown for page in parser.parse(data).pages}
    except liteparse.ParseError:
        return {}


BEST_FIRST: tuple[Engine, ...] = (by_unpdf, by_liteparse)
