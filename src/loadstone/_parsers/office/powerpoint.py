"""PPTX and PPT files, a part for each slide. office-oxide reads them into a tree that is written out here."""

import re
from collections.abc import Iterator
from typing import Any, TypeAlias

import office_oxide

from loadstone._model import Part
from loadstone._parsers.detect import encrypted, kind_of
from loadstone._parsers.file import File
from loadstone._parsers.office.package import properties, report_unread
from loadstone._text.markdown import escape, escape_tags, pipe_table

_Node: TypeAlias = dict[str, Any]

_NOTICE = re.compile(r'\[unreadable slide "/?([^"]*)"')


def parse(file: File) -> Iterator[Part]:
    data = file.read()
    try:
        deck = office_oxide.Document.from_bytes(data, "ppt" if kind_of(file) == "ppt" else "pptx").to_ir()
    except office_oxide.OfficeOxideError as error:
        if re.search("encrypt|password", str(error), re.IGNORECASE):
            raise encrypted() from error
        raise
    texts = list(map(_slide, deck["sections"]))
    # The library puts a notice in place of a slide that it cannot read.
    notices = {text: match[1] for text in texts if (match := _NOTICE.match(text))}
    texts = ["" if text in notices else text for text in texts]
    report_unread(file, data, has_text=any(texts), known=notices.values())
    metadata = properties(file, data) | {"total_pages": len(texts)}
    for number, text in enumerate(texts, 1):
        yield Part(text, metadata | {"page": number})


def _slide(slide: _Node) -> str:
    text = _blocks(slide.get("elements"))
    notes = _blocks(slide.get("speaker_notes"))
    return f"{text}\n\n{_quoted(f'Notes: {notes}')}".lstrip() if notes else text


def _blocks(nodes: list[_Node] | None, separator: str = "\n\n") -> str:
    return separator.join(filter(None, map(_block, nodes or ())))


def _block(node: _Node) -> str:
    match node.get("type"):
        case "heading":
            title = " ".join(_inline(node).split())
            return f"## {escape_tags(title)}" if title else ""
        case "paragraph":
            return escape(_inline(node))
        case "list":
            return _list(node)
        case "table":
            return _table(node["rows"])
        case "image":
            return escape(" ".join((node.get("alt_text") or "").split()))
        case "endnote":  # a reviewer's comment
            return _quoted(f"Comment by {node.get('author') or 'a reviewer'}: {_blocks(node['content'])}")
    content = node.get("content") or node.get("text")
    return escape(content) if isinstance(content, str) else _blocks(content)


def _inline(node: _Node) -> str:
    return "".join(map(_span, node.get("content") or ())).replace("\v", "\n").strip()


def _span(span: _Node) -> str:
    text: str = "\n" if span.get("type") == "line_break" else span.get("text", "")
    return f"[{text}]({span['hyperlink']})" if span.get("hyperlink") and text.strip() else text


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
