"""Excel and OpenDocument spreadsheets: a part for each row, and one for all else that a sheet shows."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from loadstone._model import Part
from loadstone._omissions import PICTURES
from loadstone._parsers.detect import ZIP
from loadstone._parsers.file import File
from loadstone._parsers.office.margins import margin
from loadstone._parsers.office.model import Node, Omitted, Paragraph, Span
from loadstone._parsers.office.sheets.check import RowCheck, restore_cells
from loadstone._parsers.office.sheets.layout import SheetLayout
from loadstone._parsers.office.sheets.sheet import Sheet
from loadstone._parsers.office.sheets.workbook import Workbook
from loadstone._parsers.tables.blocks import find_tables
from loadstone._parsers.tables.rows import Tables

if TYPE_CHECKING:
    from loadstone._parsers.office.writer import Writer


class _Damage(Protocol):
    def report(self, *, has_text: bool) -> None: ...


def parse(file: File) -> Iterator[Part]:
    book = _Book(file)
    sheets, damage = _opened(file)
    has_text = False
    for sheet in sheets:
        restore_cells(sheet)
        for part in book.parts(sheet):
            has_text = has_text or bool(part.text)
            yield part
    damage.report(has_text=has_text or bool(file.attachments))
    book.finish(has_text=has_text)


def _opened(file: File) -> tuple[Iterator[Sheet], _Damage]:
    """By what the file holds, whatever its ending. Only the one reader is imported."""
    data = file.read()
    if not data.startswith(ZIP):
        from loadstone._parsers.office.sheets import xls

        reader = xls.XlsReader(file, data)
        return reader.sheets(), reader
    package = Workbook(file, data)
    if not (main := package.workbook()):
        from loadstone._parsers.office.odf.document import Container
        from loadstone._parsers.office.sheets import ods

        container = Container(file)
        return ods.sheets(container), container.package
    if main.lower().endswith(".bin"):
        from loadstone._parsers.office.sheets import xlsb

        return xlsb.sheets(package, main), package
    from loadstone._parsers.office.sheets import xlsx

    return xlsx.sheets(package, main), package


def _as_hidden(sheet: Sheet) -> Iterator[Node]:
    lines = [", ".join(cells.values()) for cells in sheet.cells.values()]
    lines += [text for *_, text in sheet.controls]
    notes = [remark for *_, remark in sheet.comments]
    yield Omitted("hidden", [Span("\n".join(lines)), *notes, *(Paragraph([node]) for node in sheet.objects)])
    for place, content in sheet.margins:
        for line in margin(place, content, set()):
            yield line if isinstance(line, Omitted) else Omitted("hidden", [line])


class _Book:
    """Writes one file's sheets."""

    def __init__(self, file: File) -> None:
        self._file, self._tables = file, Tables(file)
        self._margins: set[str] = set()

    def parts(self, sheet: Sheet) -> Iterator[Part]:
        file = self._file
        if sheet.is_hidden and not file.options.hidden_text:
            yield from self._rest(sheet, list(_as_hidden(sheet)))
            return
        if sheet.has_uncalculated:
            file.warn(f"Sheet {sheet.name!r} has formulas with no saved result. Open the file and save it.")
        layout = SheetLayout(sheet, file)
        rows = layout.rows()
        file.omit("hidden", "\n".join(layout.hidden), self._tables.parts)
        check = RowCheck(rows)
        if any(rows):
            tables = find_tables(rows) if file.options.header_row is None else [rows]
            yield from self._checked(self._tables.read(tables, sheet.name, has_notes=layout.has_notes), check)
        lost = [Paragraph([Span(line)]) for line in check.lost()]
        margins = [node for place, content in sheet.margins for node in margin(place, content, self._margins)]
        yield from self._rest(sheet, [*lost, *sheet.objects, *layout.unwritten_notes(), *margins])

    def finish(self, *, has_text: bool) -> None:
        self._tables.finish()
        # A logo or an arrow on an empty sheet is no scan.
        if not has_text and (self._file.omitted[PICTURES] or self._file.options.ocr):
            self._writer.refuse_mere_pictures()

    @cached_property
    def _writer(self) -> "Writer":
        """Most sheets hold nothing but cells, and are spared its imports."""
        from loadstone._parsers.office.writer import Writer

        return Writer(self._file)

    def _checked(self, parts: Iterator[Part], check: RowCheck) -> Iterator[Part]:
        self._tables.on_aside = check.add
        for part in parts:
            check.add(part.text)
            yield part

    def _rest(self, sheet: Sheet, nodes: list[Node]) -> Iterator[Part]:
        if nodes:
            self._writer.skip_to(self._tables.parts)
            self._tables.parts += 1
            yield Part(self._writer.write(nodes), {"sheet": sheet.name})
