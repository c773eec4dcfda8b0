"""Take apart a table that only lays out code: its lines, their numbers, or the sides of a diff."""

from turbohtml import Element

from loadstone._html.markup.code_lines import SIGNS, is_named_code, language_of, looks_like_code, sign_of
from loadstone._html.markup.line_numbers import GUTTER, count_lines, counted, is_gutter, is_line
from loadstone._html.markup.tables import Rows, cells_by_row, dissolve, rows_of
from loadstone._html.nodes import class_words, short_text
from loadstone._html.visible import has_text
from loadstone._regex import lazy_regex

_LETTER = lazy_regex(r"[^\W\d]")
_SIGNS_OF_CODE = f"pre, td:first-child:is({GUTTER}, [class*=-num], .select-none, [class*=diff])"


def read_code_table(table: Element) -> None:
    """Leave a `<pre>` in its place, with any title above."""
    is_named = is_named_code(table) or "diff" in class_words(table)
    if (
        not (is_named or table.select_one(_SIGNS_OF_CODE))
        or table.select_one("table")
        or table.closest("pre")
    ):
        return
    rows = cells_by_row(table)
    title = rows.pop(0) if rows and _is_title(rows[0]) else []
    if rows and (_is_diff(table, rows) or (len(title) < 2 and _is_listing(rows, is_named=is_named))):
        for part in (*table.select("caption"), *title):
            part.tag = "div"
            table.insert_before(part)
        _as_listing(table, rows)


def _as_listing(table: Element, rows: Rows) -> None:
    firsts = [cells[0] for cells in rows if len(cells) > 1]
    for cell in firsts if counted(firsts) else ():
        cell.add_class("lineno")
    numbers, code = rows[0][0], rows[0][-1]
    if len(rows) == 1 and len(rows[0]) == 2 and is_gutter(numbers) and code.select_one("pre, div"):
        numbers.extract()
        code.attrs["data-language"] = language_of(table)
        dissolve(table, "div")
    else:
        table.wrap(Element("pre"))


def _is_title(cells: list[Element]) -> bool:
    if len(cells) == 1:
        return not is_line(cells[0])
    return all(cell.tag == "th" or "title" in (cell.attr("class") or "") for cell in cells)


def _is_diff(table: Element, rows: Rows) -> bool:
    """A table of figures may be named so too, but its rows begin with words."""
    cells = [cell for row in rows for cell in row]
    named = [table] if "diff" in class_words(table) else filter(has_text, cells)
    return (
        all("diff" in class_words(part) for part in named)
        and any(len(row) == 1 or sign_of(row[0]) or not _LETTER.search(row[0].text) for row in rows)
        and any(map(sign_of, [*cells, *rows_of(table)]))
    )


def _is_margin(cell: Element) -> bool:
    """Whether a cell has no more than a line's number or sign."""
    return not has_text(cell) or is_gutter(cell) or short_text(cell, 1) in SIGNS


def _is_listing(rows: Rows, *, is_named: bool) -> bool:
    """Whether the last column is code, and the first counts its lines."""
    if all(len(cells) == 1 for cells in rows):
        return is_named and all(is_line(cell) for (cell,) in rows)
    rows = [cells for cells in rows if len(cells) > 1]
    if not all(cells[0].tag == "td" and all(map(_is_margin, cells[1:-1])) for cells in rows):
        return False
    numbers, code = [cells[0] for cells in rows], [cells[-1] for cells in rows]
    if not all(_is_code(cell) or (is_named and is_line(cell)) for cell in code):
        return False
    return _are_line_numbers(numbers, code, is_named=is_named)


def _are_line_numbers(numbers: list[Element], code: list[Element], *, is_named: bool) -> bool:
    """Steps, years and error codes count too, so it takes a name or else the look of code."""
    named = [cell for cell in numbers if is_gutter(cell) and (cell.matches(GUTTER) or not has_text(cell))]
    if 2 * len(named) > len(numbers):
        return True
    count, are_marked = counted(numbers), all(map(is_gutter, numbers))
    is_column = len(numbers) == 1 and (len(count) > 1 or bool(numbers[0].select_one("pre")))
    if not (is_column or looks_like_code(code) or any(map(sign_of, code))):
        return are_marked and count[:1] == [1] and is_named_code(code[0])
    if are_marked:
        return bool(count) or any(map(sign_of, code))
    # A column of numbers may also count the empty line that the code ends with.
    is_match = bool(count) and abs(len(count) - sum(map(count_lines, code))) <= is_column
    return is_match and (is_named or all(cell.select_one("pre") for cell in code))


def _is_code(cell: Element) -> bool:
    if (
        is_named_code(cell)
        or not has_text(cell)
        or not class_words(cell).isdisjoint({"diff", "src", "source"})
    ):
        return True
    inner = cell.select_one("pre, code, [class*=code], [class*=line]")
    return inner is not None and inner.text.strip() == cell.text.strip()
