"""Writing Markdown: tables, code fences, and the escapes that keep text from turning into markup."""

import re
from collections.abc import Iterable

# A heading, quotation, fence, link definition, rule or underline.
_BLOCK_START = re.compile(
    r"^([ \t]*+)(?=#{1,6}(?:\s|$)|>|```|~~~|\[[^\]\n]*\]:|(?:([-_*])(?: ?\2){2,}|=+|-+)[ \t]*$)",
    re.MULTILINE,
)
_TAG = re.compile(r"<(?=[A-Za-z/!?])")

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
_ESCAPED_MARKER = re.compile(r"^[-* >\d.)]*+\\(?:\*(?:\\\*)*+(?:\s|$)|~\\~)", re.MULTILINE)


def pipe_table(rows: Iterable[Iterable[str]], *, padded: bool = True) -> str:
    """The first row is the header. Each cell is one line of Markdown."""
    header, *body = ([cell.replace("|", r"\|") for cell in row] for row in rows)
    pad = " " if padded else ""
    lines = ("".join(f"|{pad}{cell}{pad}" for cell in row) for row in (header, ["---"] * len(header), *body))
    return "\n".join(f"{line}|" for line in lines)


def fenced(code: str, language: str = "") -> str:
    """Code in a fence that no backticks within it can close."""
    marks = "`" * max([3, *(len(run) + 1 for run in re.findall(r"```+", code))])
    return f"{marks}{language}\n{code}\n{marks}"


def escape(text: str) -> str:
    """Plain text as Markdown that has no blocks but paragraphs and lists, and no HTML."""
    # A formula leaves its sign as a paragraph of its own, with no line above to underline.
    return text if text == "=" else escape_tags(escape_blocks(text))


def escape_blocks(text: str) -> str:
    return _BLOCK_START.sub(r"\1\\", text)


def escape_tags(text: str) -> str:
    return _TAG.sub(r"\\<", text)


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
