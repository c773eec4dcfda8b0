"""The package of an XLSX or XLSB file, and the parts that both formats keep as XML."""

from functools import cached_property
from xml.etree.ElementTree import Element

from loadstone._parsers.office.model import Span, comment
from loadstone._parsers.office.parts import Package
from loadstone._parsers.office.sheets.sheet import Sheet, area_of

_DRAWN = frozenset({"drawing", "vmlDrawing", "control", "oleObject", "package"})


class Workbook(Package):
    """An XLSX or XLSB file. Parts that it does not link to are sought under their usual names."""

    sheets: frozenset[str] = frozenset()

    def workbook(self) -> str:
        return next((name for name in (self.main, "xl/workbook.xml", "xl/workbook.bin") if name in self), "")

    def part_of(self, main: str, kind: str) -> str:
        names = (*self.linked(main, kind), f"xl/{kind}{main[-4:]}")
        return next((name for name in names if name in self), "")

    def xml(self, name: str) -> Element:
        """A chart that keeps no copy of its values gets none: they are in the rows, or hidden there."""
        return Element("") if name in self.sheets else super().xml(name)

    def read_overlays(self, part: str, sheet: Sheet) -> None:
        """What lies over a sheet's cells. Few have drawings, whose readers are slow to import."""
        self._read_threads(part, sheet)
        if any(link.kind in _DRAWN for link in self.links(part).values()):
            from loadstone._parsers.office.sheets.drawings import read_drawings

            read_drawings(self, part, sheet)

    def _read_threads(self, part: str, sheet: Sheet) -> None:
        """Each takes the place of the note that repeats it for older programs."""
        threads = []
        for name in self.linked(part, "threadedComment"):
            for each in self.xml(name).iterfind("threadedComment"):
                rows, columns = area_of(each.get("ref", ""))
                author = self._people.get(each.get("personId", ""), "")
                threads.append(
                    (rows.start, columns.start, comment(author, [Span(each.findtext("text", ""))]))
                )
        places = {thread[:2] for thread in threads}
        sheet.comments = [note for note in sheet.comments if note[:2] not in places] + threads

    @cached_property
    def _people(self) -> dict[str, str]:
        listed = (each for name in self.linked(self.workbook(), "person") for each in self.xml(name))
        return {each.get("id", ""): each.get("displayName", "") for each in listed}
