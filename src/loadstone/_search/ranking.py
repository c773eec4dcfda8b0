"""Scores passages by their words: BM25 over title, section and text, and more for words near each other."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import fmean
from typing import TypeAlias

from loadstone._search.query import Query, Term
from loadstone._store.analyzer import Analyzer
from loadstone._store.matches import Candidate
from loadstone._text.links import links_in
from loadstone._text.words import searchable

# Pairs of a text's number and a word's.
_Positions: TypeAlias = set[tuple[int, int]]

# BM25's saturation, and how much a passage's length counts.
_K1, _B = 1.2, 0.7
# A term in the title or the section path counts as so many in the text, and adds this share of its worth.
_NAME_COUNT, _NAME_SHARE = 1.5, 0.3
# What a pair is worth, as a share of its words: side by side, so with a stop word, or within a few words.
_ADJACENT, _WITH_STOP_WORD, _NEAR = 0.3, 0.15, 0.17
_NEAR_STEPS = (*range(-7, 0), *range(1, 8))
# What is taken from a passage that is all links, as a table of contents is.
_LINKS = 0.5
# What a passage gets of the score of the one before or after it, since an answer may run on.
_CONTEXT = 0.15


def scores(query: Query, passages: Sequence[Candidate], analyzer: Analyzer) -> list[float]:
    """Of passages in the order in which they stand."""
    texts = [searchable(passage.text) for passage in passages]
    fields = [(each.title, each.section, text) for each, text in zip(passages, texts, strict=True)]
    found = analyzer.find((field for three in fields for field in three), query.stems)
    usual = sum(map(len, texts)) / (len(texts) or 1) or 1
    totals = [0.0] * len(passages)
    for worth, positions in _evidence(query, found):
        counts: defaultdict[int, float] = defaultdict(float)
        for field, count in Counter(field for field, _ in positions).items():
            number, is_text = field // 3, field % 3 == 2
            if is_text:
                counts[number] += count / (1 - _B + _B * len(texts[number]) / usual)
            else:
                counts[number] += _NAME_COUNT
                totals[number] += _NAME_SHARE * worth
        for number, weighted in counts.items():
            totals[number] += worth * weighted * (_K1 + 1) / (weighted + _K1)
    own = [
        total * (1 - _LINKS * _share_of_links(passage.text, text))
        for passage, text, total in zip(passages, texts, totals, strict=True)
    ]
    context = [0.0] * len(passages)
    for at, (first, second) in enumerate(pairwise(passages)):
        if first.is_before(second):
            context[at], context[at + 1] = max(context[at], own[at + 1]), own[at]
    return [score and score + _CONTEXT * beside for score, beside in zip(own, context, strict=True)]


def matched_terms(query: Query, texts: Iterable[str], analyzer: Analyzer) -> dict[int, list[Term]]:
    """By the number of each text that has any."""
    found, matched = analyzer.find(texts, query.stems), defaultdict(list)
    for term in query.terms:
        for number in {number for number, _ in _positions_of(term, found)}:
            matched[number].append(term)
    return dict(matched)


def _evidence(query: Query, found: dict[str, _Positions]) -> Iterator[tuple[float, _Positions]]:
    """What each term and each pair of words is worth, and where it stands."""
    yield from ((term.worth, _positions_of(term, found)) for term in query.terms)
    worth = {term.stems[0]: term.worth for term in query.terms if len(term.stems) == 1}
    stems = [word.stem for word in query.words]
    for pair in dict.fromkeys(pairwise(stems)):
        if known := [worth[stem] for stem in pair if stem in worth]:
            share = _ADJACENT if len(known) == 2 else _WITH_STOP_WORD
            yield share * fmean(known), _followed(found[pair[0]], found[pair[1]], (1,))
    telling = list(dict.fromkeys(stem for stem in stems if stem in worth))
    for at, first in enumerate(telling):
        for second in telling[at + 1 : at + 3]:
            near = _followed(found[first], found[second], _NEAR_STEPS)
            yield _NEAR * (worth[first] + worth[second]) / 2, near


def _positions_of(term: Term, found: dict[str, _Positions]) -> _Positions:
    positions, *rest = (found[stem] for stem in term.stems)
    for step, following in enumerate(rest, 1):
        positions = _followed(positions, following, (step,))
    return positions


def _followed(first: _Positions, second: _Positions, steps: Collection[int]) -> _Positions:
    """Those of the first that have one of the second so many words further on."""
    return first & {(text, at - step) for text, at in second for step in steps}


def _share_of_links(markdown: str, text: str) -> float:
    return min(1, sum(len(label) for label, _ in links_in(markdown)) / (len(text) or 1))
