"""Markdown, whose front matter becomes metadata."""

import re
from collections.abc import Iterator
from typing import Any

from loadstone._model import Metadata, Part
from loadstone._parsers.file import File
from loadstone._parsers.plain import read_text
from loadstone._text import title_of
from loadstone._text.dates import iso_date

_FRONT_MATTER = re.compile(
    r"---[ \t]*\n(?P<yaml>(?:[^\n]*+\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)"
    r"|\+\+\+[ \t]*\n(?P<toml>(?:[^\n]*+\n)*?)\+\+\+[ \t]*(?:\n|$)"
)
_FIELD = re.compile(r"^([A-Za-z][\w-]*+)[ \t]*:[ \t]+(\S[^\n]*)", re.MULTILINE)
_NO_FIELD = re.compile(r"^(?![\w-]++[ \t]*:)[^\s#-]", re.MULTILINE)
# An embedded picture is no text. A short one may be an example of the syntax.
_INLINE_DATA = re.compile(r"data:[\w/+.-]{1,50};base64,[\w+/=]{200,}+")
_KEYS = {
    "title": ("title",),
    "date": ("date", "published", "pubdate", "created"),
    "description": ("description", "summary"),
    "authors": ("authors", "author"),
    "language": ("language", "lang"),
}


def parse(file: File) -> Iterator[Part]:
    text = without_inline_data(read_text(file)).lstrip("\n")
    metadata: Metadata = {}
    if (match := _FRONT_MATTER.match(text)) and (fields := _fields(match, file)) is not None:
        metadata = _metadata(fields, file)
        # A file with nothing but front matter has its content there.
        text = text[match.end() :].lstrip("\n").rstrip() or match["yaml"] or match["toml"] or ""
    yield Part(text.rstrip(), {"title": title_of(text)} | metadata)


def without_inline_data(markdown: str) -> str:
    return _INLINE_DATA.sub("", markdown)


def _fields(match: re.Match[str], file: File) -> dict[Any, Any] | None:
    """The front matter's fields, or `None` if it is only text between two rules."""
    if match["toml"] is not None:
        import tomllib

        try:
            return tomllib.loads(match["toml"])
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            file.warn(f"The front matter is not valid TOML and was kept as text: {error}")
            return None
    import yaml

    try:
        # The base loader keeps every value as typed: "no" stays Norwegian, and 1.10 a version.
        fields = yaml.load(match["yaml"], yaml.BaseLoader) if match["yaml"].strip() else {}
    except (yaml.YAMLError, RecursionError):
        # Most often a title holds a colon and has no quotes.
        fields = {key: value.strip("\"' ") for key, value in _FIELD.findall(match["yaml"])}
        return fields if fields and not _NO_FIELD.search(match["yaml"]) else None
    return fields if isinstance(fields, dict) else None


def _metadata(fields: dict[Any, Any], file: File) -> Metadata:
    values_of = {str(key).lower().strip(): value for key, value in fields.items()}
    # Only those that are wanted: by aliases, a small file can give thousands of keys a long value.
    given = {key: _text(values_of[key]) for keys in _KEYS.values() for key in keys if key in values_of}
    metadata: Metadata = {}
    for field, keys in _KEYS.items():
        values = [given[key] for key in keys if given.get(key)]
        if value := next(filter(None, map(iso_date, values) if field == "date" else values), None):
            metadata[field] = value
    if given.get("date") and "date" not in metadata:
        file.warn(f"The front matter's date {given['date'][:50]!r} is no clear day. Write a real YYYY-MM-DD.")
    return metadata


def _text(value: object) -> str:
    """A value, a list of them, or the names in a list of people."""
    items = value if isinstance(value, list) else [value]
    names = (item.get("name", "") if isinstance(item, dict) else item for item in items[:100])
    text = ", ".join(str(name).strip() for name in names if not isinstance(name, list | dict))
    return "" if text in ("null", "~") else text
