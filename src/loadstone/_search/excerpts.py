"""The stretch of a hit that shows best why it was found."""

import re
from bisect import bisect_left
from itertools import accumulate, pairwise
from typing import TypeAlias

from loadstone._search.hits import Hit
from loadstone._search.query import Query, worth_of
from loadstone._search.ranking import matched_terms
from loadstone._store.analyzer import Analyzer
from loadstone._text.blocks import code_blocks
from loadstone._text.context import is_verbatim
from loadstone._text.links import without_links
from loadstone._text.words import UNSPACED, searchable

# A hit is shown under these.
_OPENING_HEADINGS = re.compile(r"\A(?:#{1,6} .*\n\n(?=.))+")
_FENCE = re.compile(r"^ *+```.*", re.MULTILINE)
# A heading's marks, a table's rule, an escape, a code span or stress. One group has the text within.
_MARKUP = re.compile(
    r"""^\#{1,6}\ | ^[-|:\ ]{5,}+$ | \\(?P<escaped>[^\w\s]|_)
      | (?P<ticks>`++)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)
      | (?<![A-Za-z0-9*])(?P<stars>\*{1,3})(?P<stressed>[^\s*].*?)(?<![\s*\\])(?P=stars)(?![A-Za-z0-9*])""",
    re.MULTILINE | re.VERBOSE,
)
_WORD = re.compile(
    rf"({UNSPACED.pattern}|(?:(?!{UNSPACED.pattern})[^\s!-/:-@\[-`{{-~\u2010-\u203a\u3000-\u303f])++(?:\+\+|#)?)"
)
_LEAD = 60
# Pieces of text, each with whether it is a word of the query.
Excerpt: TypeAlias = list[tuple[str, bool]]


def excerpt(hit: Hit, query: Query, analyzer: Analyzer, size: int) -> Excerpt:
    """About `size` characters on one line."""
    text = hit.text if is_verbatim(hit.metadata) else _plain(_OPENING_HEADINGS.sub("", hit.text))
    pieces = _WORD.split(" ".join(text.split()))
    matched = matched_terms(query, map(searchable, pieces), analyzer)
    if query.symbols:
        matched = {at: [] for at, piece in enumerate(pieces) if query.symbols in piece}
    starts = list(accumulate(map(len, pieces), initial=0))

    def window(first: int) -> range:
        start = max(0, min(starts[first] - _LEAD, starts[-1] - size))
        return range(bisect_left(starts, start), bisect_left(starts, start + size, hi=len(pieces)))

    def worth(shown: range) -> float:
        return worth_of({term for at in shown for term in matched.get(at, ())})

    shown = max(map(window, sorted(matched) or [0]), key=worth)
    before = [("…", False)] if shown.start else []
    after = [("…", False)] if shown.stop < len(pieces) else []
    return [*before, *((pieces[at][:size], at in matched) for at in shown), *after]


def _plain(markdown: str) -> str:
    """Code stays as it is, since a mark there has a meaning: `2**10` is not 210."""
    text = without_links(markdown)
    edges = [0, *(edge for block in code_blocks(text) for edge in block), len(text)]
    pieces = (text[start:end] for start, end in pairwise(edges))
    return "".join(_FENCE.sub("", piece) if at % 2 else _unmarked(piece) for at, piece in enumerate(pieces))


def _unmarked(prose: str) -> str:
    return _MARKUP.sub(
        lambda mark: mark["escaped"] or mark["code"] or _unmarked(mark["stressed"] or ""), prose
    )
