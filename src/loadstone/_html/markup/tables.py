"""Make every table a plain grid, or else plain blocks."""

from collections import Counter
from collections.abc import Iterator
from copy import copy
from itertools import groupby, takewhile
from typing import TypeAlias

from turbohtml import Element, Node, Text

from loadstone._html.hidden import HIDDEN
from loadstone._html.nodes import children, holders, is_written, short_text
from loadstone._html.visible import ANY_HEADING, has_text
from loadstone._regex import lazy_regex

Rows: TypeAlias = list[list[Element]]
# The cell at each position of each row, if there is one.
_Grid: TypeAlias = list[list[Element | None]]

# A grid may have this many times the cells that were written. Past that, its rows become lines of text.
_MAX_GROWTH = 16
# A merged cell with more markup than this is not repeated.
_MAX_REPEATED = 400
_IRREGULAR = (
    f"td[colspan], td[rowspan], th[colspan], th[rowspan], * + thead, tfoot, caption, table, {ANY_HEADING}"
)
_ARIA_CELLS = "[role=cell], [role=gridcell], [role=columnheader], [role=rowheader]"
# A longer header is not repeated as the label of its cells.
_MAX_LABEL = 80
_SPAN = lazy_regex(r"\s*\+?(\d{1,6})")


def build_aria_tables(root: Element) -> None:
    """Make a table of each box that only has the role of one."""
    for box in reversed(
        root.select("[role]:is([role=table], [role=grid], [role=treegrid]):not(table, svg, svg *)")
    ):
        if rows := box.select("[role=row]:not(tr, svg *)"):
            parts, is_row = list(_parts(box, rows)), set(rows).__contains__
            places = [at for at, part in enumerate(parts) if is_row(part)]
            if places:
                _build_table(parts[places[0] : places[-1] + 1])


def _parts(box: Element, wanted: list[Element]) -> Iterator[Node]:
    """The wanted elements out of their wrappers, in order with all else that has text."""
    sought = set(wanted)
    wrappers = holders(wanted, box) - sought
    stack = list(box)[::-1]
    while stack:
        node = stack.pop()
        if node in wrappers and not node.matches(f"table, {HIDDEN}"):
            stack += list(node)[::-1]
        elif node in sought or is_written(node):
            yield node


def _build_table(rows: list[Node]) -> None:
    rows[0].insert_before(table := Element("table"))
    for row in rows:
        table.append(row)
        if isinstance(row, Element) and row.attrs.pop("role", None) == "row":
            cells = list(_parts(row, row.select(_ARIA_CELLS) or children(row)))
            row.tag = "tr"
            row.clear()
            row.extend(cells)
            _wrap_cells(cells)
        else:
            row.wrap(Element("td")).wrap(Element("tr"))


def _wrap_cells(cells: list[Node]) -> None:
    column = 1
    for content in cells:
        cell = content.wrap(Element("td"))
        if isinstance(content, Element):
            cell.tag = "th" if "header" in (content.attrs.pop("role", None) or "") else "td"
            for name in ("colspan", "rowspan"):
                cell.attrs[name] = str(_span(content, f"aria-{name}"))
            # A row may leave out its empty cells, if the others say where they stand.
            if (gap := _span(content, "aria-colindex") - column) > 0 and column > 1:
                cell.insert_before(Element("td", {"colspan": str(gap)}))
            column += max(gap, 0)
        column += _span(cell, "colspan")


def simplify_tables(tables: list[Element]) -> None:
    """Turn layout tables into blocks, and spread merged cells so that values stay under their headers."""
    for table, layout in reversed([(table, is_layout(table)) for table in tables]):
        if layout:
            dissolve(table, "div")
        elif not _is_plain_grid(table):
            rows = cells_by_row(table)
            if grid := _spread(rows):
                _rebuild(table, grid, _header_height(rows))
            else:
                dissolve(table, "span")
        if table.tag == "table" and _has_listing(table):
            _set_listings_apart(table)


def _is_plain_grid(table: Element) -> bool:
    """Whether the renderer can write a table as it stands."""
    if table.select_one(_IRREGULAR):
        return False
    rows = table.select("tr")
    return len({len(row.select("td, th")) for row in rows}) == 1 and all(map(has_text, rows))


def is_layout(table: Element) -> bool:
    """Whether a table only positions its content, so that its rows mean nothing."""
    rows = rows_of(table)
    headed = any(cell.tag == "th" for row in rows[:2] for cell in cells_of(row))
    if all(len(cells_of(row)) < 2 for row in rows):
        return not headed or table.select_one("table, pre") is not None
    if headed:
        return _is_note(rows)
    if table.attr("role") in ("presentation", "none") or table.select_one("table, h1, h2, article, nav"):
        return True
    if _has_listing(table):
        return True
    return len(rows) == 1 and table.select_one("p, pre, div, ul, ol, br") is not None


def _is_note(rows: list[Element]) -> bool:
    """A sign beside a title and the blocks under it."""
    if [len(cells_of(row)) for row in rows[:3]] != [2, 1]:
        return False
    sign = cells_of(rows[0])[0]
    return _span(sign, "rowspan") == 2 and not has_text(sign) and bool(rows[1].select_one("p + *, pre, li"))


def _has_listing(element: Element) -> bool:
    return any("\n" in code.text.strip() or code.select_one("br") for code in element.iter_elements("pre"))


