"""A paragraph's spans as Markdown, in which no two numbers are joined and no word is cut by emphasis."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TypeAlias

from loadstone._omissions import WORD
from loadstone._parsers.office.model import PLAIN, Gap, Look, Markdown, Span
from loadstone._text.markdown import escape_inline, is_address, link
from loadstone._text.symbols import as_shown, shift_parting

# Text, and the markup of formulas and notes' marks.
Piece: TypeAlias = Span | Markdown | Gap

# Controls and optional hyphens show nothing.
_UNSEEN = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\xad\ufeff\ufffc]")
_LINE_BREAK = re.compile(r"\r\n?|[\v\f\x85\u2028\u2029]")
_WORD_START = re.compile(r"""(?:^|\s)[("“‘„«]{0,3}\Z""")
_WORD_END = re.compile(r"""[.,;:!?)"”’»]{0,3}(?:\s|\Z|\[\^)""")
_GOES_ON = re.compile(r"\w|[.,]\d")
# Stands for markup while the text around it is escaped. The stop makes a backslash before it an escape.
_MARKUP = ".\0"


def plain_line(pieces: Sequence[Piece]) -> str:
    """The text as it shows, with no escapes."""
    return "".join(piece.text for piece in _shown(pieces))


def markdown_line(pieces: Sequence[Piece], *, has_emphasis: bool = True) -> str:
    if all(isinstance(piece, Span) and piece.look == PLAIN for piece in pieces):
        return escape_inline(_in_unicode(Span("".join([piece.text for piece in pieces]))).text)
    shown = _shown(pieces)
    if not has_emphasis:
        shown = _merged(
            [
                Span(piece.text, piece.look._replace(bold=False, italic=False))
                if isinstance(piece, Span)
                else piece
                for piece in shown
            ]
        )
    return _escaped(list(_linked(shown)))


def _shown(pieces: Sequence[Piece]) -> list[Piece]:
    """With symbols read, and marks for what is raised or lowered. Only emphasis and links remain."""
    shown: list[Piece] = []
    last, last_shift = "", 0
    merged = _merged(
        list(_parted(_in_unicode(piece) if isinstance(piece, Span) else piece for piece in pieces))
    )
    for index, piece in enumerate(merged):
        if isinstance(piece, Span):
            text, look = piece
            if look.shift > 0 and _is_fraction(merged[index : index + 3]):
                text = " " * last.isalnum() + text
            elif look.shift != last_shift:
                text = shift_parting(last, text, look.shift, last_shift) + text
            last, last_shift = text[-1], look.shift
            shown.append(Span(text, look._replace(shift=0) if look.shift else look))
        else:
            last, last_shift = "", 0
            shown.append(piece)
    return _merged(shown)


def _parted(pieces: Iterable[Piece]) -> Iterator[Piece]:
    last, has_gap = "", False
    for piece in pieces:
        if isinstance(piece, Gap):
            has_gap = True
        elif piece.text:
            if has_gap and last.strip() and _GOES_ON.match(piece.text):
                yield Span(" ")
            last, has_gap = piece.text[-1], False
            yield piece


def _is_fraction(pieces: Sequence[Piece]) -> bool:
    match pieces:
        case [Span(above), Span("/" | "⁄"), Span(below, look)]:
            return look.shift < 0 and (above + below).isdigit()
    return False


def _in_unicode(span: Span) -> Span:
    text, look = span
    if look.shift:
        look = look._replace(bold=False, italic=False)
    if look.font:
        text, look = as_shown(text, look.font), look._replace(font="")
    if not text.isprintable():
        text = _UNSEEN.sub("", _LINE_BREAK.sub("\n", text))
    return Span(text.replace("\u2011", "-"), look)  # nobody searches with a non-breaking hyphen


def _merged(pieces: Sequence[Piece]) -> list[Piece]:
    merged: list[Piece] = []
    filled = (piece for piece in pieces if piece.text)
    for look, run in groupby(filled, lambda piece: piece.look if isinstance(piece, Span) else None):
        alike = list(run)
        if look is not None and len(alike) > 1:
            alike = [Span("".join([piece.text for piece in alike]), look)]
        merged += alike
    return merged


def _linked(pieces: Sequence[Piece]) -> Iterator[str | Markdown]:
    """Text that is yet to be escaped, and markup."""
    line, at = "".join(piece.text for piece in pieces), 0
    for address, group in groupby(pieces, _address):
        run = list(group)
        label = "".join(piece.text for piece in run)
        if address and label.strip() not in ("", address.removeprefix("mailto:")):
            start, _, end = _edges(label)
            text = " ".join(_escaped(list(_emphasised(run, label, 0)), "*~`[]").split())
            text += "\\" * ((len(text) - len(text.rstrip("\\"))) % 2)  # lest it escape the bracket
            yield from (start, Markdown(link(text, address)), end)
        else:
            yield from _emphasised(run, line, at)
        at += len(label)


def _address(piece: Piece) -> str:
    return piece.look.link if isinstance(piece, Span) and is_address(piece.look.link) else ""


def _emphasised(pieces: Sequence[Piece], line: str, at: int) -> Iterator[str | Markdown]:
    """The pieces stand in the line from `at`."""
    for piece in pieces:
        for text in piece.text.splitlines(keepends=True):
            yield from _marked(text, piece.look, line, at) if isinstance(piece, Span) else [Markdown(text)]
            at += len(text)


def _marked(text: str, look: Look, line: str, at: int) -> list[str | Markdown]:
    """Stress on part of a word or number is dropped. Struck text no longer holds, so it is set apart."""
    start, words, end = _edges(text)
    first, last = at + len(start), at + len(text) - len(end)
    begins, ends = _WORD_START.search(line[max(first - 4, 0) : first]), _WORD_END.match(line, last)
    if words and look.struck:
        return [start if begins else " ", Markdown("~~"), words, Markdown("~~"), end if ends else " "]
    marks = Markdown("**" * look.bold + "*" * look.italic)
    return (
        [start, marks, words, marks, end] if marks.text and begins and ends and WORD.search(words) else [text]
    )


def _edges(text: str) -> tuple[str, str, str]:
    """The white space before, what is between, and that after."""
    words = text.strip()
    start = len(text) - len(text.lstrip())
    return text[:start], words, text[start + len(words) :]


def _escaped(parts: Sequence[str | Markdown], marks: str | None = None) -> str:
    markup = [part.text for part in parts if isinstance(part, Markdown)]
    if marks is None and markup:
        marks = "*~`"
    joined = "".join(_MARKUP if isinstance(part, Markdown) else part for part in parts)
    first, *texts = escape_inline(joined, marks).split(_MARKUP)
    written = [first]
    for mark, text in zip(markup, texts, strict=True):
        if mark[0] == "[" and written[-1].endswith("!"):
            written[-1] = f"{written[-1][:-1]}\\!"
        written += [mark, f"\\{text}" if mark[-1] == "]" and text.startswith(("(", ":")) else text]
    return "".join(written)
