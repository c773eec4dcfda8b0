"""XLSX and XLSM workbooks (ECMA-376 Part 1, 18)."""

import re
from collections.abc import Iterator, Sequence
from string import ascii_letters, digits
from xml.etree.ElementTree import Element

from loadstone._parsers.lost_text import Passage
from loadstone._parsers.office.model import PLAIN, Look, Omitted, Span
from loadstone._parsers.office.parts import NO_LINK, ON, chosen, number
from loadstone._parsers.office.sheets.sheet import (
    GENERAL,
    MOST_ROWS,
    CellBudget,
    CellStyle,
    Rich,
    Sheet,
    Stored,
    Value,
    area_of,
    look_of,
    style_of,
)
from loadstone._parsers.office.sheets.spreadsheetml import column_index, format_codes, unescaped
from loadstone._parsers.office.sheets.stream import streamed
from loadstone._parsers.office.sheets.workbook import Workbook
from loadstone._parsers.office.stored_text import unescaped_pieces

_CONTAINER = re.compile("sheetData")
_PROMPTS = ("promptTitle", "prompt", "errorTitle", "error")
_SHIFTS = {"superscript": 1, "subscript": -1}
_MARGIN_SWITCHES = {"even": "differentOddEven", "first": "differentFirst"}
# A formula's result other than 0, which libraries write for each formula that they leave to Excel.
_RESULT = re.compile(rb"</f><v>(?!0?<)")
_LINK_FORMULA = re.compile(r'HYPERLINK\("([^"]++)" *+[,)]', re.IGNORECASE)
_WHITE = ("FFFFFFFF", "00FFFFFF", "FFFFFF")


def sheets(package: Workbook, main: str) -> Iterator[Sheet]:
    root = package.xml(main)
    parts = [(each, package.target(main, each.get("r:id"))) for each in root.iterfind("sheets/sheet")]
    package.sheets = frozenset(part for _, part in parts)
    reader = _Reader(package, main, root)
    unread, budget = set(package.sheets) - {""}, CellBudget()
    for about, part in parts:
        if part in unread:
            unread.remove(part)
            sheet = Sheet(
                unescaped(about.get("name", "")), budget, about.get("state", "visible") != "visible"
            )
            reader.read(part, sheet)
            yield sheet
        elif not part and about.get("r:id"):
            package.lose(main)


