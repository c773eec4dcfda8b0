"""The one way into every parser: it picks the parser, runs it, and holds what it gives to the schema."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import importlib
import io
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, cast

from loadstone._content import Content, pack
from loadstone._errors import Failed, LoadstoneError, Problem, Skipped
from loadstone._model import Part, encodable, flat_metadata
from loadstone._omissions import Omission
from loadstone._options import ParseOptions, narrowed
from loadstone._parsers import exports
from loadstone._parsers.containers.members import attached
from loadstone._parsers.detect import ZIP, kind_of
from loadstone._parsers.file import File, Parser
from loadstone._parsers.masking import Masker
from loadstone._parsers.registry import BY_ENDING, FORMATS
from loadstone._parsers.screening import screen
from loadstone._wording import cause_of

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

# Raise this when a parser's output changes, and a sync will read its unchanged files again.
PARSER_VERSION = 8
_TAIL = 2000


def read(file: File, known_hash: str, emit: Callable[[bytes], None]) -> Content | None:
    """Read a file; None if its bytes have the known hash. A stream of parts goes to `emit`, packed."""
    content, content_hash = Content(), ""
    try:
        screen(file)
        # A film is turned away by its first bytes, without being read to the end.
        content_hash = _hash_of(file) if file.url or has_added_parser(file) or known_kind(file) else ""
        if content_hash and content_hash == known_hash:
            return None
        content = file.reader(file) if file.reader else Content(parse_file(file), text_hash=content_hash)
        if not isinstance(content.parts, Sequence):
            for batch in pack(content.parts):
                emit(batch)
            content.parts = ()
        content.is_closed = _is_closed(file)
    except Problem as problem:
        problem.detail = Masker().text(problem.detail)
        content.parts, content.problem = (), problem
        # With a hash, this takes the place of any text that a store has cached.
        if problem.reason == "secret":
            content_hash = "secret"
    except OSError as error:
        content.parts = ()
        content.problem = Failed("unreadable", f"{error.strerror}. Check the file's permissions.")
    content.content_hash, content.warnings, content.container = content_hash, file.warnings, file.container
    if file.attachments and not isinstance(content.problem, Failed):
        content.members, content.unpacker = attached(file.attachments)
    content.omitted, content.omissions = dict(file.omitted), file.omissions or []
    return content


def parse_file(file: File, parser: Parser | None = None) -> Iterator[Part]:
    """Stream the parts that hold text. Whatever is wrong with the file is raised as a `Problem`.

    `parser` stands in for the one that the file would get.
    """
    has_text, masker = False, Masker()
    try:
        kind, parser = (not parser and _added_parser(file)) or _built_in_parser(file, parser)
        parts = parser(file) if file.omissions is None else _renumbering(parser(file), file.omissions)
        for part in conformed(parts, kind, masker):
            has_text = True
            yield part
    except (LoadstoneError, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        raise _failure_of(file, error) from error
    file.warnings += masker.warnings()
    if not (has_text or file.attachments or file.container):
        is_hidden = file.omitted["hidden"] and file.kind != "html"
        raise Skipped(
            "empty",
            "All its text is hidden. --hidden-text would load it."
            if is_hidden
            else "The file holds no text.",
        )


def conformed(parts: Iterable[Part], kind: str, masker: Masker) -> Iterator[Part]:
    """The parts that hold text, fit to be documents."""
    for part in parts:
        text = encodable(part.text)
        if text and not text.isspace():
            metadata = {"type": kind, **masker.metadata(flat_metadata(part.metadata))}
            yield Part(masker.text(text), metadata, part.anchors, part.verbatim)


def _renumbering(parts: Iterable[Part], omissions: list[Omission]) -> Iterator[Part]:
    """Blank parts are dropped, so what was left out of one goes before the next."""
    blank = []
    for number, part in enumerate(parts):
        if not encodable(part.text).strip():
            blank.append(number)
        yield part
    for index, omission in enumerate(omissions):
        before = bisect_left(blank, omission.part)
        at = 0 if omission.part in blank[before : before + 1] else omission.at
        omissions[index] = omission._replace(part=omission.part - before, at=at)


def _failure_of(file: File, error: BaseException) -> Failed:
    if isinstance(error, RecursionError):
        return Failed("too-deep", "The content nests too deeply to be read, whatever --max-nesting allows.")
    if isinstance(error, OSError) and error.filename:
        return Failed("unreadable", f"The file cannot be read: {error.strerror}. Check its permissions.")
    detail = f"The file could not be parsed ({cause_of(error)}). Check that it opens, and save it again."
    return Failed("corrupt", detail)


def check_unpacked(file: File) -> None:
    """Go by the sizes that a ZIP file declares. One that lies about them meets the memory limit."""
    with file.open() as stream:
        if stream.read(len(ZIP)) != ZIP:
            return
        import zipfile

        with zipfile.ZipFile(stream) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if size > (most := file.options.max_unpacked):
        detail = f"The file unpacks to over {most:,} bytes. Raise --max-unpacked to load it."
        raise Failed("too-large", detail)


def known_kind(file: File) -> str | None:
    """The file's format, if we have a parser for it."""
    try:
        file.kind = file.kind or kind_of(file)
    except Problem:  # `parse_file` reports it
        return None
    return file.kind


