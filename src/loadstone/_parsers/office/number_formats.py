"""A number as Excel shows it under a format code (ECMA-376 Part 1, 18.8.31), but never as another number.

So a sign that only a colour shows is written, and a number that would be rounded to zero gets more decimals.
Dates and times are ISO. A library would give none of that, and xlfmt, the best that we tried, is only at 0.1.
"""

import math
import operator
import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

# The codes that files name only by number. Excel spells out a currency; libraries mean dollars.
BUILT_IN = {
    **dict(enumerate(("General", "0", "0.00", "#,##0", "#,##0.00"))),
    **dict(enumerate(("0%", "0.00%", "0.00E+00", "# ?/?", "# ??/??"), 9)),
    **dict(enumerate(("mm:ss", "[h]:mm:ss", "mm:ss.0", "##0.0E+0", "@"), 45)),
    **dict(enumerate(("0", "0.00", "#,##0", "#,##0.00"), 59)),
    **dict(enumerate(("0%", "0.00%", "# ?/?", "# ??/??"), 67)),
    **dict.fromkeys((37, 38, 41), "#,##0;(#,##0)"),
    **dict.fromkeys((39, 40, 43), "#,##0.00;(#,##0.00)"),
    **dict.fromkeys((5, 6, 42), "$#,##0;($#,##0)"),
    **dict.fromkeys((7, 8, 44), "$#,##0.00;($#,##0.00)"),
    **dict.fromkeys(
        (*range(14, 18), 22, *range(27, 32), 36, *range(50, 59), *range(71, 75), 77, 81), "y-m-d"
    ),
    **dict.fromkeys((*range(18, 22), *range(32, 36), 75, 76, 78), "h:mm:ss"),
    79: "[h]:mm:ss",
    80: "mm:ss.0",
}

_LONGEST_CODE = 255
_MOST_DECIMALS = 12
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)
# Lifts a half that binary fractions store as a little less.
_HALF_UP = 1 + 2**-50
_DAY = 86_400
_LAST_DAY = 2_957_003

