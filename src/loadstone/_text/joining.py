"""One input's documents as one Markdown text, with what its chunks repeat given once."""

import json
import re
from collections.abc import Iterable, Iterator

from loadstone._model import Metadata, Part
from loadstone._regex import lazy_regex
from loadstone._text.markdown import escape, fence_for
from loadstone._text.sections import SLIDES

_INDENTED = lazy_regex(r"^[ \t]", re.MULTILINE)
_PLACES = {"page": "page", "page_label": "label", "sheet": "sheet", "row": "row", "start_timestamp": "at"}


def as_markdown(parts: Iterable[Part], shared: Metadata | None = None) -> Iterator[str]:
    """A string for each document, with the gap before it.

    A comment marks each page, row or window. Given the `shared` metadata, it also has all the rest.
    """
    gap = last_mark = ""
    for unit in _units(parts):
        pieces = [(each.seam.gap or "") + each.seam.own(each.text) for each in unit]
        if unit[0].verbatim and _needs_fence(whole := "".join(pieces), unit[0].metadata):
            pieces[0] = f"{(fence := fence_for(whole))}\n{pieces[0]}"
            pieces[-1] += f"\n{fence}"
        if (mark := _mark(unit[0].metadata, shared)) and mark != last_mark:
            gap += f"<!-- {mark} -->\n\n"
        yield from (gap + pieces[0], *pieces[1:])
        gap, last_mark = "\n\n", mark


def shared_metadata(parts: Iterable[Part]) -> Metadata:
    """The first one's `source`, and what they all have."""
    rest = (_without_headings(part.metadata) for part in parts)
    if shared := next(rest, {}):
        shared = {"source": shared["source"]} | shared
    for metadata in rest:
        shared = {
            name: value for name, value in shared.items() if name == "source" or metadata.get(name) == value
        }
    return shared


def _units(parts: Iterable[Part]) -> Iterator[list[Part]]:
    """The chunks of each page, row or window."""
    unit: list[Part] = []
    for part in parts:
        if unit and part.seam.gap is None:
            yield unit
            unit = []
        unit.append(part)
    if unit:
        yield unit


def _without_headings(metadata: Metadata) -> Metadata:
    """The text shows those. But a `section` may be a user's own field, or a video's chapter."""
    if "section_path" not in metadata:
        return metadata
    is_heading = str(metadata["section_path"]).endswith(str(metadata.get("section")))
    shown = ("section_path", "anchor", *["section"] * (is_heading and "start_seconds" not in metadata))
    return {name: value for name, value in metadata.items() if name not in shown}


def _needs_fence(text: str, metadata: Metadata) -> bool:
    is_prose = "start_seconds" in metadata or metadata.get("type") == "text"
    return not is_prose or escape(text) != text or bool(_INDENTED.search(text))


def _mark(metadata: Metadata, shared: Metadata | None) -> str:
    words = _PLACES | {"page": "slide"} if metadata.get("type") in SLIDES else _PLACES
    fields = [f"{word} {_inert(metadata[name])}" for name, word in words.items() if name in metadata]
    if shared is not None:
        fields += [
            f"{_inert(name)} {_inert(value)}"
            for name, value in _without_headings(metadata).items()
            if shared.get(name) != value and name not in _PLACES and name != "start_seconds"
        ]
    return ", ".join(fields)


def _inert(value: object) -> str:
    """Bare if it is one word or number, else as JSON that can't end a comment."""
    if isinstance(value, str) and re.fullmatch(r"[\w:.]+", value):
        return value
    return json.dumps(value, ensure_ascii=False).replace("--", "-\\u002d")
