"""What XLS and XLSB store alike."""

import struct
from collections.abc import Iterable, Mapping
from itertools import pairwise

from loadstone._parsers.lost_text import Passage
from loadstone._parsers.office.model import Look
from loadstone._parsers.office.sheets.sheet import Rich, look_of

ERRORS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}
_DOUBLE, _HIGH_HALF = struct.Struct("<d"), struct.Struct("<4xi")
_STRUCK, _BOLD_WEIGHT = 0x08, 600


def rk_number(packed: int) -> float:
    """30 bits of a whole number or of a double, perhaps in hundredths. `packed` is signed."""
    value: float = float(packed >> 2) if packed & 2 else _DOUBLE.unpack(_HIGH_HALF.pack(packed & ~3))[0]
    return value / 100 if packed & 1 else value


def flag_text(value: int, *, is_error: bool) -> str:
    return ERRORS.get(value, "#N/A") if is_error else "TRUE" if value else "FALSE"


def font_look(name: str, flags: int, weight: int, position: int) -> Look:
    shift = {1: 1, 2: -1}.get(position, 0)
    return look_of(name, bold=weight >= _BOLD_WEIGHT, struck=bool(flags & _STRUCK), shift=shift)


def in_runs(text: str, starts: Iterable[tuple[int, ...]], looks: Mapping[int, Look], guide: str = "") -> Rich:
    """`starts` has where each run begins, in UTF-16's units, and its font."""
    units = text.encode("utf-16-le")
    edges = [(0, -1), *sorted((2 * at, font) for at, font, *_ in starts), (len(units), -1)]
    runs = [
        (units[at:end].decode("utf-16-le", "replace"), looks.get(font))
        for (at, font), (end, _) in pairwise(edges)
    ]
    return Rich([run for run in runs if run[0]], guide)


def pieces_of(text: str | Rich) -> Passage:
    """For the second reading."""
    return (text,) if isinstance(text, str) else [run for run, _ in text.runs]
