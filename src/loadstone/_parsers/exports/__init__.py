"""Files that Notion, Confluence and Google Takeout write in a common format, with their own clutter."""

import importlib
import re

from loadstone._parsers.file import File, Parser
from loadstone._regex import lazy_regex

# Notion ends each name with the id of its page or database.
NOTION_NAME = lazy_regex(r"(?P<title>.*) [0-9a-f]{32}(?:_all)?\.(?:md|csv|html)", re.DOTALL)
_HEAD_SIZE = 65_536
# By format: what the start of such a file shows, and the function that reads it.
_MARKS = {
    "html": (
        (rb'<article id="[0-9a-f-]{36}" class="page ', "notion.parse_page"),
        (rb'(?s)<link [^>]*styles/site\.css.{0,4000}?id="title-heading"', "confluence.parse"),
    ),
    "xml": ((rb"<hibernate-generic[\s>]", "confluence_xml.parse"),),
    "json": (
        (rb'\A\s*\{(?s:(?=.*"isTrashed")(?=.*TimestampUsec")(?=.*"(?:text|list)Content"))', "keep.parse"),
    ),
}
_NOTION = {"markdown": "notion.parse_markdown", "csv": "notion.parse_table"}


def parser_for(file: File, kind: str) -> Parser | None:
    """None too if the user has said what to take from such files."""
    options = file.options
    if (kind == "html" and (options.raw or options.select)) or (kind == "json" and options.jq):
        return None
    name = _NOTION.get(kind) if NOTION_NAME.fullmatch(file.name) else None
    if not name and kind in _MARKS:
        with file.open() as stream:
            head = stream.read(_HEAD_SIZE)
        name = next((name for mark, name in _MARKS[kind] if re.search(mark, head)), None)
    if not name:
        return None
    module, function = name.split(".")
    parser: Parser = getattr(importlib.import_module(f"{__name__}.{module}"), function)
    return parser
