"""The equations of MathType and the old Equation Editor as TeX. Their format is MTEF, versions 3 and 5."""

import re
from typing import NamedTuple

from loadstone._text.symbols import as_shown
from loadstone._text.tex import tex_of

_END, _LINE, _CHARACTER, _TEMPLATE, _PILE, _MATRIX, _MARK, _RULER, _FONT, _SIZE = range(10)
_SIZE_NAMES = range(10, 15)
_COLOUR, _COLOUR_DEFINITION, _FONT_DEFINITION, _PREFERENCES, _ENCODING = range(15, 20)
_FUTURE = 100
_NUDGED = 0x8

# Templates, by their selectors in version 5. In a form, the numbers stand for the template's slots.
_FENCES = dict(enumerate(["⟨⟩", "()", "{}", "[]", "||", "‖‖", "⌊⌋", "⌈⌉", "⟦⟧"]))
_INTERVAL, _ROOT, _ARROW, _INTEGRAL, _LIMIT, _SCRIPTS = 9, 10, 14, 15, 23, (27, 28, 29)
_OPERATORS = {16: r"\sum", 17: r"\prod", 18: r"\coprod", 19: r"\bigcup", 20: r"\bigcap", 21: "", 22: ""}
_FORMS = {11: r"\frac{0}{1}", 12: r"\underline{0}", 13: r"\overline{0}", 24: r"\overset{1}{0}"}
_FORMS |= {25: r"\overset{1}{0}", 26: r"\overset{1}{0}", 30: "⟨{0}|{1}⟩", 31: r"\vec{0}", 32: r"\tilde{0}"}
_FORMS |= {33: r"\hat{0}", 34: r"\overset{{⌢}}{0}", 36: r"\cancel{0}", 37: r"\boxed{0}"}
# Those of version 3, each with its variation if its own means something else.
_OLD_SELECTORS: dict[int, tuple[int, int | None]] = {n: (n, None) for n in range(8)}
_OLD_SELECTORS |= {8: (9, 0x22), 9: (9, 0x33), 10: (9, 0x23), 11: (9, 0x12), 12: (9, 0x30), 13: (10, 0)}
_OLD_SELECTORS |= {
    14: (11, 0),
    15: (29, 0),
    16: (12, 0),
    17: (13, 0),
    18: (14, 0x10),
    19: (14, 0),
    20: (14, 1),
}
_OLD_SELECTORS |= {21 + n: (15, n % 3 + 1) for n in range(6)} | {29 + n: (16 + n // 2, 0) for n in range(10)}
_OLD_SELECTORS |= {27: (24, 0), 28: (24, 0), 39: (23, 0), 40: (26, 0), 41: (11, 0), 42: (21, 0), 43: (22, 0)}
_OLD_SELECTORS |= {44: (29, 1), 45: (30, 0), 46: (31, 0), 47: (31, 0), 48: (34, 0)}

_MARKS = {2: r"\dot{%s}", 3: r"\ddot{%s}", 4: r"\dddot{%s}", 5: "%s'", 6: "%s''", 8: r"\tilde{%s}"}
_MARKS |= {9: r"\hat{%s}", 10: r"\not{%s}", 11: r"\vec{%s}", 14: r"\vec{%s}", 17: r"\bar{%s}", 18: "%s'''"}
# MathType's own codes for spaces, and for marks that only line things up.
_SPACE = re.compile("[ \xa0\ueb00-\ueb08\uef00-\uef08]")
_SPACES = re.compile(r"(?:\\ ){2,}")
_PRIVATE = re.compile("[\ue000-\uf8ff]")


class _Object(NamedTuple):
    kind: int
    tex: str


def equation_tex(stream: bytes) -> str | None:
    """Of an object's "Equation Native" stream. None if it is damaged, or of another version."""
    data = stream[int.from_bytes(stream[:2], "little") :]
    try:
        return _SPACES.sub(r"\\ ", _Equation(data).read()) if data[0] in (3, 5) else None
    except (LookupError, ValueError, RecursionError):
        return None


class _Equation:
    def __init__(self, data: bytes) -> None:
        self._data, self._at, self._is_old = data, 5, data[0] == 3

    def read(self) -> str:
        if not self._is_old:
            self._skip_name()  # of the program
            self._at += 1
        return _joined(self._objects(is_top=True))

    def _byte(self) -> int:
        self._at += 1
        return self._data[self._at - 1]

    def _word(self) -> int:
        return self._byte() | self._byte() << 8

    def _long_number(self) -> int:
        return self._word() if (value := self._byte()) == 255 else value

    def _skip(self, count: int) -> None:
        self._at += count

    def _skip_name(self) -> None:
        self._at = self._data.index(0, self._at) + 1

    def _objects(self, *, is_top: bool = False) -> list[_Object]:
        """Up to the record that ends them. Any bytes may follow the whole equation's line or pile."""
        found: list[_Object] = []
        while not (is_top and found and found[-1].kind in (_LINE, _PILE)):
            options, kind = divmod(self._byte(), 16) if self._is_old else (0, self._byte())
            if kind == _END:
                break
            if kind <= _MARK:
                found.append(_Object(kind, self._object(kind, options if self._is_old else self._byte())))
            else:
                self._skip_setting(kind)
        return found

    def _object(self, kind: int, options: int) -> str:
        if options & _NUDGED and self._word() == 0x8080:
            self._skip(4)
        if kind == _CHARACTER:
            return self._character(options)
        if kind == _TEMPLATE:
            return self._template()
        if kind == _MATRIX:
            return self._matrix()
        if kind == _MARK:
            return _MARKS.get(self._byte(), "%s")
        self._skip(2 if kind == _PILE or options & 0x4 else 0)  # its alignment or spacing
        if options & 0x2:
            self._skip(self._data[self._at] == _RULER)  # which need not have a type here
            self._skip_setting(_RULER)
        if kind == _LINE:
            return "" if options & 0x1 else _joined(self._objects())
        lines = [line.tex for line in self._objects()]
        return (
            r"\begin{gathered}" + r" \\ ".join(lines) + r"\end{gathered}"
            if len(lines) > 1
            else "".join(lines)
        )

    def _character(self, options: int) -> str:
        self._skip(1)  # its typeface
        if options & 0x20:
            raise ValueError("The character has only a place in a font.")
        character = as_shown(chr(code), "Symbol") if 0xF020 <= (code := self._word()) <= 0xF0FF else chr(code)
        tex = r"\ " if _SPACE.match(character) else _PRIVATE.sub("\ufffd", tex_of(character))
        if not self._is_old:
            self._skip(bool(options & 0x4) + 2 * bool(options & 0x10))  # its place in its font
        if options & (0x2 if self._is_old else 0x1):
            for mark in self._objects()[:4]:
                tex = mark.tex.replace("%s", tex, 1)
        return tex

    def _template(self) -> str:
        selector, variation = self._byte(), self._byte()
        if self._is_old:
            selector, fixed = _OLD_SELECTORS[selector]
            variation = (variation or 3) if fixed is None else fixed
        elif variation & 0x80:
            variation = variation & 0x7F | self._byte() << 8
        self._skip(1)  # its options
        objects = self._objects()
        slots = [each.tex for each in objects if each.kind != _CHARACTER]
        sign = "".join(each.tex for each in objects if each.kind == _CHARACTER)
        return _filled(selector, variation, [*slots, "", "", ""], sign)

    def _matrix(self) -> str:
        self._skip(3)  # its alignments
        height, width = self._byte(), self._byte()
        self._skip(sum((count + 4) // 4 for count in (height, width)))  # the lines between its cells
        cells = [cell.tex for cell in self._objects()]
        rows = (" & ".join(cells[start : start + width]) for start in range(0, len(cells), width))
        return r"\begin{matrix}" + r" \\ ".join(rows) + r"\end{matrix}"

    def _skip_setting(self, kind: int) -> None:
        if kind == _RULER:
            self._skip(3 * self._byte())
        elif kind == _SIZE:
            self._skip({100: 3, 101: 2}.get(self._byte(), 1))
        elif kind == _FONT and self._is_old:
            self._skip(2)
            self._skip_name()
        elif kind in (_FONT, _COLOUR):
            self._long_number()
            self._skip(kind == _FONT)
        elif kind == _COLOUR_DEFINITION:
            self._skip(8 if (options := self._byte()) & 0x1 else 6)
            if options & 0x4:
                self._skip_name()
        elif kind in (_FONT_DEFINITION, _ENCODING):
            self._skip(kind == _FONT_DEFINITION)
            self._skip_name()
        elif kind == _PREFERENCES:
            self._skip_preferences()
        elif kind >= _FUTURE:
            self._skip(self._long_number())
        elif kind not in _SIZE_NAMES:
            raise ValueError("The record is unknown.")

    def _skip_preferences(self) -> None:
        self._skip(1)
        for _ in range(2):  # sizes and spacings, in half bytes, each of which ends in 15
            count = self._byte()
            while count > 0:
                count -= divmod(self._byte(), 16).count(15)
        for _ in range(self._byte()):  # styles
            self._skip(bool(self._long_number()))


def _joined(objects: list[_Object]) -> str:
    return "".join(each.tex for each in objects)


def _filled(selector: int, variation: int, slots: list[str], sign: str) -> str:
    """A template's TeX. `sign` is its own character, such as an operator."""
    first, second, third, *_ = slots
    if selector in _FENCES:
        left, right = map(tex_of, _FENCES[selector])
        return left * (variation & 1) + first + right * (variation >> 1 & 1)
    if selector == _INTERVAL:
        return "()[]"[variation & 3] + first + "()[]"[variation >> 4 & 3]
    if selector == _ROOT:
        return r"\sqrt" + (second and f"[{second}]") + f"{{{first}}}"
    if selector in _SCRIPTS:
        return "{}" * (variation & 1) + _limits(first, second)
    if selector == _LIMIT:
        return first + _limits(second, third)
    if selector == _ARROW:
        arrow = "⇄" if variation & 0x3 else "←" if variation & 0x30 == 0x10 else "→"
        return arrow + _limits(second, first)
    if selector == _INTEGRAL:
        operator = "\\" + "o" * bool(variation & 0xC) + "i" * max(variation & 0x3, 1) + "nt"
        return f"{operator}{_limits(second, third)}{{{first}}}"
    if selector in _OPERATORS:
        return f"{_OPERATORS[selector] or ''.join(slots[3:]) + sign}{_limits(second, third)}{{{first}}}"
    return _FORMS[selector].format(f"{{{first}}}", f"{{{second}}}")


def _limits(lower: str, upper: str) -> str:
    return (lower and f"_{{{lower}}}") + (upper and f"^{{{upper}}}")
