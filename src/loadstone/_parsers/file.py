"""What a parser is given, and what it is."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import BinaryIO, Protocol, TypeAlias

from loadstone._content import Allowance, Chunks, Content
from loadstone._errors import Failed
from loadstone._model import Part
from loadstone._omissions import Omission, count_words
from loadstone._options import Options, ParseOptions
from loadstone._parsers.masking import Masker

_NAMES_SHOWN = 5


class Origin(Protocol):
    """Where a file's bytes are until an executor needs them."""

    @property
    def size(self) -> int: ...

    @property
    def is_remote(self) -> bool:
        """Whether any machine can reach them. If so, this can be pickled for a cluster's worker."""

    def chunks(self) -> Chunks: ...


@dataclass
class File:
    """What a parser is given: one input's bytes, and what is known about them."""

    name: str
    # Take it with `read` or `open`.
    content: bytes | Path
    # The source's options for reading, by their Python names.
    options: ParseOptions = field(default_factory=Options)
    # From the server, for a file that a crawl found.
    url: str | None = None
    media_type: str | None = None
    charset: str | None = None
    # The rest is private.
    # Its format, once that is known.
    kind: str | None = None
    # For a caller that wants more of the file than its parts. It runs where the parser would have.
    reader: Reader | None = None
    # The user asked for this very file, so it loads even if it is one of credentials.
    is_named: bool = False
    # If set, `content` is still to be downloaded from here.
    origin: Origin | None = None
    # That of the archive that it lies in.
    allowance: Allowance | None = None
    # False in a worker whose caller has found none, as the search is a tenth of a worker's start.
    seeks_installed_parsers: bool = field(default=True, kw_only=True)
    # Filled by the parser.
    container: str = ""
    warnings: list[str] = field(default_factory=list)
    attachments: list[tuple[str, bytes]] = field(default_factory=list)
    omitted: Counter[str] = field(default_factory=Counter)
    # The omitted text itself, in order. It is gathered only for a caller that puts a list here.
    omissions: list[Omission] | None = None

    def open(self) -> BinaryIO:
        """Its bytes, as a stream."""
        return self.content.open("rb") if isinstance(self.content, Path) else io.BytesIO(self.content)

    def read(self) -> bytes:
        """All of its bytes."""
        return self.content.read_bytes() if isinstance(self.content, Path) else self.content

    def size(self) -> int:
        return self.content.stat().st_size if isinstance(self.content, Path) else len(self.content)

    def warn(self, message: str) -> None:
        """Note something that the ledger should say even though the file loads."""
        self.warnings.append(Masker().text(message))

    def omit(self, kind: str, text: str, part: int = 0, at: int = 0) -> None:
        """Count text that is left out on purpose. It stood in that `part`, from 0, `at` that offset."""
        if words := count_words(text):
            self.omitted[kind] += words
            if self.omissions is not None:
                self.omissions.append(Omission(kind, text, part, at))

    def attach(self, name: str, data: bytes) -> None:
        """Hand over a file found inside this one, to be an input of its own."""
        self.attachments.append((name, data))


def report_damage(
    file: File, names: Iterable[str], *, has_text: bool, what: str = "parts of the file"
) -> None:
    """Warn of what was lost, if anything. A file that gave no text for that reason is not empty."""
    if named := ", ".join(islice(names, _NAMES_SHOWN)):
        message = f"Text may be missing, as {what} are damaged or gone: {named}. Get a whole copy."
        if not has_text:
            raise Failed("corrupt", message)
        file.warn(message)


def too_deep(file: File) -> Failed:
    limit = file.options.max_nesting
    return Failed("too-deep", f"The content nests too deeply; --max-nesting allows {limit} levels.")


def check_entity_growth(error: Exception) -> None:
    """Expat stops when entities grow a file a hundredfold. What it has read by then is no text to keep."""
    if "amplification" in str(error):
        raise Failed("too-large", "The XML's entities expand to many times the file's size.") from error


Parser: TypeAlias = Callable[[File], Iterable[Part]]
Reader: TypeAlias = Callable[[File], Content]
