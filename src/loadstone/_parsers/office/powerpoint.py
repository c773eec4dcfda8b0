"""PPTX and PPT files, a part for each slide. office-oxide reads them into a tree that is written out here."""

import re
from collections.abc import Iterator
from typing import Any, TypeAlias

import office_oxide

from loadstone._model import Part
from loadstone._parsers.detect import encrypted, kind_of
from loadstone._parsers.file import File
from loadstone._parsers.office.hidden import ppt, pptx, shown_slides
from loadstone._parsers.office.package import properties, report_unread
from loadstone._text.markdown import escape, escape_inline, heading, paragraph, pipe_table

_Node: TypeAlias = dict[str, Any]

_NOTICE = re.compile(r'\[unreadable slide "/?([^"]*)"')


def parse(file: File) -> Iterator[Part]:
    data, is_old = file.read(), kind_of(file) == "ppt"
    slides = _slides(data, is_old)
    texts, lost = _texts(slides)
    report_unread(file, data, has_text=any(texts), known=lost)
    if not file.options.hidden_text:
        shown = (ppt if is_old else pptx).without_hidden(file, data)
        hidden = [number for number, slide in enumerate(slides, 1) if slide.get("hidden")]
        texts = shown_slides(
            file, texts, texts if shown is data else _texts(_slides(shown, is_old))[0], hidden
        )
    metadata = properties(file, data) | {"total_pages": len(texts)}
    for number, text in enumerate(texts, 1):
        yield Part(text, metadata | {"page": number})


def _slides(data: bytes, is_old: bool) -> list[_Node]:
    try:
        deck = office_oxide.Document.from_bytes(data, "ppt" if is_old else "pptx").to_ir()
    except office_oxide.OfficeOxideError as error:
        if re.search("encrypt|password", str(error), re.IGNORECASE):
            raise encrypted() from error
        raise
    return list(deck["sections"])


def _texts(slides: list[_Node]) -> tuple[list[str], list[str]]:
    """Each slide's text, and the parts that could not be read, for which the library puts a notice."""
    texts = list(map(_slide, slides))
    notices = {text: match[1] for text in texts if (match := _NOTICE.match(text))}
    return ["" if text in notices else text for text in texts], list(notices.values())


def _slide(slide: _Node) -> str:
    text = _blocks(slide.get("elements"))
    notes = _blocks(slide.get("speaker_notes"))
    return f"{text}\n\n{_quoted(f'Notes: {notes}')}".lstrip() if notes else text


def _blocks(nodes: list[_Node] | None, separator: str = "\n\n") -> str:
    return separator.join(filter(None, map(_block, nodes or ())))


def _block(node: _Node) -> str:
    match node.get("type"):
        case "heading":
            pieces = _pieces(node)
            if any(address for _, address in pieces):
                return "## " + " ".join(paragraph(pieces).split())
            return heading(2, "".join(text for text, _ in pieces))
        case "paragraph":
            return paragraph(_pieces(node)).strip()
        case "list":
            return _list(node)
        case "table":
            return _table(node["rows"])
        case "image":
            return escape(" ".join((node.get("alt_text") or "").split()))
        case "endnote":  # a reviewer's comment
            author = escape_inline(" ".join((node.get("author") or "a reviewer").split()), "*~`[]")
            return _quoted(f"Comment by {author}: {_blocks(node['content'])}")
    content = node.get("content") or node.get("text")
    return escape(content) if isinstance(content, str) else _blocks(content)


def _pieces(node: _Node) -> list[tuple[str, str]]:
    """Each span's text, and the address that it links to."""
    return [
        ("\n" if span.get("type") == "line_break" else span.get("text", "").replace("\v", "\n"), address)
        for span in node.get("content") or ()
        for address in [span.get("hyperlink") or ""]
    ]


def _list(node: _Node) -> str:
    lines = []
    for number, item in enumerate(node["items"], node.get("start_number") or 1):
        marker = f"{number}. " if node.get("ordered") else "- "
        pieces = [_blocks(item.get("content"), "\n"), _list(item["nested"]) if item.get("nested") else ""]
        if text := "\n".join(filter(None, pieces)):
            lines.append(marker + text.replace("\n", "\n" + " " * len(marker)))
    return "\n".join(lines)


def _table(rows: list[_Node]) -> str:
    """A merged cell is repeated in every row and column that it spans."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    for index, row in enumerate(rows):
        column = 0
        for cell in row["cells"]:
            while column in grid[index]:
                column += 1
            text = " ".join(_blocks(cell.get("content")).split())
            for spanned in grid[index : index + max(cell.get("row_span", 1), 1)]:
                spanned |= dict.fromkeys(range(column, column + max(cell.get("col_span", 1), 1)), text)
    if not any(any(cells.values()) for cells in grid):
        return ""
    width = 1 + max(max(cells, default=0) for cells in grid)
    return pipe_table([cells.get(column, "") for column in range(width)] for cells in grid)


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))