class _Reader:
    def __init__(self, package: Workbook, main: str, root: Element) -> None:
        self._package = package
        name = package.part_of(main, "sharedStrings")
        xml = package.read(name)
        items = streamed(package, name, xml) if xml else ()
        self._strings = [_text(item) for _, item in items if item.tag != "extLst"]
        self._stored_strings = [
            _stored_text(item)
            for item in _STORED_ITEM.findall("" if package.is_lost(name) else xml.decode(errors="replace"))
        ]
        is_1904 = any(each.get("date1904") in ON for each in root.iter("workbookPr"))
        self._styles = _styles(package.xml(package.part_of(main, "styles")), is_1904=is_1904)
        self._awaits_calculation = any(each.get("fullCalcOnLoad") in ON for each in root.iter("calcPr"))

    def read(self, part: str, sheet: Sheet) -> None:
        package, row = self._package, -1
        xml = package.read(part)
        if self._awaits_calculation and not _RESULT.search(xml):
            xml = xml.replace(b"</f><v>0</v>", b"</f>")
        for _, element in streamed(package, part, xml, _CONTAINER):
            if element.tag == "row":
                row = number(element.get("r") or _row_of_cells(element), row + 2) - 1
                self._read_row(element, row, sheet, part)
            else:
                self._read_setting(element, sheet, part)
        # Past a break it is not known what is hidden.
        sheet.stored = () if package.is_lost(part) else _stored(xml, self._stored_strings)
        for table in map(package.xml, package.linked(part, "table")):
            if table.get("headerRowCount") != "0":
                sheet.tables.append(area_of(table.get("ref", "")))
            sheet.filters += [area_of(each.get("ref", "")).rows for each in table.iterfind("autoFilter")]
        for notes in map(package.xml, package.linked(part, "comments")):
            _read_notes(notes, sheet)
        package.read_overlays(part, sheet)

    def _read_row(self, cells: Element, row: int, sheet: Sheet, part: str) -> None:
        is_hidden = cells.get("hidden") in ON or _is_zero(cells.get("ht"))
        if is_hidden and not number(cells.get("outlineLevel", "0")):
            sheet.hidden_rows.append(range(row, row + 1))
        column, styles, put = -1, self._styles, sheet.put
        for cell in cells:
            place = cell.get("r")
            column = column_index(place.rstrip(digits)) if place else column + 1
            kind, text = cell.get("t", "n"), cell.findtext("v")
            value: Value
            try:
                if text and kind == "n":
                    value = float(text)
                elif text and kind == "s":
                    value = self._strings[int(text)]
                else:
                    value = _value(cell, kind, text) if len(cell) else ""
                    if (formula := cell.findtext("f")) is not None:
                        sheet.has_uncalculated |= kind == "n"
                        if link := _LINK_FORMULA.match(formula):
                            sheet.links.append((row, column, link[1]))
            except ValueError:  # text in a cell that claims a number
                value = text or ""
            except IndexError:
                self._package.lose(part)
                value = ""
            if value != "":
                put(row, column, value, styles.get(cell.get("s", "0"), GENERAL))

    def _read_setting(self, element: Element, sheet: Sheet, part: str) -> None:
        match element.tag:
            case "sheetPr" if element.get("filterMode") in ON:  # which is all that an advanced filter leaves
                sheet.filters = [range(MOST_ROWS)]
            case "autoFilter":
                sheet.filtered.append(area_of(element.get("ref", "")))
                sheet.filters = [area.rows for area in sheet.filtered]
            case "cols":
                hidden = (each for each in element if each.get("hidden") in ON or _is_zero(each.get("width")))
                sheet.hidden_columns += [
                    range(number(each.get("min")) - 1, number(each.get("max"))) for each in hidden
                ]
            case "dataValidations":
                texts = (each.get(key, "") for each in element for key in _PROMPTS)
                sheet.objects.append(Omitted("placeholders", [Span(unescaped("\n".join(texts)))]))
            case "mergeCells":
                sheet.merged += [area_of(each.get("ref", "")) for each in element]
            case "hyperlinks":
                for each in element:
                    link, (rows, columns) = (
                        self._package.links(part).get(each.get("id", ""), NO_LINK),
                        area_of(each.get("ref", "")),
                    )
                    if link.is_external:
                        target = "#".join(filter(None, (link.target, each.get("location"))))
                        sheet.links.append((rows.start, columns.start, target))
            case "headerFooter":
                for each in element:
                    switch = _MARGIN_SWITCHES.get(each.tag[:-6])
                    is_used = not switch or element.get(switch) in ON
                    sheet.add_margin(each.tag[-6:].lower(), unescaped(each.text or ""), is_used=is_used)


def _row_of_cells(row: Element) -> str:
    return next((cell.get("r", "").lstrip(ascii_letters) for cell in row), "")


def _is_zero(size: str | None) -> bool:
    return bool(size and not size.strip("0."))


def _value(cell: Element, kind: str, text: str | None) -> Value:
    if not text:
        return next(map(_text, cell.iterfind("is")), "")
    if kind == "b":
        return "TRUE" if text.strip() in ON else "FALSE"
    return (
        text.removesuffix("Z").removesuffix(".000").removesuffix("T00:00:00")
        if kind == "d"
        else unescaped(text)
    )


def _text(item: Element) -> str | Rich:
    if len(item) == 1 and item[0].tag == "t":
        return unescaped(item[0].text or "")
    runs: list[tuple[str, Look | None]] = []
    for run in item:
        if run.tag == "t":
            runs.append((unescaped(run.text or ""), None))
        elif run.tag == "r":
            runs.append((unescaped(run.findtext("t", "")), next(map(_look, run.iterfind("rPr")), None)))
    return Rich(runs, " ".join(guide.text or "" for guide in item.iterfind("rPh/t")))


