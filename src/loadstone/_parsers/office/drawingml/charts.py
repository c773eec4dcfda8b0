"""A chart as its titles and a table of its values. Office 2016's kinds have a schema of their own."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from xml.etree.ElementTree import Element

from loadstone._parsers.office.drawingml.references import CellValue, ChartSource
from loadstone._parsers.office.drawingml.text import ON, text_body
from loadstone._parsers.office.inline import plain_line
from loadstone._parsers.office.model import Node, Omitted, Paragraph, Span, plain_text
from loadstone._parsers.office.number_formats import formatted
from loadstone._parsers.office.parts import Package, number
from loadstone._parsers.office.series import Points, Series, series_tables

_GENERAL = "General"
_DATE = re.compile(r'(?:"[^"]*+"|\[[^]]*+\]|\\.|[^"[\\dy])*+[dy]', re.IGNORECASE)
# Typed values, a copy of cells, and a copy of several levels of them.
_CACHES = ("*[pt]", "*/*[pt]", "*/*/lvl[pt]")
_AXES = {"catAx": "Category axis", "dateAx": "Category axis", "valAx": "Value axis", "serAx": "Series axis"}


def chart(package: Package, name: str) -> list[Node]:
    return list(_Chart(package, name).content())


class _Chart:
    def __init__(self, package: Package, name: str) -> None:
        self._package, self._name, self._root = package, name, package.xml(name)
        self._is_1904 = _is_on(self._root, "date1904")
        self._lacks_values = False

    def content(self) -> Iterator[Node]:
        root = self._root
        yield from self._text(root.find("chart/title/tx"))
        for axis in root.iterfind("chart/plotArea/*[title]"):
            if title := self._line(axis.find("title/tx")):
                # Its title may say "millions", which the values are not in.
                note = "(as drawn; the table's values are in full)" * (axis.find("dispUnits") is not None)
                yield Paragraph([Span(f"{_AXES.get(axis.tag, 'Axis')}: "), *title, Span(note)])
        for plots in ("chart/plotArea/*/ser", "chart/plotArea/plotAreaRegion/series"):
            yield from self._tables([each for each in root.iterfind(plots) if each.get("hidden") not in ON])
        filtered = [*root.iterfind("chart/plotArea/*/extLst//ser"), *root.iterfind(".//series[@hidden='1']")]
        yield Omitted("hidden", self._tables(filtered))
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

    def _text(self, text: Element | None) -> list[Node]:
        """A title or a name, which is typed or taken from cells."""
        if text is None:
            return []
        if (rich := text.find("rich")) is not None:
            return text_body(self._package, self._name, rich)
        cells = [cell for level in self._levels(text) for cell in level.values()]
        return [Paragraph([Span(" ".join(cells) or text.findtext(".//v", ""))])]

    def _line(self, text: Element | None) -> list[Node]:
        lines = [line.content for line in self._text(text) if isinstance(line, Paragraph)]
        return [node for line in lines if plain_text(line).strip() for node in (*line, Span(" "))]

    def _words(self, text: Element | None) -> str:
        return " ".join(plain_line([node for node in self._line(text) if isinstance(node, Span)]).split())

    def _tables(self, elements: Sequence[Element]) -> list[Node]:
        series: list[Series] = []
        first: Sequence[Points] = ()
        for element in elements:
            each = self._series(element) if element.tag == "ser" else self._extended_series(element)
            if element.find("val") is not None:  # on an axis of categories, the first series names them
                first = first or each.categories
                each = each._replace(categories=each.categories or first)
            if each.name or each.values or each.categories:
                series.append(each._replace(name=each.name or f"Series {len(series) + 1}"))
        return series_tables(series, "x" if any(each.find("yVal") is not None for each in elements) else "")

    def _series(self, series: Element) -> Series:
        name = _first(series, "tx", "extLst/ext/filteredSeriesTitle/tx")
        categories = _first(series, "cat", "xVal", "extLst/ext/filteredCategoryTitle/cat")
        return Series(
            self._words(name),
            self._points(_first(series, "val", "yVal"), _label_format(series)),
            self._levels(categories, self._date_format),
            [("size", self._points(series.find("bubbleSize"))), ("label", self._labels(series))],
        )

    def _extended_series(self, series: Element) -> Series:
        data = self._data.get(_value(series, "dataId"), ())
        numbers = [(each.get("type", ""), self._points(each)) for each in data if each.tag == "numDim"]
        levels = [level for each in data if each.get("type") == "cat" for level in self._levels(each)]
        name = self._words(series.find("tx"))
        return Series(name, numbers[0][1] if numbers else {}, levels, numbers[1:])

    @cached_property
    def _data(self) -> dict[str, Element]:
        return {data.get("id", ""): data for data in self._root.iterfind("chartData/data")}

    @cached_property
    def _date_format(self) -> str:
        """Dates may be stored as plain numbers, which only the first axis shows as dates."""
        axes = [axis for axis in self._root.iterfind("chart/plotArea/*") if axis.tag in _AXES]
        axes.sort(key=lambda axis: (axis.tag == "valAx", _value(axis, "axPos") not in ("b", "t")))
        codes = (each.get("formatCode", "") for axis in axes[:1] for each in axis.iterfind("numFmt"))
        return next(filter(_DATE.match, codes), _GENERAL)

    def _labels(self, series: Element) -> Points:
        """What the author wrote beside points."""
        labels = dict(self._points(series.find("extLst/ext/datalabelsRange")))
        for label in series.iterfind("dLbls/dLbl"):
            if label.find("tx/rich/p/r") is not None or label.find("tx/strRef") is not None:
                place = number(_value(label, "idx"))
                text = self._words(label.find("tx")).strip(" ,;")
                labels |= {place: f"{labels.get(place, '')} {text}".strip()} if text else {}
        return labels

    def _points(self, source: Element | None, code: str = _GENERAL) -> Points:
        return next(reversed(self._levels(source, code)), {})

    def _levels(self, source: Element | None, code: str = _GENERAL) -> list[Points]:
        """The outermost first. `code` is for the numbers that have no format of their own."""
        if source is None:
            return []
        levels = [_cached(each, source) for path in _CACHES for each in source.iterfind(path)][::-1]
        reference = source.findtext(".//f", "").strip()
        if reference and not levels and source.find(".//v") is None:
            found = self._source.levels(reference)
            self._lacks_values |= found is None and source.tag in ("val", "yVal", "numDim")
            levels = found or []
        return [
            {place: text for place, value in level.items() if (text := self._shown(value, code))}
            for level in levels
        ]

    def _shown(self, stored: CellValue, code: str) -> str:
        if stored.code is None:
            return stored.text
        try:
            value = float(stored.text)
        except ValueError:  # such as #N/A
            return stored.text
        if not math.isfinite(value):  # which some writers store for a gap
            return ""
        code = code if stored.code.lower() == "general" else stored.code
        return formatted(value, code, is_1904=self._is_1904).strip() or formatted(value, _GENERAL)

    @cached_property
    def _source(self) -> ChartSource:
        return ChartSource(self._package, self._name)


def _cached(cache: Element, source: Element) -> dict[int, CellValue]:
    is_numeric = cache.tag in ("numCache", "numLit") or source.tag == "numDim"
    code = cache.findtext("formatCode") or cache.get("formatCode", _GENERAL)
    return {
        number(point.get("idx"), index): CellValue(
            (point.findtext("v") or point.text or "").strip(),
            point.get("formatCode", code) if is_numeric else None,
        )
        for index, point in enumerate(cache.iterfind("pt"))
    }


def _label_format(series: Element) -> str:
    """The format in which its labels show its values. That of shares would make 4.3 into 430%."""
    shows_values = _is_on(series, "dLbls/showVal") and not _is_on(series, "dLbls/showPercent")
    own = (each for each in series.iterfind("dLbls/numFmt") if each.get("sourceLinked") not in ON)
    return next((each.get("formatCode", _GENERAL) for each in own if shows_values), _GENERAL)


def _first(parent: Element, *paths: str) -> Element | None:
    return next((each for path in paths for each in parent.iterfind(path)), None)


def _value(parent: Element, path: str) -> str:
    return next((each.get("val", "true") for each in parent.iterfind(path)), "")


def _is_on(parent: Element, path: str) -> bool:
    return _value(parent, path) in ON
