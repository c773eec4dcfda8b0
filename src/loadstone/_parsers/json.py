"""JSON and JSON Lines: a part for each record, or for each match of a jq query."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from json.encoder import encode_basestring
from typing import Any

from loadstone._errors import Failed, Skipped
from loadstone._model import Metadata, Part
from loadstone._parsers.file import File, too_deep
from loadstone._parsers.plain import read_lines
from loadstone._parsers.tables.rows import Columns

_PATH = re.compile(r"\.[\w.\[\]]*(?<!\.)")
# One step of the path that a query opens with: a key, "[]" or an index.
_STEP = re.compile(r'(?:[\s|(]|\[(?=\s*[.(]))*(?:\.(\w+)|\.?\[?"([^"\\]*)"\]?|\.?\[(\d*)\])\??')
# Variables that are set before the path, as in ".site as $site | .tickets[]".
_BINDINGS = re.compile(r"(?:\s*\.[\w.]*\s+as\s+\$\w+\s*\|(?=\s*[^\s$]))*")
_KEYS_OF_QUERY = re.compile(r'"(?:[^"\\]|\\.)*"|\.([A-Za-z_]\w*)')
_NOT_SPACE = re.compile(r"\S")
# The comments and trailing commas that settings files have, outside strings.
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_RELAXED = re.compile(
    rf'(?P<string>"(?:[^"\\]|\\.)*+"?)|{_COMMENT}|,(?=(?:\s|{_COMMENT})*+[\]}}])', re.DOTALL
)


class _Number(str):
    """A number's own digits, which no float could keep."""

    __slots__ = ()

    def exact(self) -> int | float | str:
        """The number, or its text if a reader that uses floats would round it."""
        digits = self.lstrip("-").replace(".", "", 1)
        if len(digits) > 15 or not digits.isdigit():
            return str(self)
        return float(self) if "." in self else int(self)


# Not strict: a raw tab or line break inside a string is taken as it stands.
_DECODER = json.JSONDecoder(parse_int=_Number, parse_float=_Number, parse_constant=_Number, strict=False)


def parse(file: File) -> Iterator[Part]:
    columns = Columns(file)
    has_text = False
    for number, record in enumerate(_records(file), 1):
        metadata: Metadata = {"row": number}
        if columns.are_chosen and isinstance(record, dict):
            record = _chosen(record, columns, metadata, file)
        text = _record_text(record, file)
        has_text = has_text or bool(text)
        yield Part(text, metadata, verbatim=True)
    columns.check(has_text)


def _records(file: File) -> Iterator[Any]:
    values = _values(file)
    if file.options.jq:
        return _matches(file.options.jq, values)
    first = list(islice(values, 2))
    if first == [[]]:
        raise Skipped("no-records", "Its list is empty.")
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
        _DECODER.decode(line)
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
                yield _DECODER.decode(line)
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
        value, position = _DECODER.raw_decode(text, start.start())
        yield value


def _chosen(record: dict[str, Any], columns: Columns, metadata: Metadata, file: File) -> dict[str, Any]:
    """The keys that belong in the text. Those that belong in the metadata are added to it."""
    content = {}
    for key, value in record.items():
        in_text, field = columns.place(key)
        if in_text:
            content[key] = value
        if field and isinstance(value, _Number):
            metadata[field] = value.exact()
        elif field:
            metadata[field] = value if isinstance(value, bool) else _record_text(value, file)
    return content


def _matches(query: str, values: Iterable[Any]) -> Iterator[Any]:
    import jq  # type: ignore[import-not-found]

    # In a plain path, a list that a record lacks is no error.
    lenient = "." + re.sub(r"\.?\[\]", "|values|.[]", query).lstrip(".") if _PATH.fullmatch(query) else query
    # jq keeps a number's digits, but its binding would round them: so text goes in, and text comes out.
    program = jq.compile(f"({lenient}\n) | tojson")
    is_matched = has_nulls = fits = False
    for index, value in enumerate(values):
        # jq refuses half a surrogate pair.
        text = _as_json(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        try:
            for match in program.input_text(text):
                is_matched, has_nulls = is_matched or match != "null", has_nulls or match == "null"
                yield _DECODER.decode(match)
        except ValueError as error:
            cause = " ".join(str(error).split())[:300]
            advice = "Correct the query; []? passes over a list that some records lack."
            raise Failed("bad-query", f"--jq failed: {cause}. {advice}") from None
        fits = fits or (not is_matched and _fits(query, value, is_record=index > 0))
    if fits and not (is_matched or has_nulls):
        raise Skipped(
            "no-records", f"The list of --jq {query!r} is there, but it is empty or no record passes."
        )
    if not is_matched:
        raise Failed("no-match", f"Nothing in the file matches --jq {query!r}. Check the query's keys.")


def _fits(query: str, value: Any, *, is_record: bool) -> bool:
    """Whether a query that gave nothing found its list. If not, it is mistyped or the file is wrong."""
    start = position = bindings.end() if (bindings := _BINDINGS.match(query)) else 0
    found, has_records = [value], False
    while step := _STEP.match(query, position):
        key, index, position = step[1] or step[2], step[3], step.end()
        if index is None:
            found = [each[key] for each in found if isinstance(each, dict) and key in each]
        elif found and all(each in ([], {}) for each in found):
            return True
        else:
            lists = (list(each.values()) if isinstance(each, dict) else each for each in found)
            chosen = slice(int(index), int(index) + 1) if index else slice(None)
            found = [item for each in lists if isinstance(each, list) for item in each[chosen]]
            has_records = has_records or bool(found)
    if position == start:  # it opens with a filter or a function
        text, keys = _as_json(value), filter(None, _KEYS_OF_QUERY.findall(query, start))
        return is_record or isinstance(value, list) or value == {} or any(f'"{key}":' in text for key in keys)
    is_filtered = has_records and re.search(r"select|empty|values", query[position:])
    return bool(is_filtered) or any(each is not None for each in found)


def _record_text(value: Any, file: File) -> str:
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


def _as_json(value: Any) -> str:
    """`json.dumps` has no way to write a number as it was typed."""
    if isinstance(value, str):
        return value if isinstance(value, _Number) else encode_basestring(value)
    # A comprehension would take a second frame for each level, and halve the depth that can be read.
    items = []
    if isinstance(value, dict):
        for key, item in value.items():
            items.append(f"{encode_basestring(key)}:{_as_json(item)}")
        return f"{{{','.join(items)}}}"
    if isinstance(value, list):
        items += map(_as_json, value)
        return f"[{','.join(items)}]"
    return _scalar(value) or "null"