_TOKEN = re.compile(
    r"""
    "(?P<quoted>[^"]*)"? | [\\!](?P<escaped>.) | \[\$(?P<currency>[^\]-]*)[^\]]*\] | (?P<space>[_*].?)
    | \[(?P<condition>[<>=]{1,2}\s*-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\] | \[(?P<elapsed>h+|m+|s+)\]
    | (?P<colour>\[[^\]]*\]) | (?P<general>general|standard|g/[^\W\d]+) | (?P<exponent>e[-+](?=[0#?]))
    | (?P<clock>h+|s+|am/pm|a/p) | (?P<month>m+) | (?P<date>y+|d+|a{3,}) | (?P<digit>[0#?])
    | (?P<mark>[.,%/@;]) | (?P<other>.)
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_LITERALS = ("quoted", "escaped", "currency", "other")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "<>": operator.ne,
    "=": operator.eq,
}
_SIGN = re.compile(r"[-−–(<▼▽↓△]|\b[CD][RB]\b", re.IGNORECASE)
# Nothing but a currency, or a dash in place of the number.
_BLANK = re.compile(r"^[\s$€£¥]*$|(?<!\w)[-–—]|[-–—](?!\w)")
_WORD = re.compile(r"[^\W\d]+")
_CALENDAR = frozenset({"date", "month", "clock", "elapsed"})
# The only digits that a date or a time has. Others show that its letters are a unit, as in `CHF 0.00`.
_SPLIT_SECONDS = re.compile(r"(?<=s)[.,]0++(?![.,#])", re.IGNORECASE)


class _Token(NamedTuple):
    # A group of `_TOKEN`, a mark itself, or "text" for what is shown as it stands.
    kind: str
    text: str


def formatted(number: float, code: str, *, is_1904: bool = False) -> str:
    return formatter(code, is_1904)(float(number))


@lru_cache(maxsize=256)
def formatter(code: str, is_1904: bool = False) -> Callable[[float], str]:
    """For the many numbers that have one format."""
    if not (sections := _sections(code)):
        return general
    first, has_conditions = sections[0], any(section.condition for section in sections)
    is_usual = first.has_number and not has_conditions
    positive = [_section_for(10.0**power, sections) for power in range(-3, 13)]
    signed = [each for each in sections if each not in positive and each.shows_sign(positive[3].literal)]

    def write(number: float) -> str:
        if not math.isfinite(number):
            return general(number)
        section = first if is_usual and number > 0 else _section_for(number, sections)
        if section.is_calendar:
            return _moment(number, section, is_1904=is_1904)
        text = " ".join(section.write(abs(number)).split())
        if not section.has_number:
            return text if number in (0, 1) else f"{text} ({general(number)})"
        return f"-{text}" if number < 0 and not (section in signed or _is_noise(number, section)) else text

    return write


def formatted_text(text: str, code: str) -> str:
    """With the words that a format such as `@" (draft)"` puts around it."""
    tokens = next((tokens for tokens in _split(code) if ("@", "@") in tokens), None) if "@" in code else None
    return "".join(text if kind == "@" else shown for kind, shown in tokens) if tokens else text


def hides(code: str) -> bool:
    """Whether it shows no number at all, as ";;;" does. With a fourth section that is empty, nor any text."""
    return ";" in code and not any(token.text.strip() for tokens in _split(code)[:3] for token in tokens)


def mask_of(number: float, code: str) -> str | None:
    """What shows in place of a number, as "<5" may. Words for 0 and 1, such as "Yes", are no mask."""
    section = _section_for(number, _sections(code) or [_GENERAL])
    return None if section.has_number or number in (0, 1) else " ".join(section.literal.split())


def may_mask(code: str) -> bool:
    return any(not (section.has_number or section.says_nothing) for section in _sections(code))


def contradicts(text: str, number: float) -> bool:
    """Whether a plain figure, amount or percentage is further from a number than rounding explains."""
    digits = text.replace(",", "").strip("$€£¥% ")
    try:
        shown, meant = float(digits), number * 100 if text[-1] == "%" else number
    except ValueError:
        return False
    if shown == meant or "e" in digits.lower():
        return False
    return not math.isclose(shown, meant, abs_tol=0.51 * 10.0 ** -len(digits.partition(".")[2]))


def general(number: float) -> str:
    """To Excel's 15 digits, which hides the noise of binary fractions."""
    return str(int(number)) if number.is_integer() and abs(number) < 2**53 else f"{number:.15g}"


@lru_cache(maxsize=1024)
def _split(code: str) -> list[list[_Token]]:
    sections: list[list[_Token]] = [[]]
    for match in _TOKEN.finditer(code[:_LONGEST_CODE]):
        kind = match.lastgroup or ""
        if match[0] == ";":
            sections.append([])
        elif kind in _LITERALS or kind == "space":
            sections[-1].append(_Token("text", " " * (match[0] == "_ ") if kind == "space" else match[kind]))
        elif kind != "colour":
            sections[-1].append(_Token(match[0] if kind == "mark" else kind, match[kind]))
    return sections


class _Section:
    """One of a code's parts: for positive numbers, negative ones or zero, unless it has a condition."""

    def __init__(self, tokens: Sequence[_Token]) -> None:
        self.condition = next((_condition(text) for kind, text in tokens if kind == "condition"), None)
        self.tokens = tokens = [token for token in tokens if token.kind != "condition"]
        self.kinds = kinds = {token.kind for token in tokens}
        self.literal = literal = "".join(text if kind == "text" else " " for kind, text in tokens)
        has_digits = "digit" in kinds and any(
            text != "?" or not _SIGN.search(literal) for _, text in _digits(tokens)
        )
        unquoted = "".join(text for kind, text in tokens if kind != "text")
        is_figure = "general" in kinds or re.search("[0#?]", _SPLIT_SECONDS.sub("", unquoted))
        self.is_calendar = bool(kinds & _CALENDAR) and not is_figure
        self.has_number = has_digits or self.is_calendar or bool(kinds & {"general", "@"})
        self.says_nothing = not self.has_number and bool(_BLANK.search(literal))
        self.write = _writer(tokens) if has_digits and "general" not in kinds else self._with_general

    def shows_sign(self, positive: str) -> bool:
        """Whether its text tells it from that of positive numbers, by a mark or as "S" does from "N"."""
        words, usual = _WORD.findall(self.literal.lower()), _WORD.findall(positive.lower())
        has_mark = len(_SIGN.findall(self.literal)) > len(_SIGN.findall(positive))
        return has_mark or bool(words and usual and words != usual and not self.condition)

    def _with_general(self, number: float) -> str:
        shown = general(number * 100 if "%" in self.kinds else number)
        return "".join(
            shown if kind in ("general", "@") else text for kind, text in self.tokens if kind != "digit"
        )


def _condition(text: str) -> Callable[[float], bool]:
    limit = text.lstrip("<>=")
    compare, bound = _COMPARISONS.get(text.removesuffix(limit), operator.eq), float(limit)
    return lambda number: compare(number, bound)


@lru_cache(maxsize=256)
def _sections(code: str) -> list[_Section]:
    parts = [tokens for index, tokens in enumerate(_split(code)[:3]) if not index or ("@", "@") not in tokens]
    if code.lower() in ("", "general"):
        return []
    return list(map(_Section, parts))


_GENERAL = _Section([_Token("general", "")])


def _section_for(number: float, sections: list[_Section]) -> _Section:
    first = chosen = sections[0]
    if first.condition or (len(sections) > 1 and sections[1].condition):
        usual = (number > 0, number < 0 or len(sections) == 2, True)
        holding = (
            each
            for each, holds in zip(sections, usual, strict=False)
            if (each.condition(number) if each.condition else holds)
        )
        chosen = next(holding, _GENERAL)
    elif number <= 0 and (index := 1 if number else 2) < len(sections):
        chosen = sections[index]
    if chosen.says_nothing:
        return _GENERAL if first.says_nothing or not first.has_number else first
    return chosen


def _is_noise(number: float, section: _Section) -> bool:
    return "exponent" not in section.kinds and "digit" in section.kinds and _is_residue(number)


def _is_residue(number: float) -> bool:
    """Whether it is what binary arithmetic leaves of a zero: tiny, and with more digits than anyone types."""
    return abs(number) < 1e-8 and float(f"{number:.9g}") != number


def _digits(tokens: Sequence[_Token]) -> list[_Token]:
    return [token for token in tokens if token.kind == "digit"]


def _writer(tokens: Sequence[_Token]) -> Callable[[float], str]:
    shape = "".join(
        {"digit": "0", "exponent": "E", "/": "/"}.get(kind) or _shape_of(kind, text) for kind, text in tokens
    )
    if match := re.search(r"(?:(0[0,]*)[^0]+)?(0+) ?/ ?(0+|9[09]*)", shape):
        return _Fractions(tokens, match).write
    return _Decimals(tokens, shape).write


def _shape_of(kind: str, text: str) -> str:
    if kind == "text":
        return "9" if text.isdecimal() else " " if text == " " else "x"
    return kind if kind in (".", ",") else "x"


def _joined(tokens: Sequence[_Token]) -> str:
    return "".join(token.text for token in tokens)


class _Decimals:
    """Writes a number into a section's places for digits, between which there may be any text."""

    def __init__(self, tokens: Sequence[_Token], shape: str) -> None:
        end = shape.find("E") if "E" in shape else len(shape)
        point = shape.find(".", 0, end)
        if point < 0 or not re.search(r"0,*\.|\.0", shape[: point + 2]):
            point = shape.rfind("0", 0, end) + 1
        start, last = min(shape.index("0"), point), max(shape.rfind("0", 0, end) + 1, point)
        scaling = re.match(r"\.?(,*)", shape[last:end])
        after = last + scaling.end() if scaling else last
        thousands = shape.count(",", last, after) + len(shape[:point]) - len(shape[:point].rstrip(","))
        self._power = 2 * sum(token.kind == "%" for token in tokens) - 3 * thousands
        self._is_grouped = "0,0" in re.sub(",+", ",", shape[start:point])
        self._before, self._after = _joined(tokens[:start]), _joined(tokens[after:end])
        self._whole = [token for token in tokens[start:point] if token.kind != ","]
        self._fraction = [token for token in tokens[point + 1 : last] if token.kind != ","]
        self._is_mask = any(token.kind != "digit" for token in self._whole)
        whole, fraction = _joined(_digits(self._whole)), _joined(_digits(self._fraction))
        self._least_whole, self._most_whole = len(whole.lstrip("#?")), len(whole)
        self._least_decimals, self._decimals = len(fraction.rstrip("#?")), len(fraction)
        self._exponent = tokens[end:]
        # Most formats are Python's too, for a number that is neither rounded to zero nor past 15 digits.
        is_simple = (
            not (self._exponent or self._is_mask)
            and self._least_whole < 2
            and len(self._fraction) == self._least_decimals
        )
        self._spec = f"{',' * self._is_grouped}.{self._decimals}f"
        self._factor = 10.0 ** min(self._power, 99) * _HALF_UP if is_simple else 0
        self._least, self._most = 10.0**-self._decimals, 10.0 ** (12 - self._decimals)

    def write(self, number: float) -> str:
        if self._least < (scaled := number * self._factor) < self._most:
            return self._before + format(scaled, self._spec) + self._after
        exact = Decimal(general(number)).scaleb(self._power, _EXACT)
        suffix = self._after
        if self._exponent:
            step = max(self._most_whole, 1)
            power = Context(prec=15).plus(exact).adjusted() // step * step if exact else 0
            if self._rounded(exact.scaleb(-power)) >= 10**step:
                power += step
            exact, suffix = exact.scaleb(-power), suffix + self._written_exponent(power)
        elif _is_residue(number):
            exact = Decimal(0)
        if exact and exact.adjusted() < -_MOST_DECIMALS:
            return f"{self._before}{general(float(exact))}{suffix}"
        whole, _, fraction = f"{self._rounded(exact):f}".partition(".")
        fraction = fraction.rstrip("0").ljust(self._least_decimals, "0")
        return self._before + self._written_whole(whole) + self._written_fraction(fraction) + suffix

    def _rounded(self, exact: Decimal) -> Decimal:
        """What would be rounded to zero keeps two digits."""
        rounded = exact.quantize(_unit(self._decimals), context=_EXACT)
        return rounded or exact.quantize(_unit(1 - exact.adjusted()), context=_EXACT)

    def _written_whole(self, digits: str) -> str:
        digits = digits.zfill(self._least_whole)
        if not self._is_mask:
            return f"{int(digits):0{len(digits) + (len(digits) - 1) // 3},}" if self._is_grouped else digits
        pieces, left = [], list(digits)
        for kind, text in reversed(self._whole):
            pieces.append(text if kind != "digit" else left.pop() if left else "")
        return "".join([*left, *reversed(pieces)])

    def _written_fraction(self, digits: str) -> str:
        if len(self._fraction) > self._decimals:
            left = iter(digits)
            digits = "".join(
                [next(left, "") if kind == "digit" else text for kind, text in self._fraction] + [*left]
            )
        return f".{digits}" if digits else ""

    def _written_exponent(self, power: int) -> str:
        (_, mark), *rest = self._exponent
        sign = "-" if power < 0 else mark[1].strip("-")
        digits = str(abs(power)).zfill(_joined(_digits(rest)).count("0"))
        return f"{mark[0]}{sign}{digits}{_joined([token for token in rest if token.kind != 'digit'])}"


@lru_cache(maxsize=64)
def _unit(decimals: int) -> Decimal:
    return Decimal(1).scaleb(-decimals)


class _Fractions:
    """As in `# ??/??`, `?/?` and `# ?/16`."""

    def __init__(self, tokens: Sequence[_Token], shape: re.Match[str]) -> None:
        self._before, self._after = _joined(tokens[: shape.start()]), _joined(tokens[shape.end() :])
        self._is_mixed = bool(shape[1])
        below = _joined(tokens[shape.start(3) : shape.end(3)])
        self._fixed = int(below) if below.isdecimal() else 0
        self._largest = 10 ** min(len(below), 7) - 1

    def write(self, number: float) -> str:
        if self._fixed:
            above, below = math.floor(Fraction(number) * self._fixed + Fraction(1, 2)), self._fixed
        else:
            above, below = Fraction(number).limit_denominator(self._largest).as_integer_ratio()
        whole, rest = divmod(above, below) if self._is_mixed else (0, above)
        text = f"{whole or ''} {rest}/{below}".lstrip() if rest else str(whole)
        return self._before + (text if above else general(number)) + self._after


def _moment(days: float, section: _Section, *, is_1904: bool) -> str:
    has_date = "date" in section.kinds or not section.kinds & {"clock", "elapsed"}
    if abs(days) > _LAST_DAY or (days < 0 and has_date):
        return general(days)
    decimals = min(len(_digits(section.tokens)), 3)
    span = timedelta(seconds=round(abs(days) * _DAY, decimals))
    # A clock would show 26 hours as 2. Past a year they are a date, of which it shows the time.
    if "elapsed" in section.kinds or days < 0 or (not has_date and 0 < span.days < 367):
        return "-" * (days < 0) + _elapsed(span, section.tokens, decimals)
    # Excel counts 29 February 1900, which never was.
    start = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 31 if days < 60 else 30)
    day, _, time = (
        (start + span).isoformat(timespec="milliseconds" if span.microseconds else "seconds").partition("T")
    )
    if not span.days and not (has_date and is_1904):
        return time
    return day if time == "00:00:00" else f"{day}T{time}"


def _elapsed(span: timedelta, tokens: Sequence[_Token], decimals: int) -> str:
    sizes = {"h": 3600, "m": 60, "s": 1}
    left = total = span.days * _DAY + span.seconds
    fraction, pieces = iter(f"{span.microseconds:06}"), []
    for kind, text in tokens:
        if kind in ("elapsed", "clock", "month") and (size := sizes.get(text[0].lower())):
            count, left = divmod(left, size)
            pieces.append(str(count).zfill(len(text)))
        else:
            pieces.append(next(fraction, "0") if kind == "digit" else text)
    if (not left or left < total) and any(token.kind == "elapsed" for token in tokens):
        return "".join(pieces).strip()
    seconds = f"{total % 60 + span.microseconds / 1e6:0{2 + bool(decimals) + decimals}.{decimals}f}"
    return f"{total // 3600}:{total // 60 % 60:02}:{seconds}"
