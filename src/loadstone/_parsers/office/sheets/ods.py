"""ODS workbooks, in which a row or a cell says how often it is repeated and not where it lies."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, pairwise, product
from xml.etree.ElementTree import Element

from loadstone._parsers.office.model import PLAIN, Look, Node, Omitted, Paragraph, Remark, Span, plain_text
from loadstone._parsers.office.odf.content import Reader
from loadstone._parsers.office.odf.document import Container, OpenDocument
from loadstone._parsers.office.parts import number, tree_of
from loadstone._parsers.office.sheets.ods_formats import LOCAL_CURRENCY, code_of
from loadstone._parsers.office.sheets.sheet import (
    MOST_COLUMNS,
    Area,
    CellBudget,
    CellStyle,
    Rich,
    Sheet,
    Stored,
    Value,
    area,
    area_of,
    style_of,
)
from loadstone._parsers.office.sheets.stream import Path, streamed

CONTENT = "content.xml"

_CONTAINER = re.compile(r"body|spreadsheet|table(?:-(?:row|column)-group|(?:-header)?-(?:rows|columns))?")
# The root, the body, the spreadsheet and then a sheet.
_SHEET_DEPTH = 3
_NUMBERS = ("float", "percentage", "currency")
_MOST_REPEATS = 2**24
_NO_NUMBER = re.compile(r"#[A-Z/0]+[!?]|#N/A|Err:\d+|TRUE|FALSE")
_IMPLIED = {"percentage": "General%", "time": "hh:mm:ss"}
_UNSHADED = ("transparent", "#ffffff")
_DURATION = re.compile(r"(-?)P(?:(\d{1,9})D)?T?(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,9}(?:\.\d++)?)S)?")
_RANGE = re.compile(r"\$?(?:'((?:[^']|'')++)'|([^.]++))\.([$\w]++)(?::.*\.([$\w]++))?")
# In a margin, what these hold is filled in when the sheet is printed.
_FIELDS = ("sheet-name", "title", "file-name", "date", "time")


def sheets(container: Container) -> Iterator[Sheet]:
    package = container.package
    xml = package.read(CONTENT)
    head, workbook = Element(""), None
    tables, stored = _database_ranges(xml), _stored_sheets(xml)
    for table, elements in groupby(streamed(package, CONTENT, xml, _CONTAINER), _table_of):
        if table is None:
            head.extend(element for _, element in elements)
        else:
            workbook = workbook or _Workbook(container, head)
            sheet = workbook.read(table, elements)
            sheet.filtered = tables.get(sheet.name, [])
            if not package.is_lost(CONTENT):
                start, end = stored.get(sheet.name, (0, 0))
                sheet.stored = _stored(xml, start, end)
            yield sheet


def _table_of(item: tuple[Path, Element]) -> Element | None:
    return item[0][_SHEET_DEPTH] if len(item[0]) > _SHEET_DEPTH else None


class _Workbook:
    def __init__(self, container: Container, head: Element) -> None:
        """`head` holds what comes before the first sheet."""
        self._budget = CellBudget()
        self._document = document = OpenDocument(container, flat=head)
        if "styles.xml" in container.package:
            document.shared = container.package.xml("styles.xml")
        self._reader, self._margin_reader = Reader(document), Reader(document, is_master=True)
        defined = (*document.shared.iterfind("styles/*"), *head.iterfind("automatic-styles/*"))
        self._formats = {style.get("name", ""): style for style in defined if style.tag.endswith("-style")}
        self._styles: dict[tuple[str, str, str], CellStyle] = {}
        # The style of each of the sheet's columns, for the cells that name none.
        self._defaults: dict[int, str] = {}

    def read(self, table: Element, elements: Iterable[tuple[Path, Element]]) -> Sheet:
        properties = self._document.styles.properties("table", table.get("style-name", ""))
        sheet = Sheet(table.get("name", ""), self._budget, properties.get("display") == "false")
        self._defaults, row, column = {}, 0, 0
        for path, element in elements:
            is_collapsed = element.get("visibility") == "collapse"
            if element.tag == "table-row":
                rows = range(row, row := row + _count(element, "number-rows-repeated"))
                self._read_row(element, rows, sheet)
                if is_collapsed and not any(group.tag == "table-row-group" for group in path):
                    sheet.hidden_rows.append(rows)
            elif element.tag == "table-column":
                columns = range(column, column := column + _count(element, "number-columns-repeated"))
                name = element.get("default-cell-style-name", "")
                self._defaults |= dict.fromkeys(range(columns.start, min(column, MOST_COLUMNS)), name)
                sheet.hidden_columns += [columns] * is_collapsed
            elif element.tag == "forms":
                self._document.controls |= {control.get("id", ""): control for control in element.iter()}
            elif element.tag == "shapes":
                sheet.objects += [*self._reader.content(element), *self._reader.remarks()]
        self._read_margins(properties.get("master-page-name", "Default"), sheet)
        return sheet

    def _read_row(self, cells: Element, rows: range, sheet: Sheet) -> None:
        column, row, is_single, usual = 0, rows.start, len(rows) == 1, cells.get("default-cell-style-name")
        for cell in cells:
            about = cell.attrib
            count = _count(cell, "number-columns-repeated") if "number-columns-repeated" in about else 1
            if (len(cell) or "value-type" in about) and column < MOST_COLUMNS:
                is_plain = (
                    len(cell) == 1
                    and not len(line := cell[0])
                    and line.tag == "p"
                    and "\n" not in (line.text or "")
                )
                value: Value = (line.text or "") if is_plain else self._content(cell, row, column, sheet)
                kind = about.get("value-type", "string")
                if kind != "string" or not value:
                    value = _typed(about, kind, value)
                name = about.get("style-name") or usual or self._defaults.get(column, "")
                key = name, kind, _currency_of(cell) if kind == "currency" else ""
                style = self._styles.get(key) or self._style(*key)
                if is_single and count == 1:
                    sheet.put(row, column, value, style)
                elif value != "":
                    columns = range(column, min(column + count, MOST_COLUMNS))
                    self._budget.spend(len(rows) * len(columns))
                    for place in product(rows, columns):
                        sheet.put(*place, value, style)
            elif "formula" in about:
                sheet.has_uncalculated = True
            if "number-rows-spanned" in about or "number-columns-spanned" in about:
                height, width = _count(cell, "number-rows-spanned"), _count(cell, "number-columns-spanned")
                sheet.merged.append(area(row, row + height - 1, column, column + width - 1))
            column += count

    def _content(self, cell: Element, row: int, column: int, sheet: Sheet) -> str | Rich:
        """Its text. Its notes, links and shapes go to the sheet."""
        runs: list[tuple[str, Look | None]] = []
        links: dict[str, None] = {}
        for child in cell:
            nodes = self._reader.content([child])
            if child.tag == "control" and all(isinstance(node, Span | Omitted) for node in nodes):
                spans: list[Node] = [node for node in nodes if isinstance(node, Span)]
                sheet.controls.append((row, column, plain_text(spans).strip()))
                nodes = [node for node in nodes if isinstance(node, Omitted)]
            elif child.tag in ("p", "h", "list"):
                inner = list(_run_in(nodes or [Paragraph()]))
                for text, look in (node for node in inner if isinstance(node, Span)):
                    runs.append((text, None if look._replace(link="") == PLAIN else look))
                    links[look.link] = None
                nodes = [node for node in inner if not isinstance(node, Span)]
                if nodes:
                    sheet.respelled[row, column] = plain_text(nodes)
            sheet.objects += nodes
        remarks = self._reader.remarks()
        sheet.comments += [(row, column, each) for each in remarks if isinstance(each, Remark)]
        sheet.objects += [each for each in remarks if not isinstance(each, Remark)]
        sheet.links += [(row, column, link) for link in links if link]
        return Rich(runs) if any(text.strip() for text, _ in runs) else ""

    def _style(self, name: str, kind: str, currency: str) -> CellStyle:
        """The cell's type or its currency decides if the style has no format."""
        implied = f'General" {currency}"' if currency else _IMPLIED.get(kind, "")
        styles = self._document.styles
        properties = styles.properties("table-cell", name)
        code = code_of(properties.get("data-style-name", ""), self._formats).replace(LOCAL_CURRENCY, currency)
        is_shaded = properties.get("background-color", "transparent").lower() not in _UNSHADED
        look = styles.look("table-cell", name, PLAIN)
        style = style_of(implied if code in ("", "General") else code, look, is_shaded, False)
        return self._styles.setdefault((name, kind, currency), style)

    def _read_margins(self, master: str, sheet: Sheet) -> None:
        for each in self._document.masters.get(master, ()):
            if each.tag.startswith(("header", "footer")) and each.get("display") != "false":
                for field in each.iter():
                    if field.tag in _FIELDS:
                        field.text = ""
                lines = self._margin_reader.content(each)
                sheet.margins.append((each.tag[:6], list(filter(_says_something, lines))))


