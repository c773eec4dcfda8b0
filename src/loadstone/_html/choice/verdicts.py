"""From the model's chances to a verdict on each block: the kind of omission that it is, or "" to keep it."""

import re
from collections.abc import Sequence
from itertools import compress

from loadstone._html.choice.layout import Layout, running, totals
from loadstone._html.choice.reference import extent
from loadstone._html.choice.structure import complete
from loadstone._regex import lazy_regex

# The verdict on text that nothing but its place and its look speak against.
PERIPHERAL = "peripheral"

_FORUM = frozenset({"forum", "thread", "topic", "discussion"})
# With this much prose of its own, an article is more than the opening of a discussion.
_ARTICLE = 600
# Shorter lines, such as prices, repeat with a meaning.
_SHORTEST_COPY = 40
_LABEL = 25
_READ_ALSO = lazy_regex(
    r"[^:]{0,15}\b(?:read|related|also|more|lesen?|auch|mehr|le[ae]|también|mira|ver|lire|aussi|leggi|leia|czytaj"
    r"|читайте)\b[^:]{0,15}:",
    re.I,
)
_MAX_CARD = 12
_SURE = 0.8
# Names that say too little by themselves, but enough about a block that the model doubts.
_HINTS = {
    "comments": frozenset({"reviews", "testimonial", "testimonials"}),
    "teasers": frozenset(
        {"carousel", "recommendation", "recommendations", "recommended", "similar", "teaser"}
    ),
    "page-chrome": frozenset(
        {"cart", "drawer", "dropdown", "facet", "facets", "filters", "popover", "tooltip"}
    ),
}


def verdicts(layout: Layout, chances: Sequence[float], clutter: Sequence[str]) -> list[str]:
    """For news, shops, forums and the like. `clutter` is each block's kind, if it is plainly one."""
    kept = _likely(layout, chances, clutter)
    repeated = _copies(layout, kept)
    pointers = _pointers(layout, kept) if layout.outline.kind == "article" else set()
    return [
        "repeated" if at in repeated else "teasers" if at in pointers else kind
        for at, kind in enumerate(reasons(layout, kept, clutter))
    ]


def reference_verdicts(
    layout: Layout, chances: Sequence[float], clutter: Sequence[str], declared: range
) -> list[str]:
    """The model only finds the text's ends. Between them, and in the declared content, only clutter goes."""
    kept = _likely(layout, chances, clutter)
    found = extent(layout, kept, clutter)
    wanted = [
        (kind == "comments" and kept[at]) if kind else (at in found or at in declared)
        for at, kind in enumerate(clutter)
    ]
    return reasons(layout, wanted if any(wanted) else kept, clutter)


def reasons(layout: Layout, kept: Sequence[bool], clutter: Sequence[str]) -> list[str]:
    """The verdicts, once it is known what is kept."""
    cards, hints = _cards(layout, kept), _hints(layout, kept)
    return [
        "" if is_kept else clutter[at] or hints[at] or cards.get(at, PERIPHERAL)
        for at, is_kept in enumerate(kept)
    ]


def _likely(layout: Layout, chances: Sequence[float], clutter: Sequence[str]) -> list[bool]:
    """There is always one."""
    hints = _hints(layout, [chance > _SURE for chance in chances])
    chances = _focused(layout, [c**2 if hint else c for c, hint in zip(chances, hints, strict=True)])
    threshold = _best_threshold(layout.sizes, chances)
    kept = [chance >= threshold for chance in chances]
    if layout.outline.kind == "article" and "comments" in clutter:
        own = [is_kept and kind != "comments" for is_kept, kind in zip(kept, clutter, strict=True)]
        prose = [at for at in compress(range(len(own)), own) if not layout.is_named(at, _FORUM)]
        kept = own if sum(layout.prose[at] for at in prose) > _ARTICLE else kept
    shown = [is_kept and kind != "hidden" for is_kept, kind in zip(kept, clutter, strict=True)]
    # If most of the text is hidden, a script is about to show it.
    if 2 * sum(compress(layout.sizes, shown)) > sum(compress(layout.sizes, kept)):
        kept = shown
    complete(layout, kept, clutter)
    return kept


