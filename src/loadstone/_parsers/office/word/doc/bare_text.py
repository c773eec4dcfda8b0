"""The second reading of a DOC file: the text of its pieces, with no regard to stories or tables."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise

from loadstone._parsers.lost_text import Passage, RunFormat, piece_of

_MARK = re.compile(r"[\x00-\x08\x0c\r\x13-\x15\x1f\xad\ud800-\udfff]")


def bare_text(text: str, cuts: Sequence[int], format_at: Callable[[int], RunFormat]) -> list[Passage]:
    """Without the instructions of fields. `cuts` are where runs end."""
    passages: list[list[str]] = [[]]
    # For each open field, whether it or one around it is still in its instruction.
    fields, start = [False], 0
    text = text.replace("\x1e", "-") + "\r"
    for mark in _MARK.finditer(text):
        if not fields[-1] and start < mark.start():
            inner = cuts[bisect_right(cuts, start) : bisect_left(cuts, mark.start())]
            passages[-1] += (
                piece_of(text[first:last], format_at(first))
                for first, last in pairwise([start, *inner, mark.start()])
            )
        start = mark.end()
        if mark[0] == "\x13":
            fields.append(True)
            passages[-1].append("")
        elif mark[0] in "\x14\x15" and len(fields) > 1:
            fields[-1:] = [fields[-2]] if mark[0] == "\x14" else []
        elif mark[0] in "\r\a\f" and passages[-1]:
            passages.append([])
    return [passage for passage in passages if any(passage)]
