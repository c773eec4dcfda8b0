"""JSON and JSON Lines: a part for each record, or for each match of a jq query."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from loadstone._errors import Failed
from loadstone._model import Metadata, Part
from loadstone._parsers.decoding import read_lines
from loadstone._parsers.file import File
from loadstone._parsers.json_query import matches
from loadstone._parsers.records import DECODER, Number, record_text
from loadstone._parsers.tables.columns import Columns

_NOT_SPACE = re.compile(r"\S")
# The comments and trailing commas that settings files have, outside strings.
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_RELAXED = re.compile(
    rf'(?P<string>"(?:[^"\\]|\\.)*+"?)|{_COMMENT}|,(?=(?:\s|{_COMMENT})*+[\]}}])', re.DOTALL
)


def parse(file: File) -> Iterator[Part]:
    columns = Columns(file)
    has_text = False
    for number, record in enumerate(_records(file), 1):
        metadata: Metadata = {"row": number}
        if columns.are_chosen and isinstance(record, dict):
            record = _chosen(record, columns, metadata, file)
        text = record_text(record, file)
        has_text = has_text or bool(text)
        yield Part(text, metadata, verbatim=True)
    columns.check(has_text)


def _records(file: File) -> Iterator[Any]:
    values = _values(file)
    if file.options.jq:
        return matches(file.options.jq, values)
    first = list(islice(values, 2))
    return iter(first[0]) if len(first) == 1 and isinstance(first[0], list) else chain(first, values)


def _values(file: File) -> Iterator[Any]:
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
    if len(filled) > 1 and (_is_value(filled[0]) or (is_named_lines and _is_record(filled[1]))):
        return _line_by_line(chain(head, lines), file)
    return iter(_whole("".join(chain(head, lines))))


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
            if not file.options.jq:
                yield line.strip()
    if bad_lines:
        fate = "left out of the query" if file.options.jq else "kept as text"
        file.warn(f"Line {first_bad} is not valid JSON ({bad_lines} in all are not). Such lines were {fate}.")


def _whole(text: str) -> list[Any]:
    try:
        return list(_one_after_another(text))
    except json.JSONDecodeError:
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


def _chosen(record: dict[str, Any], columns: Columns, metadata: Metadata, file: File) -> dict[str, Any]:
    """The keys that belong in the text. Those that belong in the metadata are added to it."""
    content = {}
    for key, value in record.items():
        in_text, field = columns.place(key)
        if in_text:
            content[key] = value
        if field and isinstance(value, Number):
            metadata[field] = value.exact()
        elif field:
            metadata[field] = value if isinstance(value, bool) else record_text(value, file)
    return content
