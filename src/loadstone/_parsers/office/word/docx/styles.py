"""How a DOCX file's paragraphs and runs look, by their own properties and their styles'."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, TypeAlias
from xml.etree.ElementTree import Element

from loadstone._parsers.office.model import Look
from loadstone._parsers.office.parts import number
from loadstone._parsers.office.styles import Role, heading_of, role_of, shift_of
from loadstone._text.symbols import is_symbol_font

# The run properties that matter, as pairs of a name and a value.
_Settings: TypeAlias = tuple[tuple[str, str | int], ...]

_TOGGLES = frozenset({"b", "i", "strike", "dstrike", "vanish"})
_SHIFTS = {"superscript": 1, "subscript": -1}
_LONGEST_CHAIN = 50
OFF = ("0", "false", "off", "none")


class ParagraphStyle(NamedTuple):
    role: Role
    # Its list's id and its level there, if it states them.
    list_id: str | None
    level: int | None


class Cascade(NamedTuple):
    """The styles of the table and the paragraph that a run stands in."""

    table: str = ""
    paragraph: str = ""


def value_of(parent: Element | None, tag: str) -> str | None:
    element = None if parent is None else parent.find(tag)
    return None if element is None else element.get("val", "")


def is_on(parent: Element | None, tag: str) -> bool:
    return value_of(parent, tag) not in (None, *OFF)


class Styles:
    def __init__(self, sheet: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in sheet.iterfind("style")}
        self._defaults = {
            style.get("type", ""): name
            for name, style in self._styles.items()
            if style.get("default", "0") not in OFF
        }
        self._base = _settings(sheet.find("docDefaults/rPrDefault/rPr"))
        self._look = cache(self._resolve)
        self.paragraph = cache(self._paragraph)

    def named(self, kind: str, name: str | None) -> str:
        """The style that something of a kind has, if it names this one or none."""
        return name or self._defaults.get(kind, "")

    def run(self, properties: Element | None, cascade: Cascade) -> tuple[Look, bool]:
        """A run's look, and whether it is hidden."""
        return self._look(_settings(properties), cascade)

    def _chain(self, name: str) -> Iterator[Element]:
        """A style, and then those that it is based on."""
        for _ in range(_LONGEST_CHAIN):
            if (style := self._styles.get(name)) is None:
                return
            yield style
            name = value_of(style, "basedOn") or ""

    def _paragraph(self, name: str) -> ParagraphStyle:
        chain = list(self._chain(name))

        def stated(path: str) -> str | None:
            return next((value for style in chain if (value := value_of(style, path)) is not None), None)

        names = [value_of(style, "name") or "" for style in chain] or [name]
        role = next(filter(any, map(role_of, names)), Role())
        if not role_of(names[0]).heading and (outline := stated("pPr/outlineLvl")):
            role = role._replace(heading=heading_of(number(outline, -1)))
        level = stated("pPr/numPr/ilvl")
        return ParagraphStyle(role, stated("pPr/numPr/numId"), None if level is None else number(level))

    def _resolve(self, direct: _Settings, cascade: Cascade) -> tuple[Look, bool]:
        styled: dict[str, str | int] = {}
        for name in (*cascade, self.named("character", str(dict(direct).get("rStyle", "")))):
            styles = reversed(list(self._chain(name)))
            for key, value in dict(pair for style in styles for pair in _settings(style.find("rPr"))).items():
                # Each kind of style that turns one of these on reverses the kind before it (17.7.3).
                styled[key] = value != styled.get(key, False) if key in _TOGGLES else value
        said = dict(self._base) | styled | dict(direct)
        look = Look(
            bold=bool(said.get("b")),
            italic=bool(said.get("i")),
            struck=bool(said.get("strike") or said.get("dstrike")),
            shift=int(said.get("vertAlign") or said.get("position") or 0),
            font=str(said.get("rFonts", "")),
        )
        return look, bool(said.get("vanish"))


def _settings(properties: Element | None) -> _Settings:
    settings: list[tuple[str, str | int]] = []
    for element in () if properties is None else properties:
        if (tag := element.tag) in _TOGGLES:
            settings.append((tag, element.get("val") not in OFF))
        elif tag == "rFonts":
            if font := element.get("asciiTheme") or element.get("ascii") or element.get("hAnsi"):
                settings.append((tag, font if is_symbol_font(font) else ""))
        elif tag == "rStyle":
            settings.append((tag, element.get("val", "")))
        elif tag == "vertAlign":
            settings.append((tag, _SHIFTS.get(element.get("val", ""), 0)))
        elif tag == "position":
            distance = element.get("val", "")
            half_points = (
                2 * number(distance[:-2].partition(".")[0]) if distance.endswith("pt") else number(distance)
            )
            settings.append((tag, shift_of(half_points)))
    return tuple(settings)