def _focused(layout: Layout, chances: Sequence[float]) -> Sequence[float]:
    """Where one run of paragraphs is a third of the content, it is an article: doubt what lies outside it."""
    expected = sum(size * chance for size, chance in zip(layout.sizes, chances, strict=True))
    blocks = zip(layout.tags, layout.prose, chances, strict=True)
    paragraphs = totals(
        layout.homes, [int(size * chance) if tag == "p" else 0 for tag, size, chance in blocks]
    )
    if 3 * max(paragraphs) <= expected:
        return chances
    article = layout.groups[paragraphs.index(max(paragraphs))]
    # Comments and teasers come after it.
    return [
        *(chance**2 for chance in chances[: article.start]),
        *chances[article.start : article.end],
        *(chance**4 for chance in chances[article.end :]),
    ]


def _best_threshold(sizes: Sequence[int], chances: Sequence[float]) -> float:
    """The chance from which keeping blocks gives the best expected F1."""
    expected = sum(size * chance for size, chance in zip(sizes, chances, strict=True))
    taken = found = best = threshold = 0.0
    for chance, size in sorted(zip(chances, sizes, strict=True), reverse=True):
        taken += size
        found += size * chance
        if found / (taken + expected) > best:
            best, threshold = found / (taken + expected), chance
    return threshold


def _copies(layout: Layout, kept: Sequence[bool]) -> set[int]:
    """Text that has come under the same headings or question before, as for another width of screen."""
    blocks, copies, seen, last = layout.outline.blocks, set(), set(), -1
    # By rank. A question or a label ranks below any heading.
    titles: dict[str, str] = {}
    for at in compress(range(len(kept)), kept):
        text, tag = blocks[at].text, layout.tags[at]
        is_bold = blocks[at].names.startswith(("strong ", "b ")) and layout.sizes[at] <= _SHORTEST_COPY
        if layout.is_heading[at] or tag in ("dt", "summary") or text.endswith("?") or is_bold:
            if last >= 0 and (text, tag) == (blocks[last].text, layout.tags[last]):
                copies.add(at)
            rank = tag if layout.is_heading[at] else "h7"
            titles = {above: title for above, title in titles.items() if above < rank} | {rank: text}
        elif layout.sizes[at] > _SHORTEST_COPY and tag != "pre":
            if (passage := (*titles.values(), text)) in seen:
                copies.add(at)
            seen.add(passage)
        last = at
    return copies


def _pointers(layout: Layout, kept: Sequence[bool]) -> set[int]:
    """Within an article, lines such as "Read also: " and another article's linked headline."""
    return {
        at
        for at, block in enumerate(layout.outline.blocks[1:], 1)
        if kept[at]
        and block.links == 1
        and layout.unlinked[at] < _LABEL < layout.linked[at]
        and layout.tags[at] in ("p", "div")
        and _READ_ALSO.match(block.text)
    }


def _hints(layout: Layout, kept: Sequence[bool]) -> list[str]:
    """Each block's kind by the name of a box that holds nothing kept."""
    kinds, before = [""], running(kept)
    for box in layout.outline.boxes[1:]:
        words = box.words if before[box.start] == before[box.end] else ()
        own = (kind for kind, names in _HINTS.items() if not names.isdisjoint(words))
        kinds.append(kinds[box.parent] or next(own, ""))
    return [kinds[block.box] for block in layout.outline.blocks]


def _cards(layout: Layout, kept: Sequence[bool]) -> dict[int, str]:
    """The kinds of the blocks in small boxes that are alike, and of which nothing is kept."""
    alike = totals(layout.group_paths, [1] * len(layout.groups))
    kinds: dict[int, str] = {}
    for group, path in zip(layout.groups, layout.group_paths, strict=True):
        blocks = range(group.start, group.end)
        is_card = alike[path] > 1 and len(blocks) <= _MAX_CARD and not any(kept[group.start : group.end])
        if is_card and (kind := _kind_of_card(layout, blocks)):
            kinds |= dict.fromkeys(blocks, kind)
    return kinds


def _kind_of_card(layout: Layout, numbers: range) -> str:
    """A teaser has a linked title, or a picture and a link. A comment has its time and a link."""
    blocks = layout.outline.blocks
    links = [at for at in numbers if not layout.unlinked[at]]
    title = next((at for at in numbers if layout.is_heading[at]), numbers[0])
    if title in links or (links and any(blocks[at].images for at in numbers)):
        return "teasers"
    return "comments" if links and any(blocks[at].names.startswith("time ") for at in numbers) else ""
