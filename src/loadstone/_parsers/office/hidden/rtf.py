r"""An RTF file's hidden text: that under \v, or in a style that has it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from loadstone._parsers.file import File
from loadstone._parsers.office.hidden import inherited

_HIDES = re.compile(rb"\\v(?![a-zA-Z0])")
_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]++)(?P<number>-?\d{1,10})? ?|\\'[0-9a-fA-F]{2}|\\.|[{}]|[^\\{}]++", re.DOTALL
)
_CHARACTERS = frozenset(
    b"u tab line emdash endash emspace enspace qmspace bullet lquote rquote ldblquote rdblquote chftn".split()
)
# Groups that go with the text in which they stand, whatever they set for their own.
_ANCHORED = frozenset(b"footnote pict shp object fldinst".split())


@dataclass
class _Group:
    direct: bool | None = None
    by_paragraph: bool = False
    by_character: bool = False
    anchor_hidden: bool = False

    @property
    def is_hidden(self) -> bool:
        by_style = self.by_paragraph != self.by_character
        return self.anchor_hidden or (by_style if self.direct is None else self.direct)


def without_hidden(file: File, data: bytes) -> bytes:
    if not _HIDES.search(data):
        return data
    hides = _styles(data)
    kept, groups = bytearray(), [_Group()]
    sheet_depth = 0
    for token, word, number in _tokens(data):
        group = groups[-1]
        if token == b"{":
            groups.append(replace(group))
        elif token == b"}":
            sheet_depth = 0 if len(groups) == sheet_depth else sheet_depth
            groups[-1:] = [] if len(groups) > 1 else [group]
        elif word == b"stylesheet":
            sheet_depth = len(groups)
        elif not sheet_depth:
            _apply(group, word, number, hides)
            is_text = word in _CHARACTERS if word else token not in (b"\\*", b"\\\n", b"\\\r")
            if is_text and group.is_hidden:
                # So that a control word before it does not run into what follows.
                token = b"\n"
        kept += token
    return bytes(kept)


def _apply(group: _Group, word: bytes, number: int | None, hides: dict[str, bool]) -> None:
    match word:
        case b"v":
            group.direct = number != 0
        case b"plain":
            group.direct, group.by_character, group.by_paragraph = None, False, False
        case b"pard":
            group.by_paragraph = False
        case b"s":
            group.by_paragraph = hides.get(str(number), False)
        case b"cs":
            group.by_character = hides.get(str(number), False)
        case _ if word in _ANCHORED:
            group.anchor_hidden = group.is_hidden


def _styles(data: bytes) -> dict[str, bool]:
    """Whether each style hides its text, by its number."""
    own: dict[str, bool | None] = {}
    parents = {}
    style, depth = "0", 0
    for token, word, number in _tokens(data, start) if (start := data.find(b"{\\stylesheet")) >= 0 else ():
        depth += (token == b"{") - (token == b"}")
        if not depth:
            break
        if token == b"{" and depth == 2:
            style = "0"
        elif word in (b"s", b"cs", b"ds", b"ts"):
            own[style := str(number)] = None
        elif word == b"sbasedon":
            parents[style] = str(number)
        elif word == b"v":
            own[style] = number != 0
    return inherited(own, parents)


def _tokens(data: bytes, position: int = 0) -> Iterator[tuple[bytes, bytes, int | None]]:
    """Each one whole, and the word and the number of a control word."""
    while match := _TOKEN.match(data, position):
        word, number = match["word"] or b"", int(match["number"]) if match["number"] else None
        position = match.end() + (max(number or 0, 0) if word == b"bin" else 0)
        yield data[match.start() : position], word, number
