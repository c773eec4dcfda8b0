"""The check for lost text: a parser's Markdown is compared with a second, plain reading of the same input."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import TypeAlias

from loadstone._omissions import WORD, words_of
from loadstone._text.blocks import split_blocks
from loadstone._text.markdown import escape

# A paragraph or a cell, in the pieces that the file stores it in. They may begin and end within a word.
Passage: TypeAlias = Sequence[str]

# Finding a place costs a search of the text, so any more go at its end.
_MOST_PLACED = 200
_WORDS_TO_FIND = 6


def with_lost_text(markdown: str, passages: Sequence[Passage], accounted: str = "") -> str:
    """Put back what the passages have and the Markdown lacks, each after the text that came before it.

    `accounted` is the text that was left out on purpose, or written in another form.
    """
    return put_back(markdown, passages, lost_text(passages, f"{markdown}\n{accounted}"))


def put_back(markdown: str, passages: Sequence[Passage], lost: dict[int, str]) -> str:
    """`lost` has the texts by their passages' numbers, in order."""
    if not lost:
        return markdown
    blocks = split_blocks(markdown)
    ends = list(accumulate(len(block) + 2 for block in blocks))
    text, position, place = "\n\n".join(blocks), 0, 0
    # What follows no block, and then what follows each.
    added: list[list[str]] = [[] for _ in range(len(blocks) + 1)]
    for count, (index, passage) in enumerate(lost.items()):
        if count >= _MOST_PLACED:
            place = len(blocks)
        elif end := _end_of(_words_before(passages, index, lost), text, position):
            position, place = end, 1 + sum(block_end <= end for block_end in ends)
        added[place].append(escape(passage))
    return "\n\n".join(
        filter(
            None, (each for block, more in zip(["", *blocks], added, strict=True) for each in (block, *more))
        )
    )


def lost_text(passages: Sequence[Passage], kept: str) -> dict[int, str]:
    """By the passages' numbers, their text that is not in `kept`."""
    lines = Counter(kept.split("\n"))
    # Most passages are lines of the text just as they are, which spares counting their words.
    texts = {
        index: text
        for index, passage in enumerate(passages)
        if not _take_line(lines, text := "".join(passage))
    }
    expected, found = (
        Counter(words_of("\n".join(texts.values()))),
        Counter(words_of("\n".join(lines.elements()))),
    )
    if not (missing := expected - found):
        return {}
    suspects = [index for index, text in texts.items() if not missing.keys().isdisjoint(words_of(text))]
    surplus = found - expected
    missing -= Counter(_regrouped([passages[index] for index in suspects], missing, surplus))
    pairs = set(pairwise(words_of(kept))) if missing else set()

    def is_in_place(words: list[str]) -> bool:
        return pairs.issuperset(pairwise(words))

    def take(text: str, *, is_whole: bool) -> bool:
        words = words_of(text)
        counts = Counter(words)
        if all(missing[word] >= count for word, count in counts.items()) or (
            not is_whole and any(missing[word] > 0 for word in words) and not is_in_place(words)
        ):
            missing.subtract(counts)
            return bool(words)
        return False

    # The longest first, as a short passage's words may be missing only because a long one is.
    suspects.sort(key=lambda index: -len(texts[index]) if missing else 0)
    lost = {index: texts[index] for index in suspects if missing and take(texts[index], is_whole=True)}
    for index in (index for index in suspects if missing and index not in lost):
        runs = groupby(passages[index], lambda piece: take(piece, is_whole=False))
        lost[index] = " ".join("".join(pieces) for is_lost, pieces in runs if is_lost)
    return {index: " ".join(text.split()) for index, text in sorted(lost.items()) if text}


def _take_line(lines: Counter[str], text: str) -> bool:
    if is_there := lines.get(line := text.strip(), 0) > 0:
        lines[line] -= 1
    return is_there


def _regrouped(passages: Sequence[Passage], missing: Counter[str], surplus: Counter[str]) -> Iterator[str]:
    """The missing words that were only cut or joined elsewhere, as 106 is when its last piece is raised."""
    spare = " ".join(surplus)
    for passage in passages:
        text = "".join(passage)
        cuts = set(accumulate(map(len, passage))) - {0, len(text)}
        for word in WORD.finditer(text):
            if word[0] in missing:
                inner = [at for at in range(word.start() + 1, word.end()) if at in cuts]
                fragments = [text[start:end] for start, end in pairwise([word.start(), *inner, word.end()])]
                is_at_cut = inner or word.start() in cuts or word.end() in cuts
                if is_at_cut and all(fragment in surplus or fragment in spare for fragment in fragments):
                    yield word[0]


def _words_before(passages: Sequence[Passage], index: int, lost: dict[int, str]) -> list[str]:
    """The words that were kept of a passage or, if none were, those since the last lost one."""
    kept = [piece for piece in passages[index] if " ".join(piece.split()) not in lost[index]]
    if words := WORD.findall(max(kept, key=len, default="")):
        return words
    while len(words) < _WORDS_TO_FIND and (index := index - 1) >= 0 and index not in lost:
        words[:0] = WORD.findall("".join(passages[index]))
    return words


def _end_of(words: list[str], text: str, start: int) -> int:
    """Where the last of the words end in the text; 0 if they are not found."""
    for count in (_WORDS_TO_FIND, _WORDS_TO_FIND // 2, 1) if words else ():
        if match := re.compile(r"\W*+".join(map(re.escape, words[-count:]))).search(text, start):
            return match.end()
    return 0
