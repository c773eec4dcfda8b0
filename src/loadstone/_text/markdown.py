"""Writing Markdown: tables, code fences, and the escapes that keep text from turning into markup."""

import html
import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from urllib.parse import quote

from loadstone._regex import lazy_regex

_MARKERS = r"[ \t]*+(?:(?:-(?![- \t]*+$)|\d{1,9}[.)])[ \t]++){0,20}+"
# A heading, quotation, fence, link definition, rule, underline or table's rule, even within a list item.
_BLOCK_START = lazy_regex(
    rf"^({_MARKERS})"
    r"(?=#{1,6}(?:\s|$)|>|```|~~~|\[(?:[^][\\]|\\.)*+\]:"
    r"|(?:([-_*])(?:[ \t]*+\2){2,}+|=++|-++|(?=.*\|)(?=.*-)[-|: \t]++)[ \t]*+$)",
    re.MULTILINE,
)
_BULLET = lazy_regex(rf"^({_MARKERS})(?=[*+](?!\S))", re.MULTILINE)
# What is markup wherever it stands: a tag but not an e-mail address, a link's address, an escape, an entity.
_INLINE = lazy_regex(
    r"<(?=[A-Za-z/!?])(?![\w.+-]++@[\w.-]++>)|(?<=\])\("
    r"|\\(?=[!-/:-@\[-`{-~\r\n])|&(?=#\w++;|\w{2,}+;)"
)
# For each mark that works in pairs, one that could open and one that could close.
_PAIRS = {
    "*": (lazy_regex(r"(?<!\*)\*++(?=\S)"), lazy_regex(r"(?<=[^\s*])\*")),
    "~": (lazy_regex(r"(?<!~)~++(?=\S)"), lazy_regex(r"(?<=[^\s~(])~|(?<=\()~++(?![^\W_])")),
    "`": (lazy_regex(r"`++"), lazy_regex("`")),
}
_TEX_MARKUP = lazy_regex(r"<(?! )|\](?=\(\s*+[^\s():&]*+[:&])")
# Markdown would take these for a heading's closing marks.
_CLOSING_MARKS = lazy_regex(r"(?<!\S)#++$")

_NOT_AN_ADDRESS = lazy_regex(r"(?:data|javascript|vbscript|blob|about):", re.IGNORECASE)
_UNSEEN = lazy_regex(r"[\x00-\x20\\]")
_BREAKS_ADDRESS = lazy_regex(r"[\x00-\x20<>()\\`|]")

# Code spans, all that follows one with a longer fence, and escapes that could be misread as part of another.
_VERBATIM = lazy_regex(r"(\\`|\\\\(?![^\W_])|`(?:[^`]++`|`.*))", re.DOTALL)
# These begin no list, heading or rule, because of what follows them.
_INERT = lazy_regex(r"\\(\\|[.)+](?=\S)|-(?=-?[^-\s:|])|=(?==*[^=\s])|#(?=#*[^#\s]))")
# Brackets that would make a link or its definition, or would end a link's text early.
_LINK_SYNTAX = lazy_regex(r"\\\][(:]|\\\[[^][]*+(?<!\\)\]|\[(?<!\\\[)[^][]*+(?<=\\)\]")
# A run of stars or tildes closes nothing if it follows a space, or an opening bracket and begins a word.
_CLOSERS = {
    mark: lazy_regex(rf"\\\{mark}(?<![ (\[]..)(?<!\\\{mark}..)|[(\[](?:\\\{mark})++(?![^\W_])")
    for mark in "*~"
}
_ESCAPED_MARKER = lazy_regex(r"^[-* >\d.)]*+\\(?:\*(?:\\\*)*+(?:\s|$)|~\\~)", re.MULTILINE)
_LINK_TARGET = lazy_regex(r"\]\([^()\n]*+(?:\([^()\n]*+\)[^()\n]*+)*+\)")


def pipe_table(rows: Iterable[Iterable[str]], *, padded: bool = True) -> str:
    """The first row is the header. Each cell is one line of Markdown."""
    header, *body = ([cell.replace("|", r"\|") for cell in row] for row in rows)
    pad = " " if padded else ""
    lines = ("".join(f"|{pad}{cell}{pad}" for cell in row) for row in (header, ["---"] * len(header), *body))
    return "\n".join(f"{line}|" for line in lines)


def fenced(code: str, language: str = "") -> str:
    """Code in a fence that no backticks within it can close."""
    marks, name = fence_for(code), "".join(language.replace("`", " ").split()[:1])
    return f"{marks}{name}\n{code}\n{marks}"


