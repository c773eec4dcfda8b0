"""What styles and attributes add to the text of a letter or a chapter, rewritten as plain tags and text."""

from turbohtml import Element, Text

from loadstone._html.nodes import children, first_written
from loadstone._parsers.css import CssCascade
from loadstone._parsers.office.numerals import numeral
from loadstone._regex import lazy_regex
from loadstone._text.symbols import is_symbol_font

_INLINE = ("span", "a", "i", "em", "b", "strong", "small", "font")
_DISTANCE = lazy_regex(r"[-+]?[0.]*+[1-9]")
_SHIFT = lazy_regex(rf"super|sub|(?:text-)?top|{_DISTANCE.pattern}")
_STRUCK = lazy_regex("line-through")
# By a list's type, and by its style.
_NUMERALS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_STYLED_NUMERALS = {
    f"{case}-{name}": f"{case}{numerals}"
    for case in ("lower", "upper")
    for name, numerals in (("alpha", "Letter"), ("latin", "Letter"), ("roman", "Roman"))
}
_INTEGER = lazy_regex(r"\s*+(-?\d{1,9})")
_BOXES = "input:is([type=checkbox i], [type=radio i]):not([class*=hidden])"
_UNTYPED = ("hidden", "password", "checkbox", "radio", "image", "file", "color")


def undisplayed(body: Element, cascade: CssCascade) -> set[Element]:
    found = {
        *body.select("[hidden]"),
        *cascade.having("display", "none".__eq__),
        *cascade.having("visibility", "hidden".__eq__),
    }
    # A hidden line break stands in for what a style does.
    return {element for element in found if element.tag != "br"}


def apply_styles(body: Element, cascade: CssCascade) -> None:
    number_lists(body, cascade)
    lines = _inline(cascade.having("display", "block".__eq__), cascade)
    apply_lettering(cascade)
    for element in (element for element in lines if not element.closest("pre")):
        element.insert_before(Text(" "))
        if not element.matches(":has(+ br)"):
            element.insert_after(Element("br"))


def apply_lettering(cascade: CssCascade) -> None:
    """What is raised, lowered, struck or in a symbol font."""
    moved = cascade.having("position", "relative".__eq__)
    offsets = cascade.having("top", _DISTANCE.match) if moved else {}
    shifts = {each: "super" if top[0] == "-" else "sub" for each, top in offsets.items() if each in moved}
    shifts |= cascade.having("vertical-align", _SHIFT.match)
    # The renderer reads these in an element's own style.
    for name, is_sought in (("font-family", _is_symbolic), ("text-decoration", _STRUCK.search)):
        for element, value in cascade.having(name, is_sought).items():
            element.attrs["style"] = f"{name}:{value};{element.attr('style') or ''}"
    for element in _inline(shifts, cascade):
        element.wrap(Element("sub" if shifts[element].startswith(("sub", "-")) else "sup"))


def _is_symbolic(fonts: str) -> bool:
    return is_symbol_font(fonts.partition(",")[0])


def _inline(elements: dict[Element, str], cascade: CssCascade) -> list[Element]:
    """A floating letter only begins the word beside it."""
    floating = cascade.having("float", ("left", "right").__contains__) if elements else {}
    return [element for element in elements if element.tag in _INLINE and element not in floating]


def number_lists(body: Element, cascade: CssCascade) -> None:
    """Markdown counts only upwards and in digits, but a text refers to "clause (b)"."""
    lists = body.select("ol")
    styled = cascade.having("list-style", _STYLED_NUMERALS.__contains__) if lists else {}
    for listed in lists:
        numerals = _STYLED_NUMERALS.get(styled.get(listed, "")) or _NUMERALS.get(listed.attr("type") or "")
        step = -1 if "reversed" in listed.attrs else 1
        if numerals or step < 0:
            items = [child for child in children(listed) if child.tag == "li"]
            number = _integer(listed.attr("start"), len(items) if step < 0 else 1) - step
            listed.tag = "ul"
            for item in items:
                number = _integer(item.attr("value"), number + step)
                first = first_written(iter(item))
                opening = first if isinstance(first, Element) and first.tag in ("p", "div") else item
                opening.insert(0, Text(f"({numeral(number, numerals or 'decimal')}) "))


def _integer(written: str | None, default: int) -> int:
    return int(match[1]) if (match := _INTEGER.match(written or "")) else default


def fill_in_fields(body: Element) -> list[Element]:
    """A form's ticks, entries and choices become text. Returns the options that were not chosen."""
    for box in body.select(_BOXES):
        box.replace_with(Text(" ☒ " if "checked" in box.attrs else " ☐ "))
    for field in body.select("input[value]"):
        if (field.attr("type") or "").lower() not in _UNTYPED:
            field.replace_with(Text(f" {field.attr('value') or ''} "))
    others = []
    for choice in body.select("select"):
        options = choice.select("option")
        chosen = dict.fromkeys(choice.select("option[selected]") or options[:1])
        others += [option for option in options if option not in chosen]
        choice.replace_with(Text(f" {', '.join(option.text.strip() for option in chosen)} "))
    for area in body.select("textarea"):
        area.tag = "div"
    return others
