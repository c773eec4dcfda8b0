"""Markdown, whose front matter becomes metadata."""

import re
from collections.abc import Iterator
from typing import Any

from loadstone._model import Metadata, Part
from loadstone._omissions import words_of
from loadstone._parsers.data_urls import without_files
from loadstone._parsers.file import File
from loadstone._parsers.pictures import Pictures
from loadstone._parsers.plain import read_text
from loadstone._text import title_of
from loadstone._text.dates import iso_date

_FRONT_MATTER = re.compile(
    r"---[ \t]*\n(?P<yaml>(?:[^\n]*+\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)"
    r"|\+\+\+[ \t]*\n(?P<toml>(?:[^\n]*+\n)*?)\+\+\+[ \t]*(?:\n|$)"
)
_FIELD = re.compile(r"^([A-Za-z][\w-]*+)[ \t]*:[ \t]+(\S[^\n]*)", re.MULTILINE)
_NO_FIELD = re.compile(r"^(?![\w-]++[ \t]*:)[^\s#-]", re.MULTILINE)
# A line, with those that are indented or listed under it.
_ENTRY = re.compile(r"""(?:["']?(?P<key>[\w-]++)["']?[ \t]*+[:=])?(?P<value>.*+(?:\n++[ \t-].*+)*+)\n?""")
_KEYS = {
    "title": ("title",),
    "date": ("date", "published", "pubdate", "created"),
    "description": ("description", "summary"),
    "authors": ("authors", "author"),
    "language": ("language", "lang"),
}


def parse(file: File) -> Iterator[Part]:
    text = read_text(file).lstrip("\n")
    metadata: Metadata = {}
    if (match := _FRONT_MATTER.match(text)) and (fields := _fields(match, file)) is not None:
        metadata, taken = _metadata(fields, file)
        front_matter, text = match["yaml"] or match["toml"] or "", text[match.end() :].lstrip("\n")
        if text.strip():
            file.omit("front-matter", _rest(front_matter, taken, metadata))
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
        # The base loader keeps every value as typed: "no" stays Norwegian, and 1.10 a version.
        fields = yaml.load(match["yaml"], yaml.BaseLoader) if match["yaml"].strip() else {}
    except (yaml.YAMLError, RecursionError):
        # Most often a title holds a colon and has no quotes.
        fields = {key: value.strip("\"' ") for key, value in _FIELD.findall(match["yaml"])}
        return fields if fields and not _NO_FIELD.search(match["yaml"]) else None
    return fields if isinstance(fields, dict) else None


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


def _rest(front_matter: str, taken: list[str], metadata: Metadata) -> str:
    """The lines that the metadata lacks. It has a date in another form, and a name without its key."""
    kept = {*words_of(" ".join(map(str, metadata.values()))), "name"}
    lines = []
    for entry in _ENTRY.finditer(front_matter):
        key = (entry["key"] or "").lower()
        if key not in taken:
            lines.append(entry[0].rstrip())
        elif key not in _KEYS["date"]:
            lines += [line for line in entry["value"].split("\n") if not kept.issuperset(words_of(line))]
    return "\n".join(lines)


def _text(value: object) -> str:
    """A value, a list of them, or the names in a list of people."""
    items = value if isinstance(value, list) else [value]
    names = (item.get("name", "") if isinstance(item, dict) else item for item in items[:100])
    text = ", ".join(str(name).strip() for name in names if not isinstance(name, list | dict))
    return "" if text in ("null", "~") else text