def fence_for(code: str) -> str:
    return "`" * max([3, *(len(run) + 1 for run in re.findall(r"```+", code))])


def heading(level: int, text: str) -> str:
    """Plain text as a heading."""
    return as_heading(level, escape_inline(" ".join(text.split())))


def as_heading(level: int, markdown: str) -> str:
    line = _CLOSING_MARKS.sub(r"\\\g<0>", " ".join(markdown.split()))
    return line and f"{'#' * min(level, 6)} {line}"


def quoted(markdown: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in markdown.split("\n"))


def escape(text: str) -> str:
    """Plain text as Markdown that shows just that text, in paragraphs and any lists typed with - or 1."""
    # A formula leaves its sign as a paragraph of its own, with no line above to underline.
    return text if text == "=" else as_lines(escape_inline(text))


def paragraph(pieces: Sequence[tuple[str, str]]) -> str:
    """As `escape`, for pieces of text that each have the address they link to, or ""."""
    runs = [
        ("".join(text for text, _ in run), address)
        for address, run in groupby(pieces, lambda piece: piece[1] if is_address(piece[1]) else "")
    ]
    # Each run is judged with a bracket after it, which a backslash or a star at its end would meet.
    marks, written = _paired_marks("]".join(text for text, _ in runs)), []
    for index, (text, address) in enumerate(runs, 1):
        if address and text.strip():
            written.append(link(escape_inline(f"{text}]", f"{marks}[]")[:-2], address))
        elif index < len(runs):
            written.append(re.sub(r"!\Z", r"\\!", escape_inline(f"{text}[", marks)[:-1]))
        else:
            written.append(escape_inline(text, marks))
    return as_lines("".join(written))


def as_lines(markdown: str) -> str:
    return _BULLET.sub(r"\1\\", escape_blocks(re.sub(r"\r\n?", "\n", markdown)))


def escape_blocks(markdown: str) -> str:
    return _BLOCK_START.sub(r"\1\\", markdown)


def escape_inline(text: str, marks: str | None = None) -> str:
    """Plain text for use within a line. `marks` are always escaped; by default, those that would pair up."""
    escaped = _INLINE.sub(r"\\\g<0>", text)
    for mark in _paired_marks(text) if marks is None else marks:
        escaped = escaped.replace(mark, f"\\{mark}")
    return escaped


def _paired_marks(text: str) -> str:
    return "".join(
        mark
        for mark, (opener, closer) in _PAIRS.items()
        if mark in text and (first := opener.search(text)) and closer.search(text, first.end())
    )


def inert_tex(tex: str) -> str:
    """A formula takes no escapes. But TeX ignores a space, and Markdown then sees no tag or link."""
    return _TEX_MARKUP.sub(r"\g<0> ", tex).replace("`", "‘")


def link(label: str, address: str) -> str:
    """`label` is Markdown, and is all that remains if there is nothing to open."""
    if not is_address(address):
        return label
    encoded = _BREAKS_ADDRESS.sub(lambda match: quote(match[0]), address.strip())
    return f"[{label}]({escape_inline(encoded, '')})"


def is_address(address: str) -> bool:
    """Whether a link leads somewhere, and is no script or embedded file in any spelling."""
    bare = _UNSEEN.sub("", html.unescape(address.lstrip()[:4000]))
    return bool(bare) and not _NOT_AN_ADDRESS.match(bare)


def unescaped(line: str) -> str:
    """One paragraph or table row of Markdown, less needless escapes, which hide text from a search."""
    pieces = _VERBATIM.split(line)
    prose = "`".join(pieces[::2])
    needless = [mark for mark in _CLOSERS if f"\\{mark}" in prose and _is_lone(mark, prose)]
    if 0 < prose.count("\\[") == prose.count("\\]") and not _LINK_SYNTAX.search(prose):
        needless += "[]"
    for at in range(0, len(pieces), 2):
        if "\\" in pieces[at]:
            pieces[at] = _without(needless, pieces[at])
    return "".join(pieces)


def _is_lone(mark: str, prose: str) -> bool:
    """Whether no two stars, or no two tildes, could pair up."""
    if prose.count(mark) > prose.count(f"\\{mark}") or _ESCAPED_MARKER.search(prose):
        return False
    return not _CLOSERS[mark].search(prose, prose.index(mark) + 1)


def _without(marks: list[str], text: str) -> str:
    for mark in marks:
        text = text.replace(f"\\{mark}", mark)
    return _INERT.sub(r"\1", text) if "\\" in text else text


def without_link_targets(markdown: str) -> str:
    return _LINK_TARGET.sub("]", markdown)
