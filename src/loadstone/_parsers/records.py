"""JSON values with their numbers as typed, and those values as `key: value` lines."""

from __future__ import annotations

import json
from json.encoder import encode_basestring
from typing import Any

from loadstone._parsers.file import File
from loadstone._parsers.limits import too_deep


class Number(str):
    """A number's own digits, which no float could keep."""

    __slots__ = ()

    def exact(self) -> int | float | str:
        """The number, or its text if a reader that uses floats would round it."""
        digits = self.lstrip("-").replace(".", "", 1)
        if len(digits) > 15 or not digits.isdigit():
            return str(self)
        return float(self) if "." in self else int(self)


# Not strict: a raw tab or line break inside a string is taken as it stands.
DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=Number, strict=False)


def record_text(value: Any, file: File) -> str:
    """A string as it is; an object as a line for each key that has a value, nested ones indented."""
    return "\n".join(_lines(value, 0, file)) if isinstance(value, dict | list) else _scalar(value)


def _lines(container: dict[str, Any] | list[Any], depth: int, file: File) -> list[str]:
    if depth >= file.options.max_nesting:
        raise too_deep(file)
    indent = "  " * depth
    lines = []
    if isinstance(container, dict):
        for key, value in container.items():
            if isinstance(value, dict | list):
                nested = _lines(value, depth + 1, file)
                lines += [f"{indent}{key}:", *nested] if nested else []
            elif value is not None and value != "":
                lines.append(f"{indent}{key}: {value if isinstance(value, str) else _scalar(value)}")
        return lines
    for item in container:
        if isinstance(item, dict | list):
            nested = _lines(item, depth + 1, file)
            lines += [f"{indent}- {nested[0].lstrip()}", *nested[1:]] if nested else []
        else:
            # A null keeps its place in a list, where position may carry meaning.
            lines.append(f"{indent}- {'null' if item is None else _scalar(item)}")
    return lines


def _scalar(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None else str(value)


def as_json(value: Any) -> str:
    """`json.dumps` has no way to write a number as it was typed."""
    if isinstance(value, str):
        return value if isinstance(value, Number) else encode_basestring(value)
    # A comprehension would take a second frame for each level, and halve the depth that can be read.
    items = []
    if isinstance(value, dict):
        for key, item in value.items():
            items.append(f"{encode_basestring(key)}:{as_json(item)}")
        return f"{{{','.join(items)}}}"
    if isinstance(value, list):
        items += map(as_json, value)
        return f"[{','.join(items)}]"
    return _scalar(value) or "null"
