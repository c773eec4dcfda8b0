"""Markdown, whose front matter becomes metadata."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from loadstone._errors import Failed
from loadstone._model import Metadata, Part, flat_metadata
from loadstone._omissions import words_of
from loadstone._parsers.data_urls import without_files
from loadstone._parsers.file import File
from loadstone._parsers.pictures import Pictures
from loadstone._parsers.plain import read_text
from loadstone._parsers.tables.columns import Columns
from loadstone._regex import lazy_regex
from loadstone._text import title_of
from loadstone._text.dates import iso_date

_FRONT_MATTER = lazy_regex(
    r"---[ \t]*\n(?P<yaml>(?:[^\n]*+\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)"
    r"|\+\+\+[ \t]*\n(?P<toml>(?:[^\n]*+\n)*?)\+\+\+[ \t]*(?:\n|$)"
)
_FIELD = lazy_regex(r"^([A-Za-z][\w-]*+)[ \t]*:[ \t]+(\S[^\n]*)", re.MULTILINE)
_NO_FIELD = lazy_regex(r"^(?![\w-]++[ \t]*:)[^\s#-]", re.MULTILINE)
# A line, with those that are indented or listed under it.
_ENTRY = lazy_regex(r"""(?:["']?(?P<key>[\w-]++)["']?[ \t]*+[:=])?(?P<value>.*+(?:\n++[ \t-].*+)*+)\n?""")
# Numbers that lose nothing by being numbers, unlike 007 and 1.10.
_NUMBER = lazy_regex(r"(?=.{1,15}$)-?(?:0|[1-9][0-9]*)(\.[0-9]*[1-9])?")
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None}
# By aliases, a small file can hold values of any size. They may be this many times as long as its text.
_MOST_GROWTH = 20
_KEYS = {
    "title": ("title",),
    "date": ("date", "published", "pubdate", "created"),
    "description": ("description", "summary"),
    "authors": ("authors", "author"),
    "language": ("language", "lang"),
}


class _Unquoted(str):
    """A YAML value that may be a number or a constant."""

    __slots__ = ()


def parse(file: File) -> Iterator[Part]:
    text = read_text(file).lstrip("\n")
    metadata: Metadata = {}
    if (match := _FRONT_MATTER.match(text)) and (fields := _fields(match, file)) is not None:
        metadata, taken = _metadata(fields, file)
        front_matter, text = match["yaml"] or match["toml"] or "", text[match.end() :].lstrip("\n")
        chosen = _chosen(fields, file, _MOST_GROWTH * len(front_matter))
        rest = _rest(front_matter, taken, metadata, chosen)
        metadata |= flat_metadata(dict(chosen.values()))
        if text.strip():
            file.omit("front-matter", rest)
        else:  # it has its content there
            text = front_matter
    text = without_files(text, file, Pictures(file))
    yield Part(text.rstrip(), {"title": title_of(text)} | metadata)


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
        fields = yaml.load(match["yaml"], _loader()) if match["yaml"].strip() else {}
    except (yaml.YAMLError, RecursionError):
        # Most often a title holds a colon and has no quotes.
        fields = {key: value.strip("\"' ") for key, value in _FIELD.findall(match["yaml"])}
        return fields if fields and not _NO_FIELD.search(match["yaml"]) else None
    return fields if isinstance(fields, dict) else None


@functools.cache
def _loader() -> Any:
    """The base loader keeps every value as typed: "no" stays Norwegian, and 1.10 a version."""
    import yaml

    class Loader(yaml.BaseLoader):
        def construct_scalar(self, node: Any) -> Any:
            return super().construct_scalar(node) if node.style else _Unquoted(node.value)

    return Loader


def _metadata(fields: dict[Any, Any], file: File) -> tuple[Metadata, list[str]]:
    """With the keys that it was taken from."""
    values_of = {str(key).lower().strip(): value for key, value in fields.items()}
    # Only those that are wanted: by aliases, a small file can give thousands of keys a long value.
    given = {key: _text(values_of[key]) for keys in _KEYS.values() for key in keys if key in values_of}
    metadata: Metadata = {}
    taken = []
    for field, keys in _KEYS.items():
        read = iso_date if field == "date" else str
        if key := next((key for key in keys if read(given.get(key, ""))), None):
            metadata[field] = read(given[key])
            taken.append(key)
    if given.get("date") and "date" not in metadata:
        file.warn(f"The front matter's date {given['date'][:50]!r} is no clear day. Write a real YYYY-MM-DD.")
    return metadata, taken


def _chosen(fields: dict[Any, Any], file: File, room: int) -> dict[str, tuple[str, Any]]:
    """For each key that --metadata-column names, its field and its value. A nested key is "outer.inner"."""
    columns, chosen = Columns(file), {}

    def spend(size: int) -> None:
        nonlocal room
        if (room := room - size - 1) < 0:
            raise Failed("too-large", "Aliases make its front matter grow beyond reason. Write them out.")

    def typed(value: Any) -> Any:
        spend(len(value) if isinstance(value, str) else 0)
        if isinstance(value, dict):
            return {typed(str(key)): typed(each) for key, each in value.items()}
        if isinstance(value, list):
            return [str(each).lower() if isinstance(each, bool) else each for each in map(typed, value)]
        if isinstance(value, _Unquoted) and (number := _NUMBER.fullmatch(value)):
            return float(value) if number[1] else int(value)
        return _CONSTANTS.get(value.lower(), str(value)) if isinstance(value, _Unquoted) else value

    def search(mapping: dict[Any, Any], above: str) -> None:
        for key, value in mapping.items():
            spend(len(path := f"{above}{key}"))
            if field := columns.place(path)[1]:
                chosen[path] = field, typed(value)
            if isinstance(value, dict) and columns.reaches_into(path):
                search(value, f"{path}.")

    search(fields, "")
    if misspelt := columns.misspelt():
        file.warn(f"The front matter has no key {misspelt[0]!r}, but one like it. Check the spelling.")
    return chosen


def _rest(front_matter: str, taken: list[str], metadata: Metadata, chosen: dict[str, tuple[str, Any]]) -> str:
    """The lines that the metadata lacks. It has a date in another form, and a name without its key."""
    kept = {*words_of(" ".join(map(str, metadata.values()))), "name"}
    values = flat_metadata({path: value for path, (_, value) in chosen.items()})
    nested = set(words_of(" ".join([*chosen, *values, *map(str, values.values())]).lower()))
    lines = []
    for entry in _ENTRY.finditer(front_matter):
        key = (entry["key"] or "").lower()
        if key not in taken and entry["key"] not in chosen:
            lines += entry[0].rstrip().split("\n")
        elif key not in _KEYS["date"] and entry["key"] not in chosen:
            lines += [line for line in entry["value"].split("\n") if not kept.issuperset(words_of(line))]
    return "\n".join(line for line in lines if not nested.issuperset(words_of(line.lower())))


def _text(value: object) -> str:
    """A value, a list of them, or the names in a list of people."""
    items = value if isinstance(value, list) else [value]
    names = (item.get("name", "") if isinstance(item, dict) else item for item in items[:100])
    text = ", ".join(str(name).strip() for name in names if not isinstance(name, list | dict))
    return "" if text in ("null", "~") else text
