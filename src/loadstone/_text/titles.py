"""A heading as plain text, and the title that a text opens with."""

import html
import re

from loadstone._regex import lazy_regex
from loadstone._text.blocks import headings

_MARKUP = lazy_regex(
    r"""(?P<ticks>`++)(?P<code>.+?)(?P=ticks)
      | \\(?P<escaped>[^\w\s]|_)
      | !?\[(?P<label>(?:\\.|[^\[\]\\])*+)\]\((?:[^()]|\([^()]*+\))*+\)
      | (?P<stars>\*{1,3}|~~)(?=[^\s*])(?P<starred>.+?)(?<![\s\\])(?<!\s\*)(?P=stars)
      | (?<!\w)_(?=[^\s_])(?P<stressed>.+?)(?<![\s\\])_(?!\w)
      | (?P<entity>&\#?\w+;)
      | (?:(?<=\d)|(?<=\d[.,]))<(?P<shift>su[pb])>(?=[-+−]?\d)
      | </?(?:a|b|i|em|strong|code|span|sup|sub|small|img|br)(?:\s[^<>]*+)?/?>
      | \{\#[\w-]+\}$""",
    re.VERBOSE,
)
# A longer "heading" is a paragraph with the wrong style, and its name would be repeated in every chunk.
_LONGEST_NAME = 500


def plain(heading: str) -> str:
    """A heading as a reader sees it, without links, emphasis or escapes."""
    return " ".join(_MARKUP.sub(_unmarked, heading[:_LONGEST_NAME]).split())


def _unmarked(match: re.Match[str]) -> str:
    if inner := match["label"] or match["starred"] or match["stressed"]:
        return _MARKUP.sub(_unmarked, inner)
    if match["shift"]:
        return "^" if match["shift"] == "sup" else "_"
    return match["code"] or match["escaped"] or html.unescape(match["entity"] or "")


def title_of(markdown: str) -> str:
    """The top-level heading that a text opens with, if it does."""
    opening = markdown[: 2 * _LONGEST_NAME].lstrip("\n")
    first = headings(opening)[:1]
    return plain(first[0].text) if first and first[0].start == 0 and first[0].level == 1 else ""
