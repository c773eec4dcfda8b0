"""Take out the backslashes that Markdown reads the same without, so that a search finds the text."""

from __future__ import annotations

import re

# Stands for a formula's backslashes, which are no escapes. The HTML parser lets no NUL through.
TEX_BACKSLASH = "\0"

# Code spans, all that follows one with a longer fence, and escapes that could be misread as part of another.
_VERBATIM = re.compile(r"(\\`|\\\\(?![^\W_])|`(?:[^`]++`|`.*))", re.DOTALL)
# These begin no list, heading or rule, because of what follows them.
_INERT = re.compile(r"\\(\\|[.)+](?=\S)|-(?=-?[^-\s:|])|=(?==*[^=\s])|#(?=#*[^#\s]))")
# Brackets that would make a link or its definition, or would end a link's text early.
_LINK_SYNTAX = re.compile(r"\\\][(:]|\\\[[^][]*+(?<!\\)\]|\[(?<!\\\[)[^][]*+(?<=\\)\]")
# A run of stars or tildes closes nothing if it follows a space, or an opening bracket and begins a word.
_CLOSERS = {
    mark: re.compile(rf"\\\{mark}(?<![ (\[]..)(?<!\\\{mark}..)|[(\[](?:\\\{mark})++(?![^\W_])")
    for mark in "*~"
}
_STARTS_BLOCK = re.compile(r"^[-* >\d.)]*+\\(?:\*(?:\\\*)*+(?:\s|$)|~\\~)", re.MULTILINE)


def unescaped(line: str) -> str:
    """One paragraph or table row of Markdown, less the escapes that it can surely do without."""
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
    if prose.count(mark) > prose.count(f"\\{mark}") or _STARTS_BLOCK.search(prose):
        return False
    return not _CLOSERS[mark].search(prose, prose.index(mark) + 1)


def _without(marks: list[str], text: str) -> str:
    for mark in marks:
        text = text.replace(f"\\{mark}", mark)
    return _INERT.sub(r"\1", text) if "\\" in text else text
