"""Running --jq. A plain path is followed here, which keeps numbers exact and needs no jq."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from loadstone._errors import Failed
from loadstone._parsers.file import File
from loadstone._parsers.records import DECODER, with_numbers

_STEP = re.compile(
    r"""\.(?P<key>[A-Za-z_]\w*) | \.?\["(?P<quoted>[^"\\]*)"\] | \.?\[(?P<index>-?\d{1,9})?\]""",
    re.ASCII | re.VERBOSE,
)
_LONG_INTEGER = re.compile(r"(?<=[\[ ])-?\d{16,}(?=[,\]}])")


def matches(query: str, values: Iterable[Any], file: File) -> Iterator[Any]:
    query = query.strip()
    is_path = query == "." or (query.startswith(".") and not _STEP.sub("", query))
    steps = list(_STEP.finditer(query))
    found = (
        (m for value in values for m in _follow(steps, value)) if is_path else _run_jq(query, values, file)
    )
    is_matched = False
    for match in found:
        is_matched = is_matched or match is not None
        yield match
    if not is_matched:
        raise Failed("no-match", f"Nothing in the file matches --jq {query!r}. Check the query's keys.")


def _follow(steps: list[re.Match[str]], value: Any) -> Iterator[Any]:
    if not steps:
        yield value
        return
    step, *rest = steps
    key, index = step["key"] or step["quoted"], step["index"]
    if isinstance(value, dict) and index is None:
        children = list(value.values()) if key is None else [value.get(key)]
    elif isinstance(value, list) and key is None:
        children = value if index is None else value[int(index) :][:1] if -int(index) <= len(value) else []
    elif value is None:
        children = []
    else:
        found = {"dict": "an object", "list": "an array"}.get(type(value).__name__, "a single value")
        raise Failed(
            "bad-query", f"The step {step[0]!r} of --jq does not apply to {found}. Correct the query."
        )
    for child in children:
        yield from _follow(rest, child)


def _run_jq(query: str, values: Iterable[Any], file: File) -> Iterator[Any]:
    try:
        import jq  # type: ignore[import-not-found]
    except ImportError:
        raise Failed("bad-query", "Only plain paths work without the jq package: pip install jq") from None
    program = jq.compile(query)
    is_exact = True
    for value in values:
        text = json.dumps(with_numbers(value))
        if is_exact and any(abs(int(number)) > 2**53 for number in _LONG_INTEGER.findall(text)):
            is_exact = False
            file.warn(
                "jq may round this file's integers above 2^53. A plain path such as .items[] keeps them."
            )
        try:
            for match in program.input_text(text):
                yield DECODER.decode(json.dumps(match))
        except ValueError as error:
            raise Failed("bad-query", f"--jq failed: {' '.join(str(error).split())[:300]}") from None
