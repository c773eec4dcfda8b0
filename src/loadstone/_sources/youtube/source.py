"""A video's transcript, or those of a playlist's videos."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import TYPE_CHECKING, cast

from loadstone._content import Content, Input
from loadstone._errors import Failed, Problem, Skipped
from loadstone._model import Part
from loadstone._net.service import Service
from loadstone._options import Options
from loadstone._sources.protocol import CrawlHook, RunContext, Source, digest_of, unlisted
from loadstone._sources.youtube.client import Client
from loadstone._sources.youtube.languages import pick_track
from loadstone._sources.youtube.names import Target, target_of
from loadstone._sources.youtube.playlist import list_playlist
from loadstone._sources.youtube.video import Video
from loadstone._sources.youtube.windows import windows
from loadstone._store.frontier import Frontier

if TYPE_CHECKING:
    from loadstone._sources.youtube.library import Track, Tracks

# YouTube blocks addresses that ask for many videos quickly. Past the first few, each waits this long.
PAUSE = 1.0
_UNPAUSED = 10


class Viewing(CrawlHook):
    """What a run's YouTube sources share: the frontier, and the count of videos asked for."""

    def __init__(self, frontier: Frontier, sources: Sequence[Source]) -> None:
        super().__init__(frontier, sources)
        self._asked = 0
        for source in cast("Sequence[YouTubeSource]", sources):
            source.viewing = self

    async def take_turn(self) -> None:
        self._asked += 1
        if self._asked > _UNPAUSED:
            await asyncio.sleep(PAUSE)


class YouTubeSource(Source):
    read_with = ("language", "translate", "window", "by", "chunk_size", "chunk_overlap", "count_tokens")
    judge = Viewing

    viewing: Viewing

    def __init__(self, name: str, options: Options) -> None:
        """`name` is the id or URL of a video or a playlist."""
        self.target = target_of(name)
        super().__init__(self.target.url, "youtube", options)
        self._service = Service.from_setting("LOADSTONE_YOUTUBE_URL", "youtube.com")

    def start(self, index: int, context: RunContext) -> None:
        super().start(index, context)
        self._client = Client(self._service, context.hosts, self.options)

    @property
    def width(self) -> int:
        # One at a time, so that no request is under way when a block comes.
        return 1

    async def inputs(self) -> AsyncIterator[Input]:
        if not self.target.is_playlist:
            yield Input(self.root, data={"video": self.target.id})
            return
        listing = await list_playlist(self.target, self._client)
        if listing.doubt:
            self.incomplete = True
            warning = f"It may hold more than the {len(listing.ids)} videos listed: {listing.doubt}."
            yield Input(self.root, data={"warning": warning})
        for id in listing.ids:
            item = Input(Target(id).url, found_on=self.root, data={"video": id})
            self.gave_text |= self.viewing.frontier.is_admitted(item.key)  # an earlier source answers for it
            yield item

    def revisit(self, item: Input, frontier: Frontier) -> Problem | None:
        return None if self.incomplete else unlisted()

    async def read(self, item: Input, previous: Content | None) -> Content:
        from loadstone._sources.youtube.library import fetch_video  # requests is slow to import

        if "warning" in item.data:
            detail = "It only lists videos. Name any that it left out as sources."
            return Content(problem=Skipped("not-a-document", detail), warnings=[item.data["warning"]])
        if not self._client.is_stopped:
            await self.viewing.take_turn()
        video = await fetch_video(item.data["video"], self._client, self.pick)
        if not (parts := list(self.parts(video))):
            raise Failed("empty-transcript", "Its caption track holds no text. Try another --language.")
        digest = digest_of(parts)
        if previous and previous.content_hash == digest:
            return previous
        warnings = [] if video.details.title else ["YouTube did not give the video's title."]
        return Content(parts, warnings=warnings, content_hash=digest)

    def pick(self, tracks: Tracks) -> Track:
        """The track to fetch. It may be called more than once."""
        return pick_track(list(tracks), self.options.language, self.options.translate)

    def parts(self, video: Video) -> Iterable[Part]:
        return windows(video, self.options)
