"""Jupyter notebooks: their prose, their code and its text output, as one Markdown text."""

import json
import re
from collections.abc import Iterator
from typing import Any

from loadstone._model import Part
from loadstone._parsers.file import File
from loadstone._parsers.markdown import without_inline_data
from loadstone._parsers.plain import read_text, without_colours
from loadstone._text import fenced, title_of


def parse(file: File) -> Iterator[Part]:
    notebook = json.loads(read_text(file))
    about = notebook.get("metadata", {})
    language = about.get("language_info", {}).get("name") or about.get("kernelspec", {}).get("language", "")
    # Before version 4 of the format, cells lay in worksheets.
    cells = [cell for sheet in notebook.get("worksheets", [notebook]) for cell in sheet["cells"]]
    text = "\n\n".join(block for cell in cells for block in _blocks(cell, language) if block)
    yield Part(text, {"title": about.get("title") or title_of(text)})


def _blocks(cell: dict[str, Any], language: str) -> Iterator[str]:
    source = _text(cell.get("source") or cell.get("input"))
    if cell.get("cell_type") == "markdown":
        yield without_inline_data(source)
    elif cell.get("cell_type") == "heading":
        yield f"{'#' * min(cell.get('level', 1), 6)} {source}"
    elif source:
        yield fenced(source, language if cell.get("cell_type") == "code" else "")
    for output in cell.get("outputs", ()):
        if text := without_colours(_output(output)):
            yield fenced(text, "output")


def _output(output: dict[str, Any]) -> str:
    if "ename" in output:
        return f"{output['ename']}: {output.get('evalue', '')}"
    data = output.get("data", {})
    plain = _text(data.get("text/markdown") or data.get("text/plain") or output.get("text"))
    # "<Figure size 640x480 with 1 Axes>" only stands in for a picture or a widget.
    return "" if len(data) > 1 and re.fullmatch(r"<[^\n]*>", plain) else plain


def _text(lines: str | list[str] | None) -> str:
    return "".join(lines or ()).rstrip().lstrip("\n")
