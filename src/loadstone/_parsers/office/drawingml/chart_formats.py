"""The formats in which a chart's numbers are written. Only its labels round them, as only they show them."""

import math
import re
from itertools import islice
from typing import NamedTuple
from xml.etree.ElementTree import Element

from loadstone._parsers.office.drawingml.references import CellValue
from loadstone._parsers.office.number_formats import formatted
from loadstone._parsers.office.parts import ON
from loadstone._parsers.office.series import unrounded

AXES = {"catAx": "Category axis", "dateAx": "Category axis", "valAx": "Value axis", "serAx": "Series axis"}

_GENERAL = "General"
_LITERAL = re.compile(r'"[^"]*+"?|\[[^]]*+\]?|[\\_*].')
_CALENDAR = re.compile(r"[dmyhs]", re.IGNORECASE)


class Style(NamedTuple):
    # A format that outranks the cells' own, and one for the cells that have none.
    code: str = ""
    fallback: str = _GENERAL
    is_rounded: bool = False

    def write(self, stored: CellValue, *, is_1904: bool) -> str:
        if stored.code is None:
            return stored.text
        try:
            value = float(stored.text)
        except ValueError:  # such as #N/A
            return stored.text
        if not math.isfinite(value):  # which some writers store for a gap
            return ""
        code = self.code or (self.fallback if stored.code.lower() == "general" else stored.code)
        text = formatted(value, code if self.is_rounded else unrounded(code), is_1904=is_1904)
        return text.strip() or formatted(value, _GENERAL)


UNROUNDED = Style()


class Plot:
    """The series of one kind, such as the bars, with their axes."""

    def __init__(self, element: Element, axes: dict[str, Element]) -> None:
        """`axes` are all the chart's, by their ids."""
        own = [axes[key] for each in element.iterfind("axId") if (key := each.get("val", "")) in axes]
        own = sorted(own or islice(axes.values(), 2), key=lambda axis: axis.tag not in ("catAx", "dateAx"))
        self.x_axis, self._y_axis, *_ = *own, Element(""), Element("")
        self._labels = element.findall("dLbls")
        self._is_of_shares = setting(element, "grouping") == "percentStacked"

    @property
    def has_x_values(self) -> bool:
        return self.x_axis.tag == "valAx"

    @property
    def category_style(self) -> Style:
        """Dates may be stored as plain numbers, which only their axis shows as dates."""
        code = _code(self.x_axis)
        return Style("", code if _is_calendar(code) else _GENERAL, is_rounded=not self.has_x_values)

    def value_style(self, series: Element) -> Style:
        # The axis and the labels then show millions, say, and their formats are for those.
        if self._y_axis.find("dispUnits") is not None:
            return UNROUNDED
        labels = next(iter(series.findall("dLbls") or self._labels), Element(""))
        # A format for shares would make 4.3 into 430%, and one for dates 5 days into a day in 1900.
        if setting(labels, "showVal") in ON and setting(labels, "showPercent") not in ON:
            is_own = any(each.get("sourceLinked") not in ON for each in labels.iterfind("numFmt"))
            if is_own and _has_digits(_code(labels)):
                return Style(_code(labels), is_rounded=True)
            return Style(is_rounded=not is_own)
        code = _code(self._y_axis)
        return Style("", code) if _has_digits(code) and not self._is_of_shares else UNROUNDED


def setting(parent: Element, path: str) -> str:
    return next((each.get("val", "true") for each in parent.iterfind(path)), "")


def _code(owner: Element) -> str:
    return next((each.get("formatCode", "") for each in owner.iterfind("numFmt")), "")


def _is_calendar(code: str) -> bool:
    return bool(_CALENDAR.search(_LITERAL.sub("", code))) and not _has_digits(code)


def _has_digits(code: str) -> bool:
    return not {"0", "#"}.isdisjoint(_LITERAL.sub("", code))