def _currency_of(cell: Element) -> str:
    shown = (letter for line in cell.iterfind("p") for letter in "".join(line.itertext()))
    return cell.get("currency") or next((sign for sign in shown if unicodedata.category(sign) == "Sc"), "")


def _says_something(line: Node) -> bool:
    return not isinstance(line, Paragraph) or bool(re.search(r"\w", plain_text([line])))


def _typed(about: Mapping[str, str], kind: str, text: Value) -> Value:
    """A cell's value, or else its text. Some writers store an error or a truth as a number."""
    if "formula" in about and isinstance(text, str) and _NO_NUMBER.fullmatch(text):
        return text
    if kind in _NUMBERS:
        try:
            return float(about.get("value", ""))
        except ValueError:
            return text
    if kind == "date" and (day := about.get("date-value")):
        return day.removesuffix("T00:00:00")
    if kind == "time" and (span := _DURATION.fullmatch(about.get("time-value", ""))):
        days = sum(float(span[at] or 0) / size for at, size in enumerate((1, 24, 1440, 86_400), 2))
        return -days if span[1] else days
    if kind == "boolean":
        return "TRUE" if about.get("boolean-value", "").lower() == "true" else "FALSE"
    return text or about.get("string-value", "")


def _run_in(nodes: Iterable[Node]) -> Iterator[Node]:
    for node in nodes:
        yield from (*node.content, Span("\n")) if isinstance(node, Paragraph) else [node]


