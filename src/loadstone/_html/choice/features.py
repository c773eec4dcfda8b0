"""Describe each block by its text, its neighbours, the boxes around it, their names and its page.

No feature of the text is tied to one language.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain, compress
from typing import NamedTuple

from loadstone._html.choice.layout import (
    Layout,
    amounts,
    distances,
    gathered,
    neighbours,
    numbered,
    ratios,
    running,
    shares,
    totals,
    transposed,
)
from loadstone._html.choice.outline import Outline, words_of
from loadstone._html.visible import HEADINGS, WIDE
from loadstone._regex import lazy_regex

_TAG_ORDER = (
    *HEADINGS,
    "dt",
    "summary",
    "p",
    "blockquote",
    "pre",
    "table",
    "ol",
    "ul",
    "li",
    "dd",
    "td",
    "div",
)
_TAGS = {tag: number for number, tag in enumerate(_TAG_ORDER)}
_ENDING_ORDER = (".。।۔", '!！"”»」)', "?？؟", ":：", "…]>›→")
_ENDINGS = {mark: number for number, marks in enumerate(_ENDING_ORDER, 1) for mark in marks}
_KINDS = {"article": 1, "website": 2, "product": 3}
_PRICE = lazy_regex(r"[$€£¥₹₩₽元円]")
_NOT_DIGITS = bytes(byte for byte in range(256) if not bytes([byte]).isdigit())
_NOT_CAPITALS = bytes(byte for byte in range(256) if not bytes([byte]).isupper())
# The characters of a block that stand for all of it.
_SAMPLE = 160
# A colon among this many first characters ends a label.
_LABEL = 40
_PAUSES = (". ", ", ", "。", "，")

# The score of a word that says nothing either way.
NEUTRAL = 128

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


def describe(layout: Layout) -> list[bytes]:
    """Every feature but those of names."""
    blocks, sizes = layout.outline.blocks, layout.sizes
    samples = [block.text[:_SAMPLE] for block in blocks]
    look = [
        amounts(sizes),
        ratios(layout.linked, sizes),
        bytes([_TAGS.get(tag, len(_TAGS)) for tag in layout.tags]),
        bytes([_ENDINGS.get(block.text[-1], 0) for block in blocks]),
    ]
    headings = [0, *compress(range(len(blocks)), layout.is_heading)]
    topic, headline = _topic_columns(layout, samples)
    earlier, occurrences = _repeats(samples)
    prices = [_PRICE.search(sample) is not None for sample in samples]
    return [
        *look,
        *chain.from_iterable(map(neighbours, look)),
        *gathered([*look, topic[0]], [headings[section] for section in layout.sections]),
        *_text_columns(layout, samples),
        *topic,
        amounts(earlier),
        amounts(occurrences),
        *_place_columns(layout, headline),
        *_set_columns(layout, layout.peers),
        *_set_columns(layout, layout.sections),
        *_group_columns(layout, prices, earlier),
        *_page_columns(layout, prices),
    ]


def _text_columns(layout: Layout, samples: list[str]) -> list[bytes]:
    blocks = layout.outline.blocks
    encoded = [sample.encode("ascii", "ignore") for sample in samples]
    lengths = list(map(len, samples))
    return [
        ratios([len(sample.translate(None, _NOT_DIGITS)) for sample in encoded], lengths),
        ratios([len(sample.translate(None, _NOT_CAPITALS)) for sample in encoded], lengths),
        bytes([2 if "©" in sample else "|" in sample or "·" in sample for sample in samples]),
        amounts(layout.linked),
        amounts(layout.unlinked),
        bytes([sample.find(":", 0, _LABEL) + 1 for sample in samples]),
        amounts([sum(map(block.text[:400].count, _PAUSES)) for block in blocks]),
        amounts([block.links for block in blocks]),
        amounts([block.lines for block in blocks]),
        amounts([block.images for block in blocks]),
        amounts([size // (block.lines + 1) for block, size in zip(blocks, layout.sizes, strict=True)]),
    ]


def _terms(text: str) -> set[str]:
    """Words, or pairs of characters in the scripts that have no spaces."""
    terms = set(text.lower().split())
    if not text.isascii():
        for run in WIDE.findall(text):
            terms.update(run[at : at + 2] for at in range(len(run) - 1))
    return terms


def _telling(terms: set[str]) -> set[str]:
    """Short words are mostly grammar."""
    return {term for term in terms if len(term) > 3 or WIDE.match(term)}


def _topic_columns(layout: Layout, samples: list[str]) -> tuple[list[bytes], int]:
    """The terms that each block shares with the title and the description; and the headline."""
    terms = list(map(_terms, samples))
    counts = list(map(len, terms))
    title, description = _telling(_terms(layout.outline.title)), _telling(_terms(layout.outline.description))
    in_title = [len(title & own) for own in terms]
    likeness = [
        shared / (len(title) + count) + (0.3 if tag == "h1" else 0.05 if tag in HEADINGS else 0)
        for shared, count, tag in zip(in_title, counts, layout.tags, strict=True)
    ]
    columns = [
        ratios(in_title, counts),
        shares([len(description & own) for own in terms], len(description)),
        shares(in_title, len(title)),
    ]
    return columns, likeness.index(max(likeness))


def _repeats(samples: list[str]) -> tuple[list[int], list[int]]:
    """How often each block's text came before, and how often the page has it."""
    texts = numbered(samples)
    seen = [0] * len(texts)
    earlier = []
    for text in texts:
        earlier.append(seen[text])
        seen[text] += 1
    return earlier, [seen[text] for text in texts]


