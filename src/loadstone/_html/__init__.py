"""A web page's main content as Markdown, and what the page says about itself."""

from loadstone._html.account import Account
from loadstone._html.choice.doubts import frame_of
from loadstone._html.choice.verdicts import PERIPHERAL
from loadstone._html.content import extract, main_content, whole_content
from loadstone._html.metadata import page_metadata
from loadstone._html.parsing import check_nesting, parse_html, source_of
from loadstone._html.signals.page import find_signals, is_shell

__all__ = [
    "PERIPHERAL",
    "Account",
    "check_nesting",
    "extract",
    "find_signals",
    "frame_of",
    "is_shell",
    "main_content",
    "page_metadata",
    "parse_html",
    "source_of",
    "whole_content",
]