def shows_no_document(file: File) -> bool:
    """Whether its name and first bytes are enough to skip it."""
    try:
        return kind_of(file) == "image" and not file.options.ocr
    except Problem as problem:
        return problem.reason == "not-a-document"


def has_own_parser(file: File) -> bool:
    """Whether the caller's `parsers=` claims the file, which must then stay in the caller's process."""
    return bool(_claimed_ending(file, file.options.parsers or ()))


def has_added_parser(file: File) -> bool:
    return any(_claimed_ending(file, parsers) for parsers in _added_parsers(file))


def portable(file: File) -> File:
    """Fit for another process. Our own parsers get only their options; a package's may want any."""
    view = type(file.options) if has_added_parser(file) else ParseOptions
    return dataclasses.replace(file, options=narrowed(file.options, view))


@functools.cache
def installed_parsers() -> dict[str, EntryPoint]:
    """Other packages' parsers, by ending."""
    from importlib.metadata import entry_points

    return {"." + point.name.lower().lstrip("."): point for point in entry_points(group="loadstone.parsers")}


def _added_parsers(file: File) -> Iterator[Mapping[str, Parser | EntryPoint]]:
    """The caller's, and then other packages', if there are any."""
    if file.options.parsers:
        yield file.options.parsers
    if file.seeks_installed_parsers and installed_parsers():
        yield installed_parsers()


def _claimed_ending(file: File, endings: Iterable[str]) -> str | None:
    return max(filter(file.name.lower().endswith, endings), key=len, default=None)


def _added_parser(file: File) -> tuple[str, Parser] | None:
    """The parser that the caller or another package gave for the file's ending."""
    for parsers in _added_parsers(file):
        if ending := _claimed_ending(file, parsers):
            parser = parsers[ending]
            return BY_ENDING.get(ending, ending[1:]), parser if callable(parser) else parser.load()
    return None


def _built_in_parser(file: File, given: Parser | None) -> tuple[str, Parser]:
    kind = file.kind or kind_of(file)
    if FORMATS[kind].is_container:  # its members are listed where they will be read
        file.container = kind
        return kind, lambda _: ()
    if FORMATS[kind].signed:
        check_unpacked(file)
    parser = given or exports.parser_for(file, kind)
    parser = parser or importlib.import_module(f"loadstone._parsers.{FORMATS[kind].module}").parse
    return "json" if kind == "jsonl" else kind, parser


def _is_closed(file: File) -> bool:
    """Whether it ends as a whole file of its kind does. The parsers of binary formats see to that."""
    if file.kind in (None, "archive") or FORMATS[file.kind or ""].signed:
        return False
    with file.open() as stream:
        stream.seek(max(0, stream.seek(0, io.SEEK_END) - _TAIL))
        tail = stream.read().replace(b"\0", b"").lower()
    return b"</html" in tail or b"</body" in tail if file.kind == "html" else tail.endswith((b"\n", b"\r"))


def _hash_of(file: File) -> str:
    with file.open() as stream:
        return hashlib.file_digest(cast("io.BufferedReader", stream), "blake2b").hexdigest()[:32]
