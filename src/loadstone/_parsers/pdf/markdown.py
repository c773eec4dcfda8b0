"""Writes a laid-out page as Markdown."""

from __future__ import annotations

import re

from loadstone._parsers.pdf.model import Line, Page, Paragraph, Table
from loadstone._parsers.pdf.paragraphs import BULLET
from loadstone._text.markdown import escape, escape_tags, fenced, pipe_table
from loadstone._text.wrapping import Vocabulary


def render(page: Page, vocabulary: Vocabulary, *, fence_code: bool) -> str:
    pieces = []
    for block in page.blocks:
        if isinstance(block, Table):
            pieces.append(
                pipe_table([escape_tags(vocabulary.mend(cell)) for cell in row] for row in block.rows)
            )
        elif fence_code and not block.level and all(line.is_code for line in block.lines):
            pieces.append(_code(block.lines))
        else:
            pieces.append(_paragraph(block, vocabulary))
    pieces += (f"- {escape(entry)}" for entry in page.entries)
    return re.sub(r"(?m)^(- .*\n)\n(?=- )", r"\1", "\n\n".join(filter(None, pieces)))


def _paragraph(block: Paragraph, vocabulary: Vocabulary) -> str:
    text = vocabulary.unwrap([line.text for line in block.lines])
    text = re.sub(r"(?:\. ?){5,}", "... ", text).rstrip()
    if block.level:
        return f"{'#' * min(block.level, 6)} {escape(text)}"
    if bullet := BULLET.match(text):
        return text[bullet.end() :] and f"- {escape(text[bullet.end() :])}"
    return escape(text)


def _code(lines: list[Line]) -> str:
    margin = min(line.left for line in lines)
    # A monospaced letter is about 0.6 of its size wide.
    rows = (
        " " * min(round((line.left - margin) / (0.6 * line.style.size)), 80) + line.text for line in lines
    )
    return fenced("\n".join(rows))
