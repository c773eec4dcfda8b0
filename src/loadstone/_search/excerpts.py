"""The stretch of a hit that shows best why it was found."""

import re
from bisect import bisect_left
from itertools import accumulate
from typing import TypeAlias

from loadstone._search.query import Query, worth_of
from loadstone._search.ranking import matched_terms
from loadstone._store.analyzer import Analyzer
from loadstone._text.links import without_links
from loadstone._text.words import UNSPACED, searchable

# A hit is shown under these.
_OPENING_HEADINGS = re.compile(r"\A(?:#{1,6} .*\n\n(?=.))+")
# Headings, fences, tables' rules, stress, code spans and escapes.
_MARKUP = re.compile(r"^#{1,6} |^ *+```.*|^[-|: ]{5,}+$|\*\*|`|\\(?=[^\w\s]|_)", re.MULTILINE)
_WORD = re.compile(
    rf"({UNSPACED.pattern}|(?:(?!{UNSPACED.pattern})[^\s!-/:-@\[-`{{-~\u2010-\u203a\u3000-\u303f])++(?:\+\+|#)?)"
)
_LEAD = 60
# Pieces of text, each with whether it is a word of the query.
Excerpt: TypeAlias = list[tuple[str, bool]]


def excerpt(markdown: str, query: Query, analyzer: Analyzer, size: int) -> Excerpt:
    """About `size` characters on one line."""
    body = without_links(_OPENING_HEADINGS.sub("", markdown))
    pieces = _WORD.split(" ".join(_MARKUP.sub("", body).split()))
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
