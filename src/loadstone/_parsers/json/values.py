"""The values of a JSON file, with every digit of a number and every value of a key that comes twice."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from loadstone._errors import Failed
from loadstone._parsers.file import File
from loadstone._parsers.plain import read_lines

_NOT_SPACE = re.compile(r"\S")
# The comments and trailing commas that settings files have, outside strings.
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_RELAXED = re.compile(
    rf'(?P<string>"(?:[^"\\]|\\.)*+"?)|(?P<comment>{_COMMENT})|,(?=(?:\s|{_COMMENT})*+[\]}}])', re.DOTALL
)


class Number(str):
    """A number's own digits, which no float could keep."""

    __slots__ = ()

    def exact(self) -> int | float | str:
        """The number, or its text if a reader that uses floats would round it."""
        digits = self.lstrip("-").replace(".", "", 1)
        if len(digits) > 15 or not digits.isdigit():
            return str(self)
        return float(self) if "." in self else int(self)


class EarlierKey(str):
    """A key that comes again in its object. It equals no other, so a dict keeps its value in its place."""

    __slots__ = ()
    __eq__, __hash__ = object.__eq__, object.__hash__


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) == len(pairs):
        return found
    last = {key: index for index, (key, _) in enumerate(pairs)}
    return {key if last[key] == index else EarlierKey(key): value for index, (key, value) in enumerate(pairs)}


# Not strict: a raw tab or line break inside a string is taken as it stands.
DECODER = json.JSONDecoder(
    parse_int=Number, parse_float=Number, parse_constant=Number, object_pairs_hook=_object, strict=False
)


def values_of(file: File) -> Iterator[Any]:
    """The top-level values. A file whose first lines hold one each is streamed."""
    lines = read_lines(file)
    head: list[str] = []
    filled: list[str] = []
    for line in lines:
        head.append(line)
        filled += [line] if line.strip() else []
        if len(filled) == 2:
            break
    is_named_lines = file.name.lower().endswith((".jsonl", ".ndjson"))
    is_several = len(filled) > 1 and filled[1].strip() not in ("{", "[")
    if is_several and (_is_value(filled[0]) or (is_named_lines and _is_record(filled[1]))):
        return _line_by_line(chain(head, lines), file)
    return iter(_whole("".join(chain(head, lines)), file))


def _is_value(line: str) -> bool:
    try:
        DECODER.decode(line)
    except json.JSONDecodeError:
        return False
    return True


def _is_record(line: str) -> bool:
    return line.startswith("{") and _is_value(line)


def _line_by_line(lines: Iterable[str], file: File) -> Iterator[Any]:
    """One bad line, such as the last of a log that was cut off, costs no other."""
    bad_lines, first_bad = 0, 0
    for number, line in enumerate(lines, 1):
        try:
            if not line.isspace():
                yield DECODER.decode(line)
        except json.JSONDecodeError:
            bad_lines, first_bad = bad_lines + 1, first_bad or number
            if file.options.jq:
                file.omit("not-selected", line)
            else:
                yield line.strip()
    if bad_lines:
        fate = "left out of the query" if file.options.jq else "kept as text"
        file.warn(f"Line {first_bad} is not valid JSON ({bad_lines} in all are not). Such lines were {fate}.")


def _whole(text: str, file: File) -> list[Any]:
    try:
        return list(_one_after_another(text))
    except json.JSONDecodeError:
        file.omit(
            "comments", "\n".join(filter(None, (match["comment"] for match in _RELAXED.finditer(text))))
        )
        # Blanks take the place of what is dropped, so that a fault keeps its line and column.
        relaxed = _RELAXED.sub(lambda match: match["string"] or re.sub(r".", " ", match[0]), text)
    try:
        return list(_one_after_another(relaxed))
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise Failed("corrupt", f"The JSON is not valid at {where}: {error.msg}. Correct it there.") from None


def _one_after_another(text: str) -> Iterator[Any]:
    position = 0
    while start := _NOT_SPACE.search(text, position):
        value, position = DECODER.raw_decode(text, start.start())
        yield value


def scalar(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None else str(value)


def leaves(value: Any) -> list[str]:
    """All its keys and scalars, in order."""
    found, waiting = [], [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, dict):
            waiting += reversed([*chain.from_iterable(each.items())])
        elif isinstance(each, list):
            waiting += reversed(each)
        else:
            found.append(scalar(each))
    return found
