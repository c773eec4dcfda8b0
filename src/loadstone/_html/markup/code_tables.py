"""Take apart a table that only lays out code: its lines, their numbers, or the sides of a diff."""

from typing import TypeAlias

from turbohtml import Element

from loadstone._html.markup.code_lines import is_named_code, language_of, sign_of
from loadstone._html.markup.line_numbers import GUTTER, count_lines, count_up, is_gutter, is_line
from loadstone._html.markup.tables import cells_of, dissolve, rows_of
from loadstone._html.nodes import class_words
from loadstone._html.visible import has_text

_Rows: TypeAlias = list[list[Element]]

# The numbers of two sides, a sign and the code.
_MAX_COLUMNS = 4


def read_code_table(table: Element) -> None:
    """Leave a `<pre>` in its place, with any title above."""
    is_named = is_named_code(table) or "diff" in class_words(table)
    if not (is_named or table.select_one(f"pre, td:is({GUTTER}, [class*=diff])")):
        return
    rows = [cells for row in rows_of(table) if (cells := cells_of(row))]
    if not rows or table.select_one("table") or table.closest("pre"):
        return
    title = rows[0] if _is_title(rows[0]) else []
    body = rows[bool(title) :]
    if not body:
        return
    if _is_diff(table, body) or (len(title) < 2 and _is_listing(body, is_named=is_named)):
        for part in (*table.select("caption"), *title):
            part.tag = "div"
            table.insert_before(part)
        _as_listing(table, body)


def _as_listing(table: Element, body: _Rows) -> None:
    numbers, code = body[0][0], body[0][-1]
    if len(body) == 1 and len(body[0]) == 2 and is_gutter(numbers) and code.select_one("pre, div"):
        numbers.extract()
        code.attrs["data-language"] = language_of(table)
        dissolve(table, "div")
    else:
        table.wrap(Element("pre"))


def _is_title(cells: list[Element]) -> bool:
    if len(cells) == 1:
        return not is_line(cells[0])
    return all(cell.tag == "th" or "title" in (cell.attr("class") or "") for cell in cells)


def _is_diff(table: Element, rows: _Rows) -> bool:
    """A table of figures may name one column so, but not itself or all its cells."""
    cells = [cell for row in rows for cell in row]
    named = [table] if "diff" in class_words(table) else filter(has_text, cells)
    return all("diff" in class_words(part) for part in named) and any(map(sign_of, [*cells, *rows_of(table)]))


def _is_listing(rows: _Rows, *, is_named: bool) -> bool:
    """Whether the last column is code, and the first counts its lines."""
    if any(len(cells) > _MAX_COLUMNS or cells[0].tag == "th" for cells in rows):
        return False
    if all(len(cells) == 1 for cells in rows):
        return is_named and all(is_line(cell) for (cell,) in rows)
    rows = [cells for cells in rows if len(cells) > 1]
    if 2 * sum(is_gutter(cells[0]) for cells in rows) > len(rows):
        return all(_is_code(cells[-1]) for cells in rows)
    if not all(
        len(cells) == 2 and (_is_code(cells[1]) if is_named else _is_all(cells[1], "pre")) for cells in rows
    ):
        return False
    count, lines = count_up(cells[0] for cells in rows), sum(count_lines(cells[1]) for cells in rows)
    # A column of numbers may also count the empty line that the code ends with.
    if not count or abs(count - lines) > (len(rows) == 1):
        return False
    for cells in rows:
        cells[0].add_class("lineno")
    return True


def _is_code(cell: Element) -> bool:
    is_named = is_named_code(cell) or not class_words(cell).isdisjoint({"line", "diff", "src", "source"})
    return is_named or not has_text(cell) or _is_all(cell, "pre, code, [class*=code], [class*=line]")


def _is_all(cell: Element, selector: str) -> bool:
    inner = cell.select_one(selector)
    return inner is not None and inner.text.strip() == cell.text.strip()
