"""An RTF file's pictures, embedded objects, equations and form fields."""

from xml.etree.ElementTree import Element, SubElement

from loadstone._parsers.office.equations.omml import formula
from loadstone._parsers.office.model import Formula, Picture
from loadstone._parsers.office.officeart import bitmap_file
from loadstone._parsers.office.word.legacy import TWIPS_IN_POINT, form_value
from loadstone._parsers.office.word.rtf.syntax import RtfGroup, RtfText
from loadstone._text.symbols import as_shown

SHAPE_TEXTS = frozenset(["fHidden", "gtextUNICODE", "wzDescription"])
_EMBEDDED = 2
# The elements of an equation whose text is a setting.
_SETTINGS = frozenset(["chr", "begChr", "endChr", "sepChr", "type", "pos", "show"])


def shape_properties(group: RtfGroup) -> dict[str, RtfGroup]:
    return {each.find("sn").text.strip(): each.find("sv") for each in group.groups() if each.name == "sp"}


def picture_of(group: RtfGroup, description: str = "") -> Picture:
    words = group.words
    width, height = (
        words.get(f"pic{side}goal", 0) * words.get(f"picscale{axis}", 100) / 100 / TWIPS_IN_POINT
        for side, axis in ("wx", "hy")
    )
    if own := shape_properties(group.find("picprop")).get("wzDescription"):
        description = description or own.text
    read = (lambda: bitmap_file(group.data())) if "dibitmap" in words else group.data
    return Picture(read, (width, height) if width and height else None, description)


def native_data(stored: bytes) -> bytes:
    """An object's own bytes, which follow the names of its class, topic and item (MS-OLEDS, 2.2.5)."""
    at = 8
    for _ in range(3):
        at += 4 + int.from_bytes(stored[at : at + 4], "little")
    # The Packager's data begins with its size, as it does in a compound file.
    start = at if stored.startswith(b"Package\0", 12) else at + 4
    size = int.from_bytes(stored[at : at + 4], "little")
    return stored[start : at + 4 + size] if stored[4:5] == bytes([_EMBEDDED]) else b""


def form_text(group: RtfGroup) -> str:
    words = {word: value for each in (group, *group.groups()) for word, value in each.words.items()}
    default = words.get("ffdefres", 0)
    choices = [choice.text for choice in group.groups("ffl")]
    return form_value(words.get("fftype", 0), words.get("ffres", default), default, choices)


def formula_of(group: RtfGroup) -> Formula:
    r"""An equation is OMML, with a group such as {\mnum ...} for each element."""
    _add_math(root := Element("oMath"), group, is_shown=True)
    return formula(root)


def _add_math(parent: Element, group: RtfGroup, *, is_shown: bool) -> None:
    words = group.words
    is_shown = is_shown and not (words.get("deleted") or words.get("v"))
    for item in group.items:
        if isinstance(item, RtfText):
            run = SubElement(parent, "r")
            SubElement(run, "t" if is_shown else "delText").text = as_shown(str(item), item.font.name)
            if "mnor" in words:
                SubElement(SubElement(run, "rPr"), "nor")
        elif isinstance(item, RtfGroup) and item.name != "mmathPict":
            tag = item.name[1:] if item.name.startswith("m") and item.name != "mr" else ""
            if tag in _SETTINGS:
                SubElement(parent, tag, val=item.text.strip())
            elif tag or not item.is_optional:
                _add_math(SubElement(parent, tag) if tag else parent, item, is_shown=is_shown)
