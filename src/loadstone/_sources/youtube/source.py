"""A video's transcript, or those of a playlist's videos."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Callable
from typing import TYPE_CHECKING

from loadstone._content import Content
from loadstone._errors import Failed, Skipped
from loadstone._model import Input
from loadstone._net.access import Service
from loadstone._options import Options
from loadstone._sources.protocol import RunContext, Source
from loadstone._sources.youtube.client import YouTubeClient
from loadstone._sources.youtube.languages import pick_track
from loadstone._sources.youtube.names import Target, target_of
from loadstone._sources.youtube.playlist import list_playlist
from loadstone._sources.youtube.windows import windows

if TYPE_CHECKING:
    from youtube_transcript_api import Transcript, TranscriptList

# YouTube blocks addresses that ask for many videos quickly. Past the first few, each waits this long.
PAUSE = 1.0
_UNPAUSED = 10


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
        listing = await list_playlist(self.target, self._client)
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