def _count(element: Element, key: str) -> int:
    return min(max(number(element.get(key, "1")), 1), _MOST_REPEATS)


def _database_ranges(xml: bytes) -> dict[str, list[Area]]:
    """By sheet, the tables that have a header. They are listed after all the sheets."""
    tables: dict[str, list[Area]] = {}
    start = xml.rfind(b"<table:database-ranges>")
    for each in tree_of(xml[start:])[0].iterfind("database-range") if start >= 0 else ():
        has_header = each.get("contains-header") != "false" and each.get("orientation") != "column"
        is_table = each.get("display-filter-buttons") == "true" or not each.get("name", "__").startswith("__")
        if has_header and is_table and (cells := _RANGE.fullmatch(each.get("target-range-address", ""))):
            name = cells[2] or cells[1].replace("''", "'")
            tables.setdefault(name, []).append(area_of(f"{cells[3]}:{cells[4] or cells[3]}"))
    return tables


# The second reading goes by patterns, and takes each cell's number or first paragraph.
_STORED_SHEET = re.compile(rb'<table:table table:name="([^"]*+)"')
_STORED = re.compile(
    r"<table:(?:table-(row)|(?:covered-)?table-cell)(?=[ />])"
    r'(?: (?:table:number-\w++-repeated="(\d{1,9})"|office:value="(-?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?)"'
    r'|office:value-type="(s)tring"|[^\s=<>]++="[^"]*+"))*'
    r"(?(4)><text:p>([^<]*+(?:</?text:(?:span|a)\b[^<>]*+>[^<]*+)*+))?"
)
_SLICE = 1 << 18


def _stored_sheets(xml: bytes) -> dict[str, tuple[int, int]]:
    """Where each lies. None is given if a table within a sheet, or a name used twice, leaves doubt."""
    starts = [
        (html.unescape(tag[1].decode(errors="replace")), tag.end()) for tag in _STORED_SHEET.finditer(xml)
    ]
    ends = [
        xml.find(b"</table:table>", start, following)
        for (_, start), (_, following) in pairwise([*starts, ("", len(xml))])
    ]
    places = {name: (start, end) for (name, start), end in zip(starts, ends, strict=True)}
    return places if len(places) == len(starts) and -1 not in ends else {}


def _stored(xml: bytes, at: int, end: int) -> Iterator[Stored]:
    row = column = following = 0
    while at < end:
        stop = xml.find(b"</table:table-row>", at + _SLICE, end) + 1 or end
        for is_row, repeats, value, _, text in _STORED.findall(xml[at:stop].decode(errors="replace")):
            count = int(repeats) if repeats else 1
            if is_row:
                row, following, column = following, following + count, -count
            elif value:
                yield row, column, float(value)
            elif text:
                yield row, column, _pieces(text) if "<" in text or "&" in text else (text,)
            column += count
        at = stop


def _pieces(markup: str) -> list[str]:
    return [html.unescape(piece) for piece in re.split("<[^>]*+>", markup)]
