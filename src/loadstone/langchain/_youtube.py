"""YoutubeLoader."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any, Self

from langchain_core.documents import Document

from loadstone._content import Result
from loadstone._engine.run import Job
from loadstone._errors import Failed, UsageError
from loadstone._options import Options
from loadstone._sources.youtube import (
    Caption,
    Details,
    Target,
    Video,
    YouTubeSource,
    pick_track,
    target_of,
    timestamp,
)
from loadstone.langchain._base import SERVICES, LedgerWriter, RunLoader, as_tuple, with_keywords

if TYPE_CHECKING:
    from youtube_transcript_api import Transcript, TranscriptList

_UNKNOWN = "Unknown"


class TranscriptFormat(Enum):
    """One document for the transcript (`TEXT`), each caption (`LINES`) or each window of time (`CHUNKS`)."""

    TEXT = "text"
    LINES = "lines"
    CHUNKS = "chunks"


class YoutubeLoader(RunLoader):
    """A video's transcript.

    - `video_id`: the video's id or URL.
    - `add_video_info`: add `title`, `description`, `author`, `view_count`, `thumbnail_url`, `publish_date`
      and `length` to the metadata.
    - `language`: one or more codes, best first. English is taken if the video has none of them.
    - `translation`: the code of a language for YouTube to translate into.
    - `transcript_format`: a `TranscriptFormat`, or its name.
    - `continue_on_failure`: log a failure and give no documents. If false, it is raised.
    - `chunk_size_seconds`: the length of a window of `CHUNKS`.

    Other keywords are loadstone's options for the network, such as `proxy`, `timeout` and `retries`.
    """

    def __init__(
        self,
        video_id: str,
        add_video_info: bool = False,
        language: str | Sequence[str] = "en",
        translation: str | None = None,
        transcript_format: TranscriptFormat | str = TranscriptFormat.TEXT,
        continue_on_failure: bool = False,
        chunk_size_seconds: int = 120,
        **options: Any,
    ) -> None:
        self.video_id = self.extract_video_id(video_id)
        self.add_video_info = add_video_info
        self.language = list(as_tuple(language))
        self.translation = translation
        self.transcript_format = _format(transcript_format)
        self.continue_on_failure = continue_on_failure
        self.chunk_size_seconds = chunk_size_seconds
        self._options = with_keywords(Options(), options, SERVICES)
        if self.transcript_format is TranscriptFormat.CHUNKS and chunk_size_seconds <= 0:
            raise UsageError("chunk_size_seconds must be above zero")

    @staticmethod
    def extract_video_id(youtube_url: str) -> str:
        """The id in a video's URL. Raises `UsageError` if it has none."""
        target = target_of(re.sub(r"^https?://vid\.plus/", "youtu.be/", youtube_url))
        if target.is_playlist:
            raise UsageError(f"{youtube_url!r} is a playlist, not a video; LoadstoneLoader loads playlists")
        return target.id

    @classmethod
    def from_youtube_url(cls, youtube_url: str, **kwargs: Any) -> Self:
        """The loader of the video at this URL. Keywords go to the constructor."""
        return cls(youtube_url, **kwargs)

    def _job(self) -> Job:
        self._substitute: list[str] = []
        return Job([YouTubeSource(self.video_id, self._options, self._pick)])

    def _pick(self, tracks: TranscriptList) -> Transcript:
        """One of the languages, or English; failing both, a regional form of one."""
        from youtube_transcript_api import NoTranscriptFound

        wanted = list(as_tuple(self.language))
        try:
            track = tracks.find_transcript([*wanted, "en"])
        except NoTranscriptFound as none:
            try:
                track = pick_track(list(tracks), [*wanted, "en"], None)
            except Failed:
                raise none from None
        else:
            if track.language_code not in wanted and not self.translation:
                offered = ", ".join(dict.fromkeys(each.language_code for each in tracks))
                lacking = f"It has no captions in {', '.join(wanted)}"
                self._substitute = [f"{lacking}, so those in en were taken. It has {offered}."]
        return track.translate(self.translation) if self.translation else track

    def _convert(self, result: Result, writer: LedgerWriter) -> list[Document]:
        from youtube_transcript_api import CouldNotRetrieveTranscript

        video: Video | None = result.content.value
        if not video:
            problem = result.content.problem
            if problem and problem.reason != "transcripts-disabled" and not self.continue_on_failure:
                # The library's own exception, which callers catch by its class.
                cause = problem.__cause__
                raise cause if isinstance(cause, CouldNotRetrieveTranscript) else problem
            return []
        captions = [caption._replace(text=caption.text.strip(" ")) for caption in video.captions]
        documents = list(self._documents(captions, _info(video.details) if self.add_video_info else {}))
        warnings = result.content.warnings if self.add_video_info else []
        writer.note_documents(result.item.key, documents, warnings + self._substitute)
        return documents

    def _documents(self, captions: list[Caption], info: dict[str, Any]) -> Iterator[Document]:
        match self.transcript_format:
            case TranscriptFormat.TEXT:
                yield Document(_joined(captions), metadata={"source": self.video_id, **info})
            case TranscriptFormat.LINES:
                for text, start, duration in captions:
                    yield Document(text, metadata={"start": start, "duration": duration, **info})
            case TranscriptFormat.CHUNKS:
                for start, window in _windows(captions, self.chunk_size_seconds).items():
                    link = f"{Target(self.video_id).url}&t={start}s"
                    times = {"start_seconds": start, "start_timestamp": timestamp(int(start))}
                    yield Document(_joined(window), metadata={"source": link, **info, **times})


def _info(details: Details) -> dict[str, Any]:
    return {
        "title": details.title or _UNKNOWN,
        "description": details.description or _UNKNOWN,
        "view_count": details.views,
        "thumbnail_url": details.thumbnail_url or _UNKNOWN,
        "publish_date": f"{details.published} 00:00:00" if details.published else _UNKNOWN,
        "length": details.seconds,
        "author": details.author or _UNKNOWN,
    }


def _format(given: Enum | str) -> TranscriptFormat:
    """Also from a string, or from a member of the original's enum."""
    try:
        return TranscriptFormat(str(given.value if isinstance(given, Enum) else given).lower())
    except ValueError:
        raise UsageError("transcript_format must be text, lines or chunks") from None


def _joined(captions: list[Caption]) -> str:
    return " ".join(caption.text for caption in captions)


def _windows(captions: list[Caption], length: int) -> dict[int, list[Caption]]:
    """By their start. A caption that ends past its window opens the next, or after a silence its own."""
    windows: dict[int, list[Caption]] = {}
    start = 0
    for caption in captions:
        if caption.start + caption.duration > start + length:
            start = max(start + length, int(caption.start // length) * length)
        windows.setdefault(start, []).append(caption)
    return windows
