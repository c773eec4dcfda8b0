"""A chart as its titles and a table of its values. Office 2016's kinds have a schema of their own."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from xml.etree.ElementTree import Element

from loadstone._parsers.office.drawingml.chart_formats import AXES, UNROUNDED, Plot, Style, setting
from loadstone._parsers.office.drawingml.references import CellValue, ChartSource
from loadstone._parsers.office.drawingml.text import joined, text_body, unescaped, with_lost
from loadstone._parsers.office.inline import plain_line
from loadstone._parsers.office.model import Node, Omitted, Paragraph, Span, plain_text
from loadstone._parsers.office.parts import ON, Package, number
from loadstone._parsers.office.series import Points, Series, series_tables
from loadstone._parsers.office.stored_text import stored_text

# Typed values, a copy of cells, and a copy of several levels of them.
_CACHES = ("*[pt]", "*/*[pt]", "*/*/lvl[pt]")
_DATA = ("cat", "val", "xVal", "yVal", "bubbleSize")
_ERRORS = {"plus": "+", "minus": "−"}
# Where a chart keeps text that it does not show.
_UNSHOWN = ("chart/pivotFmts", ".//dLblsRangeCache", ".//dlblFieldTable")


def chart(package: Package, name: str) -> list[Node]:
    xml = unescaped(package.read(name))
    reader = _Chart(package, name, package.tree(name, xml))
    nodes = list(reader.content())
    passages = () if package.is_lost(name) else stored_text(xml, "t|v", "br|pt|tx")
    return with_lost(nodes, passages, reader.accounted)


class _Chart:
    def __init__(self, package: Package, name: str, root: Element) -> None:
        self._package, self._name, self._root = package, name, root
        self._is_1904 = setting(root, "date1904") in ON
        self._lacks_values = False
        self._guesses: list[str] = []
        # Its text as stored, for what the table has in another form or only once.
        self.accounted = [
            text for path in _UNSHOWN for each in root.iterfind(path) for text in each.itertext()
        ]

    def content(self) -> Iterator[Node]:
        root = self._root
        parts = root.findall("chart/plotArea/*")
        axes = {setting(part, "axId"): part for part in parts if part.tag in AXES}
        plots = {part: Plot(part, axes) for part in parts if part.tag not in AXES}
        yield from self._text(root.find("chart/title/tx"))
        yield from self._axis_titles({plot.x_axis for plot in plots.values() if plot.has_x_values})
        yield from self._tables([(each, plots[part]) for part in plots for each in part.iterfind("ser")])
        extended = root.findall("chart/plotArea/plotAreaRegion/series")
        yield from _tabled([self._extended_series(each) for each in extended if each.get("hidden") not in ON])
        filtered = [(each, plots[part]) for part in plots for each in part.iterfind("extLst//ser")]
        switched_off = [self._extended_series(each) for each in extended if each.get("hidden") in ON]
        yield Omitted("hidden", [*self._tables(filtered), *_tabled(switched_off)])
        yield Omitted("repeated", [Span("\n".join(self._guesses))])
        for label in (*root.iterfind(".//trendlineLbl/tx"), *root.iterfind(".//dispUnitsLbl/tx")):
            yield from self._text(label)
        yield from (Paragraph([Span(name.text or "")]) for name in root.iterfind(".//trendline/name"))
        for drawing in self._package.linked(self._name, "chartUserShapes"):
            for body in self._package.xml(drawing).iter("txBody"):
                yield from text_body(self._package, drawing, body)
        # Beside series that have a copy, one without is merely empty.
        if self._lacks_values and root.find(".//numCache") is None:
            self._package.file.warn(
                f"A chart's values are missing, as the file holds no copy of them ({self._name}). "
                "Open the file beside the chart's workbook, and save it again."
            )

    def _axis_titles(self, x_axes: set[Element]) -> Iterator[Node]:
        for axis in self._root.iterfind("chart/plotArea/*[title]"):
            if title := joined(self._text(axis.find("title/tx"))):
                name = "X axis" if axis in x_axes else AXES.get(axis.tag, "Axis")
                # Its title may say "millions", which the values are not in.
                note = "(as drawn; the table's values are in full)" * (axis.find("dispUnits") is not None)
                yield Paragraph([Span(f"{name}: "), *title, Span(note)])

    def _text(self, text: Element | None) -> list[Node]:
        """A title or a name, which is typed or taken from cells."""
        if text is None:
            return []
        if (rich := text.find("rich")) is not None:
            return text_body(self._package, self._name, rich)
        cells = [cell for level in self._levels(text) for cell in level.values()]
        return [Paragraph([Span(" ".join(cells) or text.findtext(".//v", ""))])]

    def _words(self, text: Element | None) -> str:
        nodes = joined(self._text(text))
        self.accounted.append(plain_text(nodes))
        return " ".join(plain_line([node for node in nodes if isinstance(node, Span)]).split())

    def _tables(self, elements: Sequence[tuple[Element, Plot]]) -> list[Node]:
        series: list[Series] = []
        first: Sequence[Points] = ()
        for element, plot in elements:
            each = self._series(element, plot)
            if element.find("val") is not None:  # on an axis of categories, the first series names them
                first = first or each.categories
                each = each._replace(categories=each.categories or first)
            series.append(each)
        return _tabled(series, "x" if any(each.find("yVal") is not None for each, _ in elements) else "")

    def _series(self, series: Element, plot: Plot) -> Series:
        name = _first(series, "tx", "extLst/ext/filteredSeriesTitle/tx")
        categories = _first(series, "cat", "xVal", "extLst/ext/filteredCategoryTitle/cat")
        values = self._points(_first(series, "val", "yVal"), plot.value_style(series))
        errors = [
            (f"{setting(bars, 'errDir')} error {sign}".strip(), self._points(bars.find(tag)))
            for bars in series.iterfind("errBars")
            for tag, sign in _ERRORS.items()
        ]
        sizes = self._points(series.find("bubbleSize"))
        return Series(
            self._words(name),
            values,
            self._levels(categories, plot.category_style),
            [("size", sizes), *errors, ("label", self._labels(series, values))],
        )

    def _extended_series(self, series: Element) -> Series:
        data = self._data.get(setting(series, "dataId"), ())
        numbers = [(each.get("type", ""), self._points(each)) for each in data if each.tag == "numDim"]
        levels = [level for each in data if each.get("type") == "cat" for level in self._levels(each)]
        name = self._words(series.find("tx"))
        return Series(name, numbers[0][1] if numbers else {}, levels, numbers[1:])

    @cached_property
    def _data(self) -> dict[str, Element]:
        return {data.get("id", ""): data for data in self._root.iterfind("chartData/data")}

    def _labels(self, series: Element, values: Points) -> Mapping[int, str | list[Node]]:
        """What the author wrote beside points, or had taken from cells."""
        from_cells = self._points(series.find("extLst/ext/datalabelsRange"))
        labels: dict[int, str | list[Node]] = dict(from_cells)
        for label in series.iterfind("dLbls/dLbl"):
            place = number(setting(label, "idx"))
            fields = {
                "VALUE": values.get(place),
                "YVALUE": values.get(place),
                "CELLRANGE": from_cells.get(place),
            }
            if label.find("tx/rich//fld[@type='CELLREF']") is not None or _is_typed(label):
                self._fill_fields(label, fields)
                labels[place] = joined(self._text(label.find("tx")))
            else:  # it says only what the table does
                self.accounted += label.itertext()
        return labels

    def _fill_fields(self, label: Element, values: Mapping[str, str | None]) -> None:
        """A field stores only its name, such as [VALUE]."""
        entries = label.iterfind(".//dlblFTEntry")
        cells = {entry.findtext("txfldGUID"): entry.findtext(".//v") for entry in entries}
        for field in label.iterfind("tx/rich/p/fld"):
            value = values.get(field.get("type", "")) or cells.get(field.get("id", ""))
            for text in field.iterfind("t") if value else ():
                self.accounted.append(text.text or "")
                text.text = value

    def _points(self, source: Element | None, style: Style = UNROUNDED) -> Points:
        return next(reversed(self._levels(source, style)), {})

    def _levels(self, source: Element | None, style: Style = UNROUNDED) -> list[Points]:
        """The outermost first."""
        if source is None:
            return []
        levels = [_cached(each, source) for path in _CACHES for each in source.iterfind(path)][::-1]
        stored = [value.text for level in levels for value in level.values()]
        self.accounted += stored
        reference = source.findtext(".//f", "").strip()
        sheet = reference.partition("!")[0].strip("('")
        if stored and source.tag in _DATA and sheet in self._uncalculated_sheets:
            self._guesses += stored
            return []
        if reference and not levels and source.find(".//v") is None:
            found = self._source.levels(reference)
            self._lacks_values |= found is None and source.tag in ("val", "yVal", "numDim")
            levels = found or []
        return [
            {
                place: text
                for place, value in level.items()
                if (text := style.write(value, is_1904=self._is_1904))
            }
            for level in levels
        ]

    @cached_property
    def _uncalculated_sheets(self) -> set[str]:
        """A library's copy of cells has 0 for gaps and formulas, numbers for dates, and hidden rows.

        The sheet's own rows are right, so the copy is used only if the sheet is hidden.
        """
        main = self._package.main
        book = self._package.xml(main) if main.endswith("workbook.xml") else Element("")
        if not any(each.get("fullCalcOnLoad") in ON for each in book.iterfind("calcPr")):
            return set()
        shown = (each for each in book.iterfind("sheets/sheet") if each.get("state", "visible") == "visible")
        return {sheet.get("name", "").replace("'", "''") for sheet in shown}

    @cached_property
    def _source(self) -> ChartSource:
        return ChartSource(self._package, self._name)


def _tabled(series: Sequence[Series], axis: str = "") -> list[Node]:
    """A series without a name goes by its number."""
    filled = (each for each in series if each.name or each.values or each.categories)
    return series_tables(
        [each._replace(name=each.name or f"Series {count}") for count, each in enumerate(filled, 1)], axis
    )


def _is_typed(label: Element) -> bool:
    """Mere commas and spaces stand between fields."""
    texts = (text.text or "" for text in label.iterfind("tx/rich/p/r/t"))
    return any(text.strip(" ,;\n") for text in texts) or label.find("tx/strRef") is not None


def _cached(cache: Element, source: Element) -> dict[int, CellValue]:
    is_numeric = cache.tag in ("numCache", "numLit") or source.tag == "numDim"
    code = cache.findtext("formatCode") or cache.get("formatCode", "General")
    return {
        number(point.get("idx"), index): CellValue(
            (point.findtext("v") or point.text or "").strip(),
            point.get("formatCode", code) if is_numeric else None,
        )
        for index, point in enumerate(cache.iterfind("pt"))
    }


def _first(parent: Element, *paths: str) -> Element | None:
    return next((each for path in paths for each in parent.iterfind(path)), None)
