"""A video's captions and details, as plain values."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

_PUBLISHED = re.compile(rb'itemprop="datePublished" content="(\d{4}-\d\d-\d\d)')


class Caption(NamedTuple):
    text: str
    # In seconds. Captions may overlap.
    start: float
    duration: float


@dataclass(frozen=True)
class Details:
    """What YouTube says of a video. What it lacks is empty."""

    title: str = ""
    author: str = ""
    description: str = ""
    seconds: int = 0
    views: int = 0
    thumbnail_url: str = ""
    published: str = ""


@dataclass(frozen=True)
class Video:
    id: str
    details: Details
    captions: list[Caption]
    language: str
    # By speech recognition or by translation.
    generated: bool


def details_in(watch_page: bytes, player_answer: bytes) -> Details:
    """No shape of the answer is an error: it must never cost the transcript."""
    found = _at(json.loads(player_answer.decode(errors="replace")), "videoDetails")
    return Details(
        title=_text(_at(found, "title")),
        author=_text(_at(found, "author")),
        description=_text(_at(found, "shortDescription")),
        seconds=_count(_at(found, "lengthSeconds")),
        views=_count(_at(found, "viewCount")),
        thumbnail_url=_text(_at(found, "thumbnail", "thumbnails", -1, "url")),
        published=day[1].decode() if (day := _PUBLISHED.search(watch_page)) else "",
    )


def _at(value: Any, *path: str | int) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _text(value: object) -> str:
    # JSON can hold half an emoji, which nothing downstream can write.
    return value.encode(errors="ignore").decode().strip() if isinstance(value, str) else ""


def _count(value: object) -> int:
    return int(str(value)) if str(value).isdecimal() else 0
