"""Reads one input as a load would, and keeps the text that was left out of it."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from loadstone._content import Content, Result
from loadstone._crawl.policy import CrawlPolicy, Scope
from loadstone._crawl.source import WebSource
from loadstone._engine.alignment import Cut, Passage, align, moved
from loadstone._engine.documents import Documents
from loadstone._engine.executors.local import LocalExecutor
from loadstone._engine.pipeline import Output
from loadstone._engine.run import Job
from loadstone._engine.stream import Stream
from loadstone._errors import UsageError
from loadstone._model import Document, Entry, Input, Part, Seam, encodable
from loadstone._omissions import Omission, most_first, words_in
from loadstone._parsers.file import File
from loadstone._parsers.masking import Masker
from loadstone._sources.arxiv import ArxivSource
from loadstone._sources.files import FolderSource
from loadstone._sources.files.tree_source import TreeSource
from loadstone._sources.protocol import Source
from loadstone._sources.youtube import YouTubeSource
from loadstone._store.frontier import Loaded
from loadstone._store.sync_cache import SyncCache
from loadstone._text import Shaper, count_kept
from loadstone._text.links import without_links
from loadstone._tokens import masked_in_text
from loadstone._wording import count_of, share_of

JUDGED_ALONE = "This page was judged alone. A crawl has the site's other pages, and may keep more or less."
_MOST_CHARACTERS, _MOST_PIECES = 1_000_000, 2000
CUT_OFF = (
    f"Only the start is shown: at most {_MOST_CHARACTERS:,} characters, in {_MOST_PIECES:,} passages. "
    "The counts are of the whole, and --full shows it all."
)


@dataclass
class Inspection:
    """One input, or one of its members."""

    entry: Entry
    # Its documents in order, and what was left out between them.
    flow: list[Cut | Passage] = dataclasses.field(default_factory=list)
    # Unlike the entry's, this is also known of an input that was left empty.
    omitted: dict[str, int] = dataclasses.field(default_factory=dict)
    kept: int = 0
    redirects_to: str | None = None
    is_web_page: bool = False
    is_cut_off: bool = False

    @property
    def headline(self) -> str:
        if self.entry.reason:
            return f"{self.entry.outcome.capitalize()}: {self.entry.reason}"
        words, documents = self.kept + words_in(self.omitted), count_of(self.entry.documents, "document")
        if words == self.kept:
            return f"Kept {count_of(words, 'word')} in {documents}"
        return (
            f"Kept {self.kept:,} of {count_of(words, 'word')} ({share_of(self.kept, words)}) in {documents}"
        )


def inspect(job: Job, *, in_full: bool = False) -> list[Inspection]:
    """The input of a job's one source, and then its members."""
    [source] = job.sources
    if not _is_one_input(source):
        raise _many_inputs(source)
    if isinstance(source, TreeSource):
        source.unless_one_file = _many_inputs(source)
    if isinstance(source, WebSource):
        source.seed.policy = _OnePage()
    read: dict[str, tuple[Content, list[tuple[Document, Seam]]]] = {}

    def output(stream: Stream[Document]) -> Output:
        async def keep(source: Source, result: Result) -> Loaded:
            documents: list[tuple[Document, Seam]] = []

            async def deliver(_: str, batch: list[Document], parts: list[Part]) -> None:
                documents.extend(zip(batch, (part.seam for part in parts), strict=True))

            read[result.item.key] = result.content, documents
            return await Documents(stream.tables, SyncCache(), deliver)(source, result)

        return keep

    stream = Stream(Job([source], own_files=job.own_files, executor=_KeepingOmissions()), output)
    stream.next()
    if any(content.web.is_sitemap for content, _ in read.values()):
        raise _many_inputs(source)
    room = None if in_full else _Room()
    return [
        _inspection(source, entry, *read[entry.input], room) if entry.input in read else Inspection(entry)
        for entry in stream.ledger
    ]


class _KeepingOmissions(LocalExecutor):
    async def parse(
        self, file: File, previous: Content | None = None, shaper: Shaper | None = None
    ) -> Content:
        return await super().parse(dataclasses.replace(file, omissions=[]), previous, shaper)


class _OnePage(CrawlPolicy):
    def links(self, item: Input, content: Content, scope: Scope) -> list[Input]:
        return []


class _Room:
    """What may yet be shown, of an input and its members together."""

    def __init__(self) -> None:
        self._characters, self._pieces = _MOST_CHARACTERS, _MOST_PIECES
        self.is_exceeded = False

    def fit(self, flow: Iterable[Cut | Passage]) -> list[Cut | Passage]:
        return [
            piece._replace(body=self._fit_body(piece.body))
            if isinstance(piece, Cut)
            else self._fit_passage(piece)
            for piece in takewhile(self._has_room, flow)
        ]

    def _fit_body(self, body: list[str | Passage]) -> list[str | Passage]:
        pieces = takewhile(self._has_room, body)
        return [self._take(each) if isinstance(each, str) else self._fit_passage(each) for each in pieces]

    def _fit_passage(self, passage: Passage) -> Passage:
        return passage._replace(text=self._take(passage.text))

    def _has_room(self, _: object) -> bool:
        self.is_exceeded |= not (self._characters and self._pieces)
        return not self.is_exceeded

    def _take(self, text: str) -> str:
        shown = text[: self._characters]
        self.is_exceeded |= len(shown) < len(text)
        self._characters, self._pieces = self._characters - len(shown), self._pieces - 1
        return shown


def _is_one_input(source: Source) -> bool:
    match source:
        case FolderSource():
            return not source.path.is_dir()
        case YouTubeSource():
            return not source.target.is_playlist
        case ArxivSource():
            return len(source.ids) == 1
    return isinstance(source, WebSource | TreeSource)


def _many_inputs(source: Source) -> UsageError:
    return UsageError(
        f"inspect reads one page or file, and {source.name} lists many. "
        "Name one of them, or see them all with: loadstone load SOURCE --report report.html"
    )


def _inspection(
    source: Source, entry: Entry, content: Content, documents: list[tuple[Document, Seam]], room: _Room | None
) -> Inspection:
    if entry.reason not in (None, "empty"):
        return Inspection(entry)
    texts = [masked_in_text(part.text, source.tokens) for part in content.parts]
    omissions, shown = _masked(content.omissions, source), texts
    if source.options.no_links:
        parts = zip(texts, content.parts, strict=True)
        shown = [text if part.verbatim else without_links(text) for text, part in parts]
        omissions = list(moved(omissions, texts, shown))
    flow = align(shown, documents, omissions)
    landed = content.key_after(entry.input)
    return Inspection(
        entry,
        room.fit(flow) if room else list(flow),
        most_first(content.omitted),
        count_kept(texts),
        redirects_to=landed if landed != entry.input else None,
        is_web_page=content.web.signals is not None,
        is_cut_off=bool(room and room.is_exceeded),
    )


def _masked(omissions: list[Omission], source: Source) -> list[Omission]:
    """In the order of the text, as a key may go on from one to the next."""
    masker = Masker()
    return [
        omission._replace(text=masked_in_text(masker.text(encodable(omission.text)), source.tokens))
        for omission in sorted(omissions, key=lambda omission: (omission.part, omission.at))
    ]
