"""A web page's main content as Markdown, and what the page says about itself."""

from loadstone._html.content import extract, main_content
from loadstone._html.metadata import page_metadata
from loadstone._html.parsing import check_nesting, parse_html

__all__ = ["check_nesting", "extract", "main_content", "page_metadata", "parse_html"]