def _place_columns(layout: Layout, headline: int) -> list[bytes]:
    """Where each block stands: in the page, from the headline, and from the densest prose."""
    prose_before = running(layout.prose)
    own_prose = totals(layout.homes, layout.prose)
    densest = layout.groups[own_prose.index(max(own_prose))]
    heart = max(range(densest.start, densest.end), key=layout.prose.__getitem__)
    return [
        shares(layout.size_before[:-1], layout.size_before[-1]),
        shares(prose_before[:-1], prose_before[-1]),
        amounts(range(len(layout.sizes), 0, -1)),
        *_closeness(layout, headline),
        *_closeness(layout, heart),
    ]


def _closeness(layout: Layout, block: int) -> list[bytes]:
    """How far up the tree each block must go to meet another, and how far off that one is."""
    meeting: list[int] = []
    climbs: list[int] = []
    for group, parent, size in zip(layout.groups, layout.group_parents, layout.group_sizes, strict=True):
        holds = group.start <= block < group.end
        meeting.append(size if holds else meeting[parent])
        climbs.append(0 if holds else climbs[parent] + 1)
    return [
        *gathered([shares(meeting, layout.size_before[-1]), amounts(climbs)], layout.homes),
        distances(range(len(layout.sizes)), block, 1),
        distances(layout.size_before[:-1], block, 16),
    ]


def _set_columns(layout: Layout, keys: list[int]) -> list[bytes]:
    """Sums over the blocks that share a key."""
    counts, sizes = totals(keys, [1] * len(keys)), totals(keys, layout.sizes)
    columns = [
        amounts(counts),
        amounts([size // (count or 1) for size, count in zip(sizes, counts, strict=True)]),
        shares(sizes, layout.size_before[-1]),
        ratios(totals(keys, layout.linked), sizes),
        shares(totals(keys, layout.prose), sum(layout.prose)),
    ]
    return gathered(columns, keys)


def _group_columns(layout: Layout, prices: list[bool], earlier: list[int]) -> list[bytes]:
    counts = [group.end - group.start for group in layout.groups]
    sizes, prose, paths = layout.group_sizes, layout.in_groups(layout.prose), layout.group_paths
    alike, alike_sizes = totals(paths, [1] * len(paths)), totals(paths, sizes)
    repeated = [size if count else 0 for size, count in zip(layout.sizes, earlier, strict=True)]
    columns = [
        amounts(counts),
        amounts([size // count for size, count in zip(sizes, counts, strict=True)]),
        shares(sizes, sizes[0]),
        shares(prose, prose[0]),
        ratios(layout.in_groups(layout.linked), sizes),
        ratios(layout.in_groups(repeated), sizes),
        ratios(layout.in_groups(prices), counts),
        ratios(layout.in_groups(layout.is_heading), counts),
        ratios(layout.in_groups([block.images for block in layout.outline.blocks]), counts),
        amounts([alike[path] for path in paths]),
        shares([alike_sizes[path] for path in paths], sizes[0]),
    ]
    return [column for level in layout.ancestors() for column in gathered(columns, level)]


def _page_columns(layout: Layout, prices: list[bool]) -> list[bytes]:
    """What tells an article from a shop, a forum or a listing."""
    count, size, prose = len(layout.sizes), layout.size_before[-1], sum(layout.prose)
    values = [
        *amounts([count, size // 32, prose // 32, sum(prices), layout.tags.count("h1")]),
        *shares([prose, sum(layout.linked), max(totals(layout.peers, layout.prose))], size),
        _KINDS.get(layout.outline.kind, 0),
    ]
    return [bytes([value]) * count for value in values]


class _Meaning(NamedTuple):
    """The lowest, highest and mean score of a name's words, and the parts that they name."""

    low: int
    high: int
    mean: int
    parts: Sequence[int]


class Vocabulary:
    """For each word of a tag, class, id or role, a score for how often boxes so named held content."""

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
