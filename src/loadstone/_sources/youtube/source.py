"""A video's transcript, or those of a playlist's videos.

A playlist is listed from its page, whose layout varies, or else from its feed, which stops at 15.
"""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import AsyncGenerator, Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from loadstone._content import Content
from loadstone._errors import Failed, Problem, Skipped
from loadstone._model import Input
from loadstone._net.access import Service
from loadstone._options import Options
from loadstone._sources.protocol import RunContext, Source
from loadstone._sources.youtube.client import YouTubeClient, bad_answer
from loadstone._sources.youtube.names import ORIGIN, Target, is_video_id, target_of
from loadstone._sources.youtube.transcript import pick_track, windows

if TYPE_CHECKING:
    from youtube_transcript_api import Transcript, TranscriptList

# YouTube blocks addresses that ask for many videos quickly. Past the first few, each waits this long.
PAUSE = 1.0
_UNPAUSED = 10

_FEED_SIZE = 15
_PAGE_SIZE = 100
# YouTube's limit for a playlist is 5,000 videos, but a channel's uploads run longer.
_MOST_PAGES = 200
_HEADERS = {"Accept-Language": "en-US"}
_DATA = re.compile(r"""ytInitialData["'\]]*\s*=\s*(?=\{)""")
_CLIENT_VERSION = re.compile(r'"INNERTUBE_(?:CONTEXT_)?CLIENT_VERSION":\s*"([\w.]+)"')
_FEED_VIDEO = re.compile(rb"<yt:videoId>([\w-]{11})</yt:videoId>")


class _Turns:
    """Counts the videos that all of a run's sources have asked for."""

    _asked = 0

    async def take(self) -> None:
        self._asked += 1
        if self._asked > _UNPAUSED:
            await asyncio.sleep(PAUSE)


class YouTubeSource(Source):
    parse_options = ("language", "translate", "window")
    resumable = True

    def __init__(
        self, name: str, options: Options, pick: Callable[[TranscriptList], Transcript] | None = None
    ) -> None:
        """`name` is the id or URL of a video or a playlist. `pick` may be called more than once."""
        self.target = target_of(name)
        super().__init__(self.target.url, "youtube", options)
        self._pick = pick
        self._service = Service.from_setting("LOADSTONE_YOUTUBE_URL", "youtube.com")

    def start(self, index: int, context: RunContext) -> None:
        super().start(index, context)
        self._client = YouTubeClient(self._service, context.hosts, self.options)

    @property
    def width(self) -> int:
        # One at a time, so that no request is under way when a block comes.
        return 1

    async def inputs(self) -> AsyncGenerator[Input, None]:
        if not self.target.is_playlist:
            yield Input(self.name, data={"video": self.target.id})
            return
        listing = await _list_playlist(self.target, self._client)
        if listing.doubt:
            self.incomplete = True
            warning = f"It may hold more than the {len(listing.ids)} videos listed: {listing.doubt}."
            yield Input(self.name, data={"warning": warning})
        for id in listing.ids:
            yield Input(Target(id).url, found_on=self.name, data={"video": id})

    async def fetch(self, item: Input) -> Content:
        from loadstone._sources.youtube.library import fetch_video  # requests is slow to import

        if "warning" in item.data:
            detail = "It only lists videos. Name any that it left out as sources."
            return Content(problem=Skipped("not-a-document", detail), warnings=[item.data["warning"]])
        if not self._client.is_stopped:
            await self.context.shared(_Turns).take()
        options = self.options
        pick = self._pick or (lambda tracks: pick_track(list(tracks), options.language, options.translate))
        video = await fetch_video(item.data["video"], self._client, pick)
        content = Content.of(windows(video, options))
        content.value = video
        if not content.parts:
            content.problem = Failed(
                "empty-transcript", "Its caption track holds no text. Try another --language."
            )
        elif not video.details.title:
            content.warnings = ["YouTube did not give the video's title."]
        return content

    def settings(self) -> list[object]:
        # Its parts are chunks already.
        return [*super().settings(), self.shape_key]


class _Listing(NamedTuple):
    ids: list[str]
    # Why there may be more.
    doubt: str | None


async def _list_playlist(playlist: Target, client: YouTubeClient) -> _Listing:
    response = await client.send(playlist.url, _HEADERS)
    if response.status == 429:
        raise client.blocked()
    listing = await _from_page(response.body.decode(errors="replace"), client)
    return listing if listing.ids else await _from_feed(playlist, client)


async def _from_page(html: str, client: YouTubeClient) -> _Listing:
    data, version = _DATA.search(html), _CLIENT_VERSION.search(html)
    batch, token = _videos(_json(html[data.end() :]) if data else None)
    ids, followed = dict.fromkeys(batch), set[str]()
    for _ in range(_MOST_PAGES):
        if not token or not version:
            break
        followed.add(token)
        try:
            batch, token = await _next_page(token, version[1], client)
        except Problem as problem:
            return _Listing(list(ids), f"the next ones could not be listed ({problem.reason})")
        if ids.keys() >= set(batch) and (not token or token in followed):
            return _Listing(list(ids), "its next page named no new ones")
        ids |= dict.fromkeys(batch)
    may_go_on = token or len(batch) == _PAGE_SIZE
    return _Listing(list(ids), "no way to a next page was found" if may_go_on else None)


async def _next_page(token: str, version: str, client: YouTubeClient) -> tuple[list[str], str | None]:
    body = {"context": {"client": {"clientName": "WEB", "clientVersion": version}}, "continuation": token}
    headers = _HEADERS | {"Content-Type": "application/json"}
    response = await client.send(f"{ORIGIN}/youtubei/v1/browse", headers, json.dumps(body).encode())
    client.check(response)
    ids, following = _videos(data := _json(response.body.decode(errors="replace")))
    # A page whose videos are all hidden holds only the way to the next.
    return ids, following if ids else _first_token(data)


async def _from_feed(playlist: Target, client: YouTubeClient) -> _Listing:
    response = await client.send(f"{ORIGIN}/feeds/videos.xml?playlist_id={playlist.id}", _HEADERS)
    if response.status == 404:
        raise Failed("unavailable", "The playlist is private, was removed, or never existed. Check its id.")
    client.check(response)
    if b"<feed" not in response.body:
        raise bad_answer()
    if not (ids := [id.decode() for id in _FEED_VIDEO.findall(response.body)]):
        raise Failed("no-results", "The playlist has no public video. Check it in a browser.")
    doubt = f"its page could not be read, and its feed stops at {_FEED_SIZE}"
    return _Listing(list(dict.fromkeys(ids)), doubt if len(ids) >= _FEED_SIZE else None)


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
            return ids, _first_token([item for item in items if not _video_id(item)])
    return [], None


def _video_id(item: Any) -> str | None:
    match item:
        case {"richItemRenderer": {"content": cell}}:  # of a grid, as for Shorts
            return _video_id(cell)
        case (
            {"playlistVideoRenderer": {"videoId": id}}
            | {"videoRenderer": {"videoId": id}}
            | {"reelItemRenderer": {"videoId": id}}
            | {"lockupViewModel": {"contentId": id}}
            | {
                "shortsLockupViewModel": {
                    "onTap": {"innertubeCommand": {"reelWatchEndpoint": {"videoId": id}}}
                }
            }
        ):
            return id if is_video_id(id) else None
    return None


def _first_token(data: Any) -> str | None:
    return next(filter(None, map(_token, _nodes(data))), None)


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
