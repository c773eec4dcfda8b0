"""An OpenDocument part's styles, each with what it takes from its parents."""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element

from loadstone._parsers.office.model import Look
from loadstone._parsers.office.parts import number
from loadstone._parsers.office.styles import Role, role_of
from loadstone._text.symbols import is_symbol_font

# Only what bears on the text is kept, so that a long line of parents costs little.
_WANTED = frozenset(
    """font-weight font-style font-family text-position text-line-through-style display role
    list-style-name visibility background-objects-visible display-header display-footer display-date-time
    data-style-name percentage series-source master-page-name fill fill-image-name
    page-width page-height background-color text-line-through-type""".split()  # noqa: SIM905
)
_RAISED = re.compile(r"super|\+?[0.]*+[1-9]")
_LOWERED = re.compile(r"sub|-[0.]*+[1-9]")
_BOLD_WEIGHT = 600


class StyleTree:
    """Automatic styles are known only to their own part. `shared` has the named ones."""

    def __init__(self, part: Element, shared: Element) -> None:
        defined = [*shared.iterfind("styles/*"), *part.iterfind("automatic-styles/*")]
        self._fonts = {
            face.get("name", ""): face.get("font-family", "")
            for root in (shared, part)
            for face in root.iterfind("font-face-decls/font-face")
        }
        self._defined = {(style.get("family", style.tag), style.get("name", "")): style for style in defined}
        self._settled: dict[tuple[str, str], Mapping[str, str]] = {}
        self._looks: dict[tuple[str, str, Look], Look] = {}
        self.outline = next((style for style in defined if style.tag == "outline-style"), Element(""))

    def find(self, family: str, name: str) -> Element | None:
        """A style with no family, such as a list's, goes by its tag."""
        return self._defined.get((family, name))

    def properties(self, family: str, name: str) -> Mapping[str, str]:
        heirs = []
        while (key := (family, name)) not in self._settled:
            self._settled[key] = {}  # which also ends a circle
            if name and (style := self._defined.get(key)) is not None:
                heirs.append((key, style))
                name = style.get("parent-style-name", "")
        settled = self._settled[key]
        for key, style in reversed(heirs):
            self._settled[key] = settled = {**settled, **self._own(style)}
        return settled

    def look(self, family: str, name: str, outer: Look) -> Look:
        """How text in a style looks, within text that looks like `outer`."""
        if (key := (family, name, outer)) not in self._looks:
            self._looks[key] = _changed(outer, self.properties(family, name))
        return self._looks[key]

    def role(self, name: str) -> Role:
        """What a paragraph's style, or the nearest of its parents that is a built-in one, makes of it."""
        return role_of(self.properties("paragraph", name).get("role", ""))

    def fill(self, family: str, name: str) -> Element | None:
        """The picture that a shape or a page is filled with."""
        properties = self.properties(family, name)
        is_picture = properties.get("fill") == "bitmap"
        return self.find("fill-image", properties.get("fill-image-name", "")) if is_picture else None

    def _own(self, style: Element) -> dict[str, str]:
        own = {key: value for element in (style, *style) for key, value in element.items()}
        if font := own.get("font-name"):
            own["font-family"] = self._fonts.get(font) or font
        if any(role_of(name := style.get("name", "").replace("_20_", " "))):
            own["role"] = name
        return {key: own[key] for key in _WANTED.intersection(own)}


def _changed(look: Look, properties: Mapping[str, str]) -> Look:
    if weight := properties.get("font-weight"):
        look = look._replace(bold=weight == "bold" or number(weight) >= _BOLD_WEIGHT)
    if slant := properties.get("font-style"):
        look = look._replace(italic=slant != "normal")
    if line := properties.get("text-line-through-style") or properties.get("text-line-through-type"):
        look = look._replace(struck=line != "none")
    if position := properties.get("text-position"):
        look = look._replace(shift=bool(_RAISED.match(position)) - bool(_LOWERED.match(position)))
    if fonts := properties.get("font-family"):
        font = fonts.partition(",")[0].strip("'\" ")
        look = look._replace(font=font if is_symbol_font(font) else "")
    return look
