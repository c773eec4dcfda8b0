"""The ticks, captions and entries of a form's ActiveX controls (MS-OFORMS, 2.2.5)."""

import re

from loadstone._parsers.compound import compound_in
from loadstone._parsers.office.model import TICKED, UNTICKED
from loadstone._parsers.office.parts import Package

# Text box, list, combo box; and check box, option and toggle button.
_CLASS = re.compile(r"\{8BD21D(?:[123]|([456]))0-EC42-11CE-9E0D-00AA006002F3\}", re.IGNORECASE)
# The size of each property, by its bit in the mask. One of size 0 is stored elsewhere.
_SIZES = (4, 4, 4, 4, 1, 1, 1, 1, 0, 2, 4, 2, 2, 2, 2, 2, 1, 1, 1, 0, 1, 1, 4, 4, 4, 4, 4, 2, 2, 2, 0, 0, 4)
_SIZE, _PASSWORD, _STRINGS = 8, 9, {22: "Value", 23: "Caption"}
_IS_NARROW = 1 << 31
_CLASS_SIZE = 16


def control_text(package: Package, part: str) -> str:
    """What a control shows, or "" if it is of another kind, such as a button."""
    control = package.xml(part)
    if not (kind := _CLASS.fullmatch(control.get("classid", ""))):
        return ""
    stated = {each.get("name", ""): each.get("value", "") for each in control.iterfind("ocxPr")}
    stated = stated or _stored(_contents(package.read(package.target(part, control.get("r:id")))))
    value = "" if stated.get("PasswordChar", "0") != "0" else stated.get("Value", "")
    return f"{TICKED if value == '1' else UNTICKED} {stated.get('Caption', '')} " if kind[1] else value


def _contents(data: bytes) -> bytes:
    compound = compound_in(data)
    return compound.read("contents") if compound else data[_CLASS_SIZE:]


def _stored(data: bytes) -> dict[str, str]:
    mask, at, numbers = int.from_bytes(data[4:12], "little"), 12, {}
    for bit, size in enumerate(_SIZES):
        if mask >> bit & 1 and size:
            at += -at % size
            numbers[bit], at = int.from_bytes(data[at : at + size], "little"), at + size
    at += -at % 4 + 8 * (mask >> _SIZE & 1)
    stated = {"PasswordChar": str(numbers.get(_PASSWORD, 0))}
    for bit, name in _STRINGS.items():
        is_narrow, size = divmod(numbers.get(bit, 0), _IS_NARROW)
        stated[name] = data[at : at + size].decode("latin-1" if is_narrow else "utf-16-le", "replace")
        at += size + -size % 4
    return stated
