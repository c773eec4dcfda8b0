"""The check for lost text: a parser's Markdown is compared with a second, plain reading of the same input."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple, TypeAlias

from loadstone._omissions import WORD, words_of
from loadstone._text.blocks import split_blocks
from loadstone._text.markdown import escape
from loadstone._text.symbols import as_shown, shift_parting

# A paragraph or a cell, in the pieces that the file stores it in. They may begin and end within a word.
# An empty piece marks where the first reading may have other text, such as what is hidden or a form's choice.
Passage: TypeAlias = Sequence[str]

# Finding a place costs a search of the text, so any more go at its end.
_MOST_PLACED = 200
_WORDS_TO_FIND = 6
# So does telling whether a word was only cut elsewhere. Any more are taken to have been.
_MOST_SOUGHT = 200


class RunFormat(NamedTuple):
    # Above 0 for raised text, and below for lowered.
    shift: int = 0
    # Only a symbol font need be named.
    font: str = ""
    is_shown: bool = True


_PLAIN = RunFormat()


class _Formatted(str):
    run: RunFormat


def piece_of(text: str, run: RunFormat) -> str:
    """It is compared as it is stored, but put back as it shows. What does not show is never put back."""
    if run == _PLAIN or not run.is_shown:
        return text if run.is_shown else ""
    piece = _Formatted(text)
    piece.run = run
    return piece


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
    if not (gone := missing.keys() - _regrouped(passages, missing, found, surplus=found - expected)):
        return {}
    suspects = [index for index, text in texts.items() if not gone.isdisjoint(words_of(text))]
    pairs = set(pairwise(words_of(kept)))

    def take(text: str, *, is_whole: bool) -> bool:
        """A word that seems to be kept may be so only elsewhere, which its neighbours tell."""
        words = words_of(text)
        counts = Counter(words)
        absent = sum(min(max(missing[word], 0), count) for word, count in counts.items())
        if is_whole:
            is_lost = absent == len(words) or (2 * absent > len(words) and pairs.isdisjoint(pairwise(words)))
        else:
            is_lost = absent == len(words) or (absent > 0 and not pairs.issuperset(pairwise(words)))
        if is_lost:
            missing.subtract(counts)
        return is_lost and bool(words)

    # The longest first, as a short passage's words may be missing only because a long one is.
    suspects.sort(key=lambda index: -len(texts[index]))
    lost = {index: _shown(passages[index]) for index in suspects if take(texts[index], is_whole=True)}
    for index in (index for index in suspects if index not in lost):
        runs = groupby(passages[index], lambda piece: take(piece, is_whole=False))
        lost[index] = " ".join(_shown(pieces) for is_lost, pieces in runs if is_lost)
    return {index: " ".join(text.split()) for index, text in sorted(lost.items()) if text.strip()}


def _shown(pieces: Iterable[str]) -> str:
    """With its symbols read, and a raised or lowered number apart from those beside it."""
    texts, last_shift = [""], 0
    for piece in pieces:
        shift, font, _ = piece.run if isinstance(piece, _Formatted) else _PLAIN
        if piece:
            text = as_shown(piece, font)
            texts.append(
                text if shift == last_shift else shift_parting(texts[-1][-1:], text, shift, last_shift) + text
            )
            last_shift = shift
    return "".join(texts)


def _take_line(lines: Counter[str], text: str) -> bool:
    if is_there := lines.get(line := text.strip(), 0) > 0:
        lines[line] -= 1
    return is_there


def _regrouped(
    passages: Sequence[Passage], missing: Counter[str], found: Counter[str], surplus: Counter[str]
) -> set[str]:
    """The missing words that were only cut or joined elsewhere, as 106 is when its last piece is raised."""
    spare_letters, words = set("".join(surplus)), " ".join(found)
    sought: dict[str, bool] = {}

    def is_found(fragment: str) -> bool:
        if fragment not in found and fragment not in sought and len(sought) < _MOST_SOUGHT:
            sought[fragment] = fragment in words
        return sought.get(fragment, True)

    return {
        word
        for passage in passages
        if len(passage) > 1
        for word, fragments in _words_at_cuts(passage)
        if word in missing and spare_letters.issuperset(word) and all(map(is_found, fragments))
    }


def _words_at_cuts(passage: Passage) -> Iterator[tuple[str, list[str]]]:
    """Each word that begins, ends or lies where two pieces meet, and its fragments."""
    text, cuts = "".join(passage), set(accumulate(map(len, passage[:-1])))
    for word in WORD.finditer(text):
        start, end = word.span()
        if touched := cuts.intersection(range(start, end + 1)):
            yield word[0], [text[first:last] for first, last in pairwise(sorted({start, end} | touched))]


def _words_before(passages: Sequence[Passage], index: int, lost: dict[int, str]) -> list[str]:
    """The words that were kept of a passage or, if none were, those since the last lost one."""
    pieces = (_shown([piece]) for piece in passages[index][:_MOST_PLACED])
    kept = [piece for piece in pieces if " ".join(piece.split()) not in lost[index]]
    if words := WORD.findall(max(kept, key=len, default="")):
        return words
    while len(words) < _WORDS_TO_FIND and (index := index - 1) >= 0 and index not in lost:
        words[:0] = WORD.findall(_shown(passages[index]))
    return words


def _end_of(words: list[str], text: str, start: int) -> int:
    """Where the last of the words end in the text; 0 if they are not found."""
    for count in (_WORDS_TO_FIND, _WORDS_TO_FIND // 2, 1) if words else ():
        if match := re.compile(r"\W*+".join(map(re.escape, words[-count:]))).search(text, start):
            return match.end()
    return 0
