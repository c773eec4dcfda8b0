"""Markdown, its sections and chunks, and dates."""

from loadstone._text.blocks import headings, split_blocks
from loadstone._text.context import embedded_text
from loadstone._text.dates import iso_date, iso_moment
from loadstone._text.joining import as_markdown, shared_metadata
from loadstone._text.markdown import fenced, without_link_targets
from loadstone._text.sections import shape
from loadstone._text.shaper import Shaper, count_kept
from loadstone._text.titles import title_of

__all__ = [
    "Shaper",
    "as_markdown",
    "count_kept",
    "embedded_text",
    "fenced",
    "headings",
    "iso_date",
    "iso_moment",
    "shape",
    "shared_metadata",
    "split_blocks",
    "title_of",
    "without_link_targets",
]
