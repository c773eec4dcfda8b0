"""OpenDocument's number styles as Excel's format codes, so that a cell reads the same in both."""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element

from loadstone._parsers.office.parts import number

# Stands in a code for the currency of the writer's country, which only the cell tells.
LOCAL_CURRENCY = "¤"
_MOST_DIGITS = 30
_CONDITION = re.compile(r"value\(\)\s*(<=|>=|!=|<>|<|>|==?)\s*(-?[\d.]++)")
_UNITS = {
    "hours": "h",
    "minutes": "m",
    "seconds": "s",
    "year": "y",
    "month": "y",
    "day": "y",
    "day-of-week": "y",
}


def code_of(name: str, styles: Mapping[str, Element]) -> str:
    """A style maps conditions to other styles, and itself serves the numbers that meet none."""
    if (style := styles.get(name)) is None:
        return ""
    mapped = [
        (match[1].replace("!=", "<>").replace("==", "=") + match[2], styles[each.get("apply-style-name", "")])
        for each in style.iterfind("map")
        if (match := _CONDITION.match(each.get("condition", ""))) and each.get("apply-style-name") in styles
    ][:3]
    conditions = [condition for condition, _ in mapped]
    is_usual = conditions in ([">=0"], [">0"], [">0", "<0"], [">=0", "<0"], [">0", "<0", "=0"])
    sections = [("" if is_usual else f"[{condition}]") + _section(other) for condition, other in mapped]
    return ";".join([*sections, _section(style)])


def _section(style: Element) -> str:
    pieces = [_piece(element, style) for element in style]
    if style.get("truncate-on-overflow") == "false":
        first = next((index for index, element in enumerate(style) if element.tag in _UNITS), None)
        if first is not None:
            pieces[first] = re.sub(r"^\w+", r"[\g<0>]", pieces[first])
    return "".join(pieces)


def _piece(element: Element, style: Element) -> str:
    def zeros(key: str, default: int = 0) -> str:
        return "0" * min(number(element.get(key), default), _MOST_DIGITS)

    match element.tag:
        case "text" if style.tag == "percentage-style":
            return "%".join(map(_quoted, (element.text or "").split("%", 1)))
        case "text":
            return _quoted(element.text or "")
        case "currency-symbol":
            return _quoted(element.text or LOCAL_CURRENCY)
        case "text-content":
            return "@"
        case "boolean":
            return '"TRUE";"TRUE";"FALSE"'
        case "number" if (
            element.get("decimal-places") is None and not element.get("grouping") and not len(element)
        ):
            return "General" if len(zeros("min-integer-digits")) < 2 else zeros("min-integer-digits")
        case "number" | "scientific-number":
            decimals = zeros("decimal-places")
            least = 0 if element.get("decimal-replacement") == "" else len(decimals)
            decimals = zeros("min-decimal-places", least).ljust(len(decimals), "#")
            whole = _whole(
                element, zeros("min-integer-digits").rjust(len(zeros("exponent-interval", 1)), "#")
            )
            thousands = "," * (element.get("display-factor", "").count("0") // 3)
            exponent = f"E+{zeros('min-exponent-digits', 2) or 0}" * (element.tag != "number")
            return f"{whole}{'.' * bool(decimals)}{decimals}{thousands}{exponent}"
        case "fraction":
            largest = element.get("max-denominator-value") or zeros("min-denominator-digits", 1)
            below = number(element.get("denominator-value")) or "?" * len(largest[:_MOST_DIGITS])
            return f"{'# ' * ('min-integer-digits' in element.attrib)}?/{below}"
        case unit if unit in _UNITS:
            decimals = zeros("decimal-places")
            return _UNITS[unit] * (1 + (element.get("style") == "long")) + "." * bool(decimals) + decimals
    return ""


def _whole(element: Element, digits: str) -> str:
    """With any text that stands between its digits, whose places count from the right."""
    texts = {
        min(number(each.get("position")), _MOST_DIGITS): each.text or ""
        for each in element.iterfind("embedded-text")
    }
    if not texts:
        return "#," * (element.get("grouping") == "true") + digits
    places = reversed(digits.rjust(max(texts) + 1, "#"))
    return "".join(reversed([digit + _quoted(texts.get(at, "")) for at, digit in enumerate(places)]))


def _quoted(text: str) -> str:
    return '\\"'.join(f'"{piece}"' if piece else "" for piece in text.split('"'))
