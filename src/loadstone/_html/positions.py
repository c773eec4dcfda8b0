"""Where text that was left out would have stood in the Markdown of the rest."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from loadstone._text import without_link_targets

_NOT_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
# A passage is found by this many of its last letters.
_TAIL = 24
# Markdown adds letters of its own: pictures' descriptions, copies of merged cells, the numbers of a list.
_SLACK = 2000


def blocks_before(blocks: Sequence[str], passages: Iterable[tuple[str, bool]]) -> Iterator[int]:
    """`passages` are a page's texts, each with whether it was kept. Gives a count for each that wasn't."""
    lettered = [_letters(without_link_targets(block)) for block in blocks]
    letters, starts = b"".join(lettered), list(accumulate(map(len, lettered), initial=0))[:-1]
    position, since = 0, []
    for text, is_kept in passages:
        if is_kept:
            since.append(text)
        else:
            if passed := _letters("".join(since)):
                position = _end_of(passed, letters, position)
            since = []
            yield bisect_left(starts, position)


def _letters(text: str) -> bytes:
    return text.replace("\xa0", "").encode(errors="replace").translate(None, _NOT_LETTERS)


def _end_of(passed: bytes, letters: bytes, start: int) -> int:
    """The match that is nearest to where it is due."""
    tail, due = passed[-_TAIL:], start + len(passed)
    later = letters.find(tail, due - len(tail), due + len(passed) + _SLACK)
    found = later if later >= 0 else letters.rfind(tail, start, due)
    return found + len(tail) if found >= 0 else min(due, len(letters))
