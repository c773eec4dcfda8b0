"""The engine's YouTube source, choosing a track as YoutubeLoader does and giving the captions as they are."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from loadstone._content import Content, Input
from loadstone._errors import Failed, Problem
from loadstone._model import Part
from loadstone._net.messages import Response
from loadstone._options import Options
from loadstone._sources.protocol import RunContext
from loadstone._sources.youtube.client import Client
from loadstone._sources.youtube.languages import pick_track
from loadstone._sources.youtube.source import YouTubeSource
from loadstone._sources.youtube.video import Details, Video

if TYPE_CHECKING:
    from loadstone._sources.youtube.library import Track, Tracks

_UNKNOWN = "Unknown"
_PUBLISHED = re.compile(rb'itemprop="datePublished" content="(\d{4}-\d\d-\d\d)')


class _DatingClient(Client):
    """The date is not in the player's answer, but on the watch page that is fetched before it."""

    published = _UNKNOWN

    async def send(self, url: str, headers: dict[str, str], body: bytes | None = None) -> Response:
        response = await super().send(url, headers, body)
        if day := _PUBLISHED.search(response.body):
            self.published = f"{day[1].decode()} 00:00:00"
        return response


class TranscriptSource(YouTubeSource):
    _client: _DatingClient

    def __init__(self, video_id: str, options: Options, *, with_info: bool) -> None:
        super().__init__(video_id, options)
        self.problem: Problem | None = None
        self._with_info = with_info
        self._substitute: str | None = None

    def start(self, index: int, services: RunContext) -> None:
        super().start(index, services)
        self._client = _DatingClient(self._service, services.hosts, self.options)

    async def read(self, item: Input, previous: Content | None) -> Content:
        try:
            reading = await super().read(item, previous)
        except Problem as problem:
            self.problem = problem
            raise
        reading.warnings = reading.warnings if self._with_info else []
        if self._substitute:
            reading.warnings.append(self._substitute)
        return reading

    def as_raised(self, problem: Problem) -> BaseException:
        """The library's own exception, which callers catch by its class."""
        from youtube_transcript_api import CouldNotRetrieveTranscript

        cause = problem.__cause__
        return cause if isinstance(cause, CouldNotRetrieveTranscript) else problem

    def pick(self, tracks: Tracks) -> Track:
        track = self._in_language(tracks)
        return track.translate(self.options.translate) if self.options.translate else track

    def _in_language(self, tracks: Tracks) -> Track:
        """One of the languages, or English; failing both, a regional form of one."""
        from youtube_transcript_api import NoTranscriptFound

        wanted = self.options.language
        try:
            track = tracks.find_transcript([*wanted, "en"])
        except NoTranscriptFound:
            with suppress(Failed):
                return pick_track(list(tracks), [*wanted, "en"], None)
            raise
        if track.language_code not in wanted and not self.options.translate:
            offered = ", ".join(dict.fromkeys(each.language_code for each in tracks))
            self._substitute = (
                f"It has no captions in {', '.join(wanted)}, so those in en were taken. It has {offered}."
            )
        return track

    def parts(self, video: Video) -> Iterable[Part]:
        info = self._info(video.details) if self._with_info else {}
        return [Part(json.dumps({"captions": video.captions, "info": info}), verbatim=True)]

    def _info(self, details: Details) -> dict[str, Any]:
        return {
            "title": details.title or _UNKNOWN,
            "description": details.description or _UNKNOWN,
            "view_count": details.views,
            "thumbnail_url": details.thumbnail_url or _UNKNOWN,
            "publish_date": self._client.published,
            "length": details.seconds,
            "author": details.author or _UNKNOWN,
        }
