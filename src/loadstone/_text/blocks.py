"""Where Markdown's headings, code fences and tables lie.

A full parser would take longer than loading the page did, so this looks only at lines that can matter.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loadstone._regex import lazy_regex

# Patterns open with a line break, as searching for a literal is several times faster than trying `^`.
_LANDMARK = lazy_regex(
    r"""\n(?![A-Za-z\n])(?:
        [ ]{0,3}(?P<hashes>\#{1,6})[ \t]+(?P<title>[^\n]*)
      | (?P<margin>(?:[ \t>]++|[-*+:][ ]|[0-9]{1,9}[.)][ ])*+)(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)[^\n]*
      | [ ]{0,3}(?P<underline>=++|--++)[ \t]*+(?![^\n])
      | [ ]{0,3}<(?P<raw>!--|(?:pre|script|style|textarea)\b)
    )""",
    re.VERBOSE,
)
_TABLE_RULE = lazy_regex(r"\n[ \t>]*+(?=[^\n]*\|)\|?(?:[ \t]*+:?-++:?[ \t]*+\|?)++[ \t]*+(?=\n)")
_TABLE_ROWS = lazy_regex(r"(?:\n[^\n|]*+\|[^\n]*+)++")
_NOT_A_PARAGRAPH = lazy_regex(r"[ ]{4}|\t|[ ]*(?:[>|<]|[-*+] |[0-9]+[.)] )")
_GAP = lazy_regex(r"\n(?:[ \t]*+\n)++(?![ ]{2}|\t)")
# Below a list item, a note or a definition, what is indented goes on with that.
_INDENTED = lazy_regex(
    r"^(?![\s>|<]|[-*+:] |[0-9]+[.)] |\[\^|!!!|\?\?\?|===)[^\n]++\n(?:[ \t]*+\n)++"
    r"((?:(?:[ ]{4}|\t)[^\n]*+\n*+)++)",
    re.MULTILINE,
)


class Heading(NamedTuple):
    start: int
    end: int
    level: int
    text: str


class Frame(NamedTuple):
    """A block whose pieces make sense only between its `opener` and `closer`: a code fence or a table."""

    start: int
    body_start: int
    body_end: int
    end: int
    opener: str
    closer: str


def split_blocks(markdown: str) -> list[str]:
    """The top-level blocks. A code fence is one block, and so is a list item with all that it indents."""
    fences = _fences(markdown) if "```" in markdown or "~~~" in markdown else iter(())
    fence = next(fences, None)
    blocks, start = [], 0
    for gap in _GAP.finditer(markdown):
        while fence and fence.end <= gap.start():
            fence = next(fences, None)
        if not fence or gap.start() < fence.start:
            blocks.append(markdown[start : gap.start()])
            start = gap.end()
    blocks.append(markdown[start:])
    return [block.strip("\n") for block in blocks if block and not block.isspace()]


def headings(markdown: str) -> list[Heading]:
    return [found for found in _scan(markdown) if isinstance(found, Heading)]


def frames(markdown: str) -> list[Frame]:
    """Code fences and the tables between them, in order."""
    found: list[Frame] = []
    position = 0
    for fence in _fences(markdown):
        found += [*_tables(markdown, position, fence.start), fence]
        position = fence.end
    return [*found, *_tables(markdown, position, len(markdown))]


def code_blocks(markdown: str) -> list[tuple[int, int]]:
    """Where fenced and indented code starts and ends, in order."""
    found, position = [], 0
    for start, end in [*((fence.start, fence.end) for fence in _fences(markdown)), (len(markdown),) * 2]:
        found += [*(code.span(1) for code in _INDENTED.finditer(markdown, position, start)), (start, end)]
        position = end
    return found[:-1]


def _fences(markdown: str) -> Iterator[Frame]:
    return (found for found in _scan(markdown) if isinstance(found, Frame))


def _scan(markdown: str) -> Iterator[Heading | Frame]:
    # With one break in front, a match starts at the offset that its line has in `markdown`.
    padded = "\n" + markdown
    position = 0
    while match := _LANDMARK.search(padded, position):
        previous, position = position, match.end()
        if match["hashes"]:
            if title := _without_closing_hashes(match["title"]):
                yield Heading(match.start(), position - 1, len(match["hashes"]), title)
        elif match["fence"]:
            yield (fence := _fence(padded, match))
            position = fence.end + 1
        elif match["raw"]:
            closing = padded.find("-->" if match["raw"] == "!--" else f"</{match['raw']}>", position)
            position = closing if closing >= 0 else len(padded)
        elif heading := _underlined(padded, previous, match):
            yield heading


def _without_closing_hashes(title: str) -> str:
    title = title.strip()
    bare = title.rstrip("#")
    return bare.rstrip() if bare[-1:] in " \t" else title


def _underlined(padded: str, floor: int, underline: re.Match[str]) -> Heading | None:
    """The heading that a row of = or - makes of the lone line above it."""
    start = padded.rfind("\n", floor, underline.start())
    if start < 0:
        return None
    line = padded[start + 1 : underline.start()]
    above = padded[max(floor, padded.rfind("\n", floor, start)) : start]
    if above.strip() or not line.strip() or _NOT_A_PARAGRAPH.match(line):
        return None
    return Heading(start, underline.end() - 1, 1 if "=" in underline["underline"] else 2, line.strip())


def _fence(padded: str, opening: re.Match[str]) -> Frame:
    marks, margin = opening["fence"], re.sub(r"[^>\t]", " ", opening["margin"])
    blank = r"[ \t>]" if ">" in margin else r"[ \t]"
    ending = rf"(?P<closed>{blank}{{0,{len(margin) + 3}}}{marks[0]}{{{len(marks)},}}+[ \t\r]*+(?![^\n]))"
    # A fence that is left open ends with the quotation or list item that holds it.
    if ">" in margin:
        ending += r"|(?![ \t]*+>)"
    elif len(margin) > 3 or opening["margin"].strip():
        ending += r"|(?=\S)"
    closing = re.compile(rf"\n(?:{ending})").search(padded, opening.end())
    body_end = (closing.start() if closing else len(padded)) - 1
    end = closing.end() - 1 if closing and closing["closed"] else body_end
    opener = margin + padded[opening.start("fence") : opening.end()] + "\n"
    return Frame(opening.start(), opening.end(), body_end, end, opener, f"\n{margin}{marks}")


def _tables(markdown: str, position: int, end: int) -> Iterator[Frame]:
    while rule := _TABLE_RULE.search(markdown, position, end):
        start = markdown.rfind("\n", 0, rule.start()) + 1
        rows = _TABLE_ROWS.match(markdown, rule.end(), end)
        if rows and start >= position and "|" in markdown[start : rule.start()]:
            yield Frame(start, rule.end() + 1, rows.end(), rows.end(), markdown[start : rule.end() + 1], "")
            position = rows.end()
        else:
            position = rule.end()
