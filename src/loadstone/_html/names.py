"""Features from what a page's author calls its elements: tags, classes, ids and roles."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from loadstone._html.layout import neighbours, transposed
from loadstone._html.outline import Outline

# The score of a word that says nothing either way.
NEUTRAL = 128

_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])|h[1-6]|\b[pa]\b")
# The parts that a box can play, each with the words for it in class names. The first ones tell a page's kind.
_PARTS = (
    "comment comments respond disqus discussion",
    "post message reply topic thread answer forum",
    "main",
    "article",
    "content body text entry prose rich richtext rte wysiwyg markdown",
    "review reviews testimonial testimonials rating",
    "product products pdp price",
    "description specs specifications details features",
    "card item tile teaser result listing",
    "related recommended recommendations similar popular trending recent more upsell latest",
    "aside sidebar complementary widget rail",
    "nav navigation menu pagination toc toolbar filter filters facet facets share social tags",
    "header hero masthead banner",
    "footer copyright legal disclaimer",
    "form newsletter subscribe signup login search cta promo",
    "modal dialog popup drawer overlay cookie consent cart tooltip dropdown",
    "author byline meta date bio user signature",
    "figure figcaption caption credit gallery",
    "faq accordion tab tabs tabpanel summary collapse",
    "slider carousel swiper slide slick",
    "undisplayed hidden",
    "unannounced mobile",
    "blockquote quote",
    "li",
)
_KIND_PARTS = 9
_PART_OF = {word: part for part, words in enumerate(_PARTS) for word in words.split()}
_NEAREST = 16
_FARTHER = bytes(max(nearness - 1, nearness > 0) for nearness in range(256))
# A score's pull fades by this much with each level down.
_FADE = 6


class _Meaning(NamedTuple):
    """The lowest, highest and mean score of a name's words, and the parts that they name."""

    low: int
    high: int
    mean: int
    parts: Sequence[int]


def words_of(names: str) -> set[str]:
    return set(" ".join(_WORD.findall(names)).lower().split())


class Vocabulary:
    """For each word of a name, a score for how often boxes so named held content."""

    def __init__(self, scores: Mapping[str, int]) -> None:
        self.scores = scores
        # A site uses the same names on every page.
        self._meaning = lru_cache(maxsize=8192)(self._look_up)

    def columns(self, outline: Outline) -> list[bytes]:
        """The scores along each block's way down the tree, and how near the closest box of each part is."""
        box_scores, box_parts = self._inherit(outline)
        inner = [self._meaning(block.names) for block in outline.blocks]
        blocks = list(zip(outline.blocks, inner, strict=True))
        scores = transposed([bytes(box_scores[block.box] + own[:3]) for block, own in blocks])
        parts = transposed([_marked(box_parts[block.box], own.parts) for block, own in blocks])
        count = len(blocks)
        kind = [bytes([250 - 250 * part.count(0) // count]) * count for part in parts[:_KIND_PARTS]]
        return [*scores, *neighbours(scores[5]), *parts, *kind]

    def _inherit(self, outline: Outline) -> tuple[list[tuple[int, ...]], list[bytes]]:
        """The root is left out: its names describe the page, not a place in it."""
        scores: list[tuple[int, ...]] = [(NEUTRAL,) * 8]
        parts = [bytes(len(_PARTS))]
        for box in outline.boxes[1:]:
            low, high, mean, own_parts = self._meaning(f"{box.tag} {box.names}")
            _, _, above, lowest, highest, near_low, near_high, near_mean = scores[box.parent]
            near_low += _FADE
            near_high -= _FADE
            scores.append(
                (
                    low,
                    high,
                    mean,
                    low if low < lowest else lowest,
                    high if high > highest else highest,
                    low if low < near_low else near_low,
                    high if high > near_high else near_high,
                    (above + 3 * near_mean) // 4,
                )
            )
            parts.append(_marked(parts[box.parent].translate(_FARTHER), own_parts))
        return scores, parts

    def _look_up(self, names: str) -> _Meaning:
        words, scores = words_of(names), self.scores
        known, parts = [], []
        for word in words:
            if word in scores:
                known.append(scores[word])
            if word in _PART_OF:
                parts.append(_PART_OF[word])
        if not known:
            return _Meaning(NEUTRAL, NEUTRAL, NEUTRAL, parts)
        return _Meaning(min(known), max(known), sum(known) // len(known), parts)


def _marked(nearness: bytes, parts: Sequence[int]) -> bytes:
    if not parts:
        return nearness
    marked = bytearray(nearness)
    for part in parts:
        marked[part] = _NEAREST
    return bytes(marked)
