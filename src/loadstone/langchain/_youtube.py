"""YoutubeLoader."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import Any, Self

from langchain_core.documents import Document

from loadstone import _model
from loadstone._engine.run import Job
from loadstone._errors import UsageError
from loadstone._options import Options
from loadstone._sources.youtube.names import Target, target_of
from loadstone._sources.youtube.video import Caption
from loadstone._sources.youtube.windows import timestamp
from loadstone.langchain._base import RunLoader
from loadstone.langchain._keywords import SERVICES, as_tuple, with_keywords
from loadstone.langchain._ledger_writer import LedgerWriter
from loadstone.langchain._transcript import TranscriptSource


class TranscriptFormat(Enum):
    """One document for the whole transcript, for each caption, or for each window of time."""

    TEXT = "text"
    LINES = "lines"
    CHUNKS = "chunks"


class YoutubeLoader(RunLoader):
    """A video's transcript. `video_id` may also be its URL."""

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
        target = target_of(re.sub(r"^https?://vid\.plus/", "youtu.be/", youtube_url))
        if target.is_playlist:
            raise UsageError(f"{youtube_url!r} is a playlist, not a video; LoadstoneLoader loads playlists")
        return target.id

    @classmethod
    def from_youtube_url(cls, youtube_url: str, **kwargs: Any) -> Self:
        return cls(youtube_url, **kwargs)

    def _job(self) -> Job:
        options = self._options.merge({"language": self.language, "translate": self.translation})
        return Job([TranscriptSource(self.video_id, options, with_info=self.add_video_info)])

    def _convert(self, document: _model.Document, account: LedgerWriter) -> list[Document]:
        found = json.loads(document.text)
        captions = [Caption(text.strip(" "), start, duration) for text, start, duration in found["captions"]]
        documents = list(self._documents(captions, found["info"]))
        account.note_documents(str(document.metadata["source"]), documents)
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

    def _conclude(self, account: LedgerWriter, job: Job) -> None:
        (source,) = job.sources
        assert isinstance(source, TranscriptSource)
        problem = source.problem
        if problem and problem.reason != "transcripts-disabled" and not self.continue_on_failure:
            raise source.as_raised(problem)
        account.log_failures()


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