def _set_listings_apart(table: Element) -> None:
    """A row of Markdown is one line. So here the rows with code become blocks, under their headers."""
    first, *rest = rows = rows_of(table)
    headed = all(cell.tag == "th" or not has_text(cell) for cell in cells_of(first)) and not _has_listing(
        first
    )
    labels = [short_text(cell, _MAX_LABEL) if headed else "" for cell in cells_of(first)]
    repeats = headed and all(
        label or not has_text(cell) for label, cell in zip(labels, cells_of(first), strict=True)
    )
    table.clear()
    table.tag = "div"
    for has_code, run in groupby(rest if repeats and rest else rows, _has_listing):
        table.append(part := Element("div" if has_code else "table"))
        if repeats and not has_code:
            part.append(Element("tr", children=[Element("th", children=[Text(label)]) for label in labels]))
        for row in run:
            part.append(row)
            if has_code:
                _as_record(row, labels)


def _as_record(row: Element, labels: list[str]) -> None:
    row.tag = "div"
    for cell, label in zip(cells_of(row), labels, strict=False):
        cell.tag = "div"
        if label and has_text(cell):
            cell.insert(0, Text(" "))
            cell.insert(0, Element("b", children=[Text(f"{label.rstrip(':')}:")]))


def rows_of(table: Element) -> list[Element]:
    """In the order shown: the head first and the foot last."""
    parts = sorted(children(table), key=lambda part: (part.tag != "thead") + (part.tag == "tfoot"))
    return [
        row for part in parts for row in ([part] if part.tag == "tr" else children(part)) if row.tag == "tr"
    ]


def cells_of(row: Element) -> list[Element]:
    return [cell for cell in children(row) if cell.tag in ("td", "th")]


def cells_by_row(table: Element) -> Rows:
    """Rows with no cell are left out."""
    return [cells for row in rows_of(table) if (cells := cells_of(row))]


def dissolve(table: Element, cell_tag: str) -> None:
    for row in rows_of(table):
        for cell in cells_of(row):
            cell.tag = cell_tag
            cell.append(Text(" "))
        row.tag = "div"
    for element in (*children(table), table):
        element.tag = "div"


def _spread(rows: Rows) -> _Grid | None:
    """None if the grid would be far larger than its markup."""
    budget = _MAX_GROWTH * sum(map(len, rows)) + 200
    placed: list[dict[int, Element]] = [{} for _ in rows]
    starts: set[int] = set()
    spent = 0
    for top, cells in enumerate(rows):
        left = 0
        for cell in cells:
            while left in placed[top]:
                left += 1
            starts.add(left)
            # A last cell often claims "all the remaining columns" with a huge span.
            width = min(_span(cell, "colspan") or 1, _MAX_GROWTH * 4)
            height = min(_span(cell, "rowspan") or len(rows), len(rows) - top)
            spent += width * height
            if spent > 4 * budget:
                return None
            for row in placed[top : top + height]:
                for column in range(left, left + width):
                    row.setdefault(column, cell)
    if len(starts) * len(rows) > budget:
        return None
    columns = sorted(starts)
    return [[row.get(column) for column in columns] for row in placed]


def _span(cell: Element, name: str) -> int:
    written = cell.attr(name)
    return int(match[1]) if written and (match := _SPAN.match(written)) else 1


def _header_height(rows: Rows) -> int:
    """Markdown has one header row. More are merged into it if they divide the columns of the first."""
    headers = list(
        takewhile(lambda cells: all(c.tag == "th" or not has_text(c) for c in cells), rows[:-1][:4])
    )
    divided = takewhile(
        lambda cells: len(cells) > 1 and any(_span(c, "colspan") > 1 for c in cells), headers[:-1]
    )
    return 1 + len(list(divided))


def _rebuild(table: Element, grid: _Grid, header_height: int) -> None:
    """A merged cell repeats in each of its rows, so that a row reads alone, but not in each column."""
    for caption in (part for part in children(table) if part.tag == "caption"):
        caption.tag = "div"
        table.insert_before(caption)
    for heading in table.select(ANY_HEADING):
        heading.tag = "div"
    if header_height > 1:
        grid = [
            [_merged(column) for column in zip(*grid[:header_height], strict=True)],
            *grid[header_height:],
        ]
    heights = Counter(cell for cells in grid for cell in dict.fromkeys(cells) if cell is not None)
    for merged in heights:
        merged.attrs.pop("rowspan", None)
        merged.attrs.pop("colspan", None)
    repeated = _worth_repeating(heights)
    used: set[Element] = set()
    table.clear()
    for cells in grid:
        # A new element is a tree of its own, into which a cell would be copied with all that it holds.
        table.append(row := Element("tr"))
        for cell, before in zip(cells, [None, *cells], strict=False):
            if cell is not None and cell not in used:
                used.add(cell)
                row.append(cell)
            else:
                row.append(copy(cell) if cell in repeated and cell != before else Element("td"))
        if not has_text(row) and not row.select_one("img"):
            row.extract()


def _merged(headers: tuple[Element | None, ...]) -> Element:
    cells = (header for header in dict.fromkeys(headers) if header is not None)
    labels = (" ".join(cell.text.split())[:_MAX_REPEATED] for cell in cells)
    return Element("th", children=[Text(" ".join(labels))])


def _worth_repeating(heights: Counter[Element]) -> set[Element]:
    """The short cells that span rows, for as long as their copies stay in proportion to the table."""
    budget, chosen = _MAX_REPEATED * (len(heights) + 500), set()
    for cell, height in heights.items():
        if height > 1 and (size := len(cell.html)) <= min(_MAX_REPEATED, budget // (height - 1)):
            budget -= size * (height - 1)
            chosen.add(cell)
    return chosen