def _look(font: Element) -> Look:
    values = {each.tag: each.get("val", "1") for each in font}
    return look_of(
        values.get("name") or values.get("rFont", ""),
        bold=values.get("b") in ON,
        struck=values.get("strike") in ON,
        shift=_SHIFTS.get(values.get("vertAlign", ""), 0),
    )


def _styles(root: Element, *, is_1904: bool) -> dict[str, CellStyle]:
    codes = format_codes(root)
    looks = dict(enumerate(map(_look, _listed(root, "fonts"))))
    shaded = {index for index, fill in enumerate(_listed(root, "fills")) if _is_shaded(fill)}
    return {
        str(index): style_of(
            codes.get(number(each.get("numFmtId")), ""),
            looks.get(number(each.get("fontId")), PLAIN),
            number(each.get("fillId")) in shaded,
            is_1904,
        )
        for index, each in enumerate(_listed(root, "cellXfs"))
    }


def _listed(root: Element, tag: str) -> Iterator[Element]:
    for item in root.iterfind(f"{tag}/*"):
        yield from chosen(item)[:1] if item.tag == "AlternateContent" else [item]


def _is_shaded(fill: Element) -> bool:
    colours = fill.iterfind("patternFill/fgColor")
    is_white = any(
        each.get("rgb") in _WHITE or each.get("indexed") == "9" or each.attrib == {"theme": "0"}
        for each in colours
    )
    return not is_white and any(
        each.tag == "gradientFill" or each.get("patternType", "none") != "none" for each in fill
    )


def _read_notes(notes: Element, sheet: Sheet) -> None:
    authors = dict(enumerate(author.text or "" for author in notes.iterfind("authors/author")))
    for note in notes.iterfind("commentList/comment"):
        rows, columns = area_of(note.get("ref", ""))
        for text in note.iterfind("text"):
            sheet.add_note(
                rows.start, columns.start, authors.get(number(note.get("authorId")), ""), _text(text)
            )


# The second reading goes by patterns, and knows nothing of rows, styles or runs.
_TAG = r"<(?:\w++:)?"
_STORED_ITEM = re.compile(rf"{_TAG}si\b[^<>]*+(?:(?<=/)>|>((?:[^<]++|<(?!/?(?:\w++:)?si\b))*+))")
_STORED_GUIDE = re.compile(rf"{_TAG}rPh\b(?:[^<]++|<(?!/?(?:\w++:)?rPh\b))*+")
_STORED_RUN = re.compile(rf"{_TAG}t(?:\s[^<>]*+)?(?<!/)>([^<]++)")
_STORED_CELL = re.compile(
    rf"""{_TAG}c r="([A-Z]{{1,3}})(\d{{1,7}})"(?: s="\d++")?(?: t="(\w++)")?(?: s="\d++")?>"""
    rf"""(?:{_TAG}f\b[^<]*+(?:</[^<>]++>)?)?{_TAG}(?:v>([^<]++)|is>((?:[^<]++|<(?!/?(?:\w++:)?is\b))*+))"""
)
_SLICE = 1 << 18


def _stored(xml: bytes, strings: Sequence[Passage]) -> Iterator[Stored]:
    at = 0
    while at < len(xml):
        end = xml.find(b"row>", at + _SLICE) + 1 or len(xml)
        for letters, row, kind, value, inline in _STORED_CELL.findall(xml[at:end].decode(errors="replace")):
            try:
                if kind == "s":
                    yield int(row) - 1, column_index(letters), strings[int(value)]
                elif kind in ("", "n") and value:
                    yield int(row) - 1, column_index(letters), float(value)
                elif kind in ("str", "inlineStr"):
                    yield int(row) - 1, column_index(letters), _stored_text(inline or f"<t>{value}")
            except (ValueError, IndexError):
                yield int(row) - 1, column_index(letters), ()
        at = end


def _stored_text(markup: str) -> Passage:
    runs = _STORED_RUN.findall(_STORED_GUIDE.sub("", markup) if "rPh" in markup else markup)
    return tuple([unescaped(piece) for run in runs for piece in unescaped_pieces(run)])
