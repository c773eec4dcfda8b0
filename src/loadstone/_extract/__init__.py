"""A web page's main content as Markdown, and what the page says about itself."""

from loadstone._extract.content import extract, main_content
from loadstone._extract.metadata import page_metadata
from loadstone._extract.nesting import check_nesting
from loadstone._extract.parsing import parse_html

__all__ = ["check_nesting", "extract", "main_content", "page_metadata", "parse_html"]
