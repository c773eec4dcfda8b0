"""JSONLoader."""

import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from langchain_core.documents import Document

from loadstone.langchain._base import FileLoader


class JSONLoader(FileLoader):
    """A document for each match of a jq query. The metadata is `source` (absolute) and `seq_num` (from 1).

    - `jq_schema`: the query.
    - `content_key`: the key of each match that holds its text.
    - `is_content_key_jq_parsable`: `content_key` is itself a jq query.
    - `metadata_func`: a function from a match and the default metadata to all the metadata.
    - `text_content`: raise for content that is not a string. If false, it is written as one.
    - `json_lines`: the file has a value on each line.
    """

    def __init__(
        self,
        file_path: str | os.PathLike[str],
        jq_schema: str,
        content_key: str | None = None,
        is_content_key_jq_parsable: bool | None = False,
        metadata_func: Callable[[Any, dict[str, Any]], dict[str, Any]] | None = None,
        text_content: bool = True,
        json_lines: bool = False,
    ) -> None:
        self.file_path = Path(file_path).resolve()
        self._query = _Query(jq_schema)
        self._content_key = content_key
        self._content_query = _Query(content_key) if content_key and is_content_key_jq_parsable else None
        self._metadata_func = metadata_func
        self._text_content = text_content
        self._json_lines = json_lines

    def _read(self, warnings: list[str]) -> Iterator[Document]:
        records = (found for value in self._values() for found in enumerate(self._query.matches(value)))
        for number, (place, record) in enumerate(records, 1):
            content = record if self._content_key is None else self._content(record, number, first=not place)
            yield Document(self._text(content), metadata=self._metadata(record, number))

    def _values(self) -> Iterator[Any]:
        with open(self.file_path, encoding="utf-8-sig") as stream:
            yield from map(json.loads, filter(str.strip, stream) if self._json_lines else [stream.read()])

    def _content(self, record: Any, number: int, *, first: bool) -> Any:
        key = self._content_key
        if self._content_query and (isinstance(record, dict) or not first):
            return next(self._content_query.matches(record), None)
        # A null in the first record more likely means a wrong key than an empty text.
        if isinstance(record, dict) and key in record and not (first and record[key] is None):
            return record[key]
        raise ValueError(
            f"Expected the jq schema to result in a list of objects (dict) with the key `{key}`, "
            f"but record {number} of {self.file_path} has none"
        )

    def _text(self, content: Any) -> str:
        if content is None or isinstance(content, str):
            return content or ""
        if self._text_content:
            raise ValueError(
                f"Expected page_content is string, got {type(content)} instead. "
                "Set `text_content=False` to have it written as one."
            )
        if isinstance(content, dict | list):
            return json.dumps(content, ensure_ascii=False) if content else ""
        return str(content)

    def _metadata(self, record: Any, number: int) -> dict[str, Any]:
        defaults = {"source": str(self.file_path), "seq_num": number}
        metadata = self._metadata_func(record, defaults) if self._metadata_func else defaults
        if not isinstance(metadata, dict):
            raise ValueError(f"Expected the metadata_func to return a dict but got `{type(metadata)}`")
        return metadata


class _Query:
    def __init__(self, query: str) -> None:
        import jq  # type: ignore[import-not-found]

        jq.compile(query)  # so that an error quotes the caller's query alone
        # jq keeps a long integer's digits, but its binding would round them: so it hands over text.
        self._program = jq.compile(f"({query}\n) | tojson")

    def matches(self, value: Any) -> Iterator[Any]:
        return (json.loads(text, parse_float=_number) for text in self._program.input_value(value))


def _number(digits: str) -> float:
    """To jq, 2.0 is 2."""
    number = float(digits)
    return int(number) if number.is_integer() else number
