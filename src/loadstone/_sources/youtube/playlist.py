"""A playlist's videos: from its page, whose layout varies, or else from its feed, which stops at 15."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from loadstone._errors import Failed, Problem
from loadstone._sources.youtube.client import YouTubeClient, bad_answer
from loadstone._sources.youtube.names import ORIGIN, Target, is_video_id

_FEED_SIZE = 15
_PAGE_SIZE = 100
# YouTube's limit for a playlist is 5,000 videos, but a channel's uploads run longer.
_MOST_PAGES = 200
_HEADERS = {"Accept-Language": "en-US"}
_DATA = re.compile(r"""ytInitialData["'\]]*\s*=\s*(?=\{)""")
_CLIENT_VERSION = re.compile(r'"INNERTUBE_(?:CONTEXT_)?CLIENT_VERSION":\s*"([\w.]+)"')
_FEED_VIDEO = re.compile(rb"<yt:videoId>([\w-]{11})</yt:videoId>")


@dataclass
class Listing:
    ids: list[str] = field(default_factory=list)
    # Why there may be more.
    doubt: str | None = None


async def list_playlist(playlist: Target, client: YouTubeClient) -> Listing:
    response = await client.send(playlist.url, _HEADERS)
    if response.status == 429:
        raise client.blocked()
    listing = await _from_page(response.body.decode(errors="replace"), client)
    return listing if listing.ids else await _from_feed(playlist, client)


async def _from_page(html: str, client: YouTubeClient) -> Listing:
    data, version = _DATA.search(html), _CLIENT_VERSION.search(html)
    batch, token = _videos(_json(html[data.end() :]) if data else None)
    ids = dict.fromkeys(batch)
    for _ in range(_MOST_PAGES):
        if not token or not version:
            break
        try:
            batch, token = await _next_page(token, version[1], client)
        except Problem as problem:
            return Listing(list(ids), f"the next ones could not be listed ({problem.reason})")
        if ids.keys() >= set(batch):
            return Listing(list(ids), "its next page named no new ones")
        ids |= dict.fromkeys(batch)
    may_go_on = token or len(batch) == _PAGE_SIZE
    return Listing(list(ids), "no way to a next page was found" if may_go_on else None)


async def _next_page(token: str, version: str, client: YouTubeClient) -> tuple[list[str], str | None]:
    body = {"context": {"client": {"clientName": "WEB", "clientVersion": version}}, "continuation": token}
    headers = _HEADERS | {"Content-Type": "application/json"}
    response = await client.send(f"{ORIGIN}/youtubei/v1/browse", headers, json.dumps(body).encode())
    client.check(response)
    return _videos(_json(response.body.decode(errors="replace")))


async def _from_feed(playlist: Target, client: YouTubeClient) -> Listing:
    response = await client.send(f"{ORIGIN}/feeds/videos.xml?playlist_id={playlist.id}", _HEADERS)
    if response.status == 404:
        raise Failed("unavailable", "The playlist is private, was removed, or never existed. Check its id.")
    client.check(response)
    if b"<feed" not in response.body:
        raise bad_answer()
    if not (ids := [id.decode() for id in _FEED_VIDEO.findall(response.body)]):
        raise Failed("no-results", "The playlist has no public video. Check it in a browser.")
    doubt = f"its page could not be read, and its feed stops at {_FEED_SIZE}"
    return Listing(list(dict.fromkeys(ids)), doubt if len(ids) >= _FEED_SIZE else None)


def _json(text: str) -> Any:
    """The value that a text starts with, if any."""
    try:
        return json.JSONDecoder().raw_decode(text.lstrip())[0]
    except (ValueError, RecursionError):
        return None


def _videos(data: Any) -> tuple[list[str], str | None]:
    """The first list of videos, and the token in it that leads to more. Later lists are suggestions."""
    for items in (node for node in _nodes(data) if isinstance(node, list)):
        if ids := [id for item in items if (id := _video_id(item))]:
            rest = [item for item in items if not _video_id(item)]
            return ids, next(filter(None, map(_token, _nodes(rest))), None)
    return [], None


def _video_id(item: Any) -> str | None:
    match item:
        case {"playlistVideoRenderer": {"videoId": id}} | {"lockupViewModel": {"contentId": id}}:
            return id if is_video_id(id) else None
    return None


def _token(node: Any) -> str | None:
    match node:
        case {"continuationCommand": {"token": str(token)}}:
            return token
    return None


def _nodes(data: Any) -> Iterator[Any]:
    """Every value within a JSON value, in the order written."""
    stack = [data]
    while stack:
        yield (node := stack.pop())
        if isinstance(node, dict | list):
            stack += reversed(node.values() if isinstance(node, dict) else node)
