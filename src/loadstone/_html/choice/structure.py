"""Never cut into a structure: whatever belongs to a kept block is kept with it."""

from collections.abc import Callable, Sequence
from itertools import compress

from loadstone._html.choice.layout import Layout, numbered, running, totals
from loadstone._html.choice.outline import Box

_PARAGRAPH_TAGS = frozenset({"p", "ul", "ol", "blockquote"})
_LISTS = frozenset({"ul", "ol", "table", "pre"})
COLONS = (":", "：")
_NOTES = frozenset(
    {"admonition", "attention", "callout", "caution", "danger", "important", "note", "warning"}
)
_FOOTNOTES = frozenset({"footnote", "footnotes", "endnotes"})
_CAPTIONS = frozenset(
    {
        "author",
        "byline",
        "caption",
        "credit",
        "figcaption",
        "figure",
        "gallery",
        "image",
        "img",
        "meta",
        "photo",
    }
)
# More characters than this beside a link are words of the paragraph's own.
_BESIDE_LINK = 4
# A shorter line that ends in a colon is a label, as above a row of tags.
_SENTENCE = 25
# How many blocks, such as dates and buttons, may stand between a title and its lead.
_MAX_BEFORE_LEAD = 12


def complete(layout: Layout, kept: list[bool], clutter: Sequence[str]) -> None:
    """Add to the kept blocks. What is plainly clutter completes nothing."""
    for rule in _RULES:
        added = list(kept)
        rule(layout, added)
        kept[:] = [was or (now and not kind) for was, now, kind in zip(kept, added, clutter, strict=True)]


def leads_on(layout: Layout, at: int) -> bool:
    """Whether a block only introduces the next."""
    is_title = layout.is_heading[at] or layout.tags[at] in ("dt", "summary")
    return (is_title or layout.outline.blocks[at].text.endswith(COLONS)) and layout.has_next_in_group(at)


def _keep_all(boxes: list[Box], kept: list[bool]) -> None:
    """In document order, so that a box within the last one costs nothing."""
    end = 0
    for box in boxes:
        if box.end > end:
            kept[box.start : box.end] = [True] * (box.end - box.start)
            end = box.end


def _running_text(layout: Layout, kept: list[bool]) -> None:
    """Running text has no holes: keep its code, its tables and its bare paragraphs."""
    boxes = [layout.outline.boxes[block.box] for block in layout.outline.blocks]
    prose = [at for at, box in enumerate(boxes) if kept[at] and layout.prose[at] and box.tag == "p"]
    texts, homes = {boxes[at].parent for at in prose}, {layout.homes[at] for at in prose}
    for at, box in enumerate(boxes):
        if box.tag == "pre":
            kept[at] = any(kept[max(at - 1, 0) : at + 2])
        elif box.tag == "table":
            kept[at] |= layout.homes[at] in homes or (at > 0 and kept[at - 1] and not layout.is_links[at])
        elif box.tag in _PARAGRAPH_TAGS and box.parent in texts:
            # A line that is nothing but a link may well be a teaser.
            has_words = box.tag == "p" and layout.unlinked[at] > _BESIDE_LINK and kept[at - 1]
            kept[at] |= box.names.isspace() and (has_words or not layout.is_links[at])


def _like_paragraphs(layout: Layout, kept: list[bool]) -> None:
    """An article may go on in another box, such as one behind "Read more", under the same class."""
    boxes = [layout.outline.boxes[block.box] for block in layout.outline.blocks]
    names = numbered(box.names for box in boxes)
    prose = totals(names, [size if is_kept else 0 for size, is_kept in zip(layout.prose, kept, strict=True)])
    commonest = prose.index(max(prose))
    if 2 * prose[commonest] > sum(compress(layout.sizes, kept)):
        for at in range(1, len(kept)):
            if names[at] == commonest and layout.prose[at] and not boxes[at].names.isspace():
                kept[at] |= kept[at - 1]


def _insets(layout: Layout, kept: list[bool]) -> None:
    """A quotation or a titled passage amid kept prose, and a note or a warning after any kept text."""

    def belongs(box: Box) -> bool:
        if not (box.start and kept[box.start - 1]) or layout.is_links[box.start]:
            return False
        if box.words & _NOTES:
            return layout.groups[layout.homes[box.start - 1]].end > box.start
        is_titled = layout.is_heading[box.start] and layout.prose[box.end - 1] and box.end - box.start < 5
        is_amid = box.end < len(kept) and kept[box.end] and layout.prose[box.start - 1]
        return bool(is_amid and (is_titled or box.tag == "blockquote"))

    _keep_all(list(filter(belongs, layout.outline.boxes)), kept)


def _cards_within(layout: Layout, kept: list[bool]) -> None:
    """A box between two paragraphs of a text, such as a recipe; and passages, questions or tabs after it."""
    boxes, blocks = layout.outline.boxes, layout.outline.blocks
    spans: dict[int, tuple[int, int]] = {}
    for at in compress(range(len(kept)), kept):
        if layout.prose[at] and layout.tags[at] == "p":
            text = boxes[blocks[at].box].parent
            spans[text] = (spans.get(text, (at, at))[0], at)
    linked, pictures = running(layout.linked), running(block.images for block in blocks)
    lists, titles = (running(tag in tags for tag in layout.tags) for tags in (_LISTS, {"h1"}))

    def belongs(box: Box) -> bool:
        first, last = spans.get(box.parent, (0, 0))
        if box.parent not in spans or box.start <= first or box.words & _CAPTIONS:
            return False
        # Under the headline's own box, what follows the text may be about its author.
        is_in_text = titles[boxes[box.parent].end] == titles[boxes[box.parent].start]
        is_passage = is_in_text and box.end - box.start > 1 and linked[box.end] == linked[box.start]
        if box.end > last and not (is_passage or _has_answers(layout, box)):
            return False
        size = layout.size_before[box.end] - layout.size_before[box.start]
        # Mere lines with pictures are their captions.
        is_gallery = pictures[box.end] > pictures[box.start] and lists[box.end] == lists[box.start]
        return 4 * (linked[box.end] - linked[box.start]) < size and not is_gallery

    _keep_all(list(filter(belongs, boxes)), kept)


def _has_answers(layout: Layout, box: Box) -> bool:
    opening = layout.outline.blocks[box.start : min(box.start + 2, box.end - 1)]
    is_asking = any(block.text.endswith(("?", "？")) for block in opening)
    return is_asking or layout.is_named(box.end - 1, {"tabpanel"}, apart_from=box.start - 1)


def _sections(layout: Layout, kept: list[bool]) -> None:
    """A heading in the text's own box has its list, be it all links."""
    homes = {layout.homes[at] for at in compress(range(len(kept)), kept) if layout.prose[at]}
    for at in range(len(kept) - 1):
        is_title = (
            kept[at] and layout.is_heading[at] and layout.tags[at] != "h1" and layout.homes[at] in homes
        )
        kept[at + 1] |= is_title and layout.tags[at + 1] in _LISTS and layout.has_next_in_group(at)


def _footnotes(layout: Layout, kept: list[bool]) -> None:
    """Those that follow kept text."""
    first = kept.index(True)
    boxes = (box for box in layout.outline.boxes if box.start > first)
    _keep_all([box for box in boxes if box.words & _FOOTNOTES or box.words >= {"ol", "references"}], kept)


def _definitions(layout: Layout, kept: list[bool]) -> None:
    before = running(kept)
    _keep_all([b for b in layout.outline.boxes if b.tag == "dl" and before[b.end] > before[b.start]], kept)


def _panels(layout: Layout, kept: list[bool]) -> None:
    """If one of a set of tabs or folds is content, or the prose that leads to it is, so are the rest."""
    panels = [box for box in layout.outline.boxes if box.tag == "details" or "tabpanel" in box.names]
    before = running(kept)
    wanted = {
        panel.parent
        for panel in panels
        if 2 * (before[panel.end] - before[panel.start]) > panel.end - panel.start
        or (panel.start > 0 and kept[panel.start - 1] and layout.prose[panel.start - 1])
    }
    _keep_all([panel for panel in panels if panel.parent in wanted], kept)


def _what_is_introduced(layout: Layout, kept: list[bool]) -> None:
    """What follows a colon, be it all links; and a signature between a heading and its text."""
    for at in range(len(kept) - 1):
        if kept[at] and layout.outline.blocks[at].text.endswith(COLONS):
            is_sentence = layout.sizes[at] > _SENTENCE and layout.has_next_in_group(at)
            following = layout.tags[at + 1]
            kept[at + 1] |= following in _LISTS or (is_sentence and following != "figcaption")
        elif layout.is_heading[at] and layout.tags[at] != "h1" and leads_on(layout, at):
            is_under = at + 2 < layout.groups[layout.homes[at]].end and not layout.is_heading[at + 2]
            if is_under and kept[at + 2] and not layout.is_links[at + 1] and not layout.is_heading[at + 1]:
                kept[at + 1] = True


def _introductions(layout: Layout, kept: list[bool]) -> None:
    for at in reversed(range(len(kept) - 1)):
        kept[at] |= kept[at + 1] and leads_on(layout, at)


def _title(layout: Layout, kept: list[bool]) -> None:
    """If no top heading is kept, keep the last one before the text begins, or what the page's title names."""
    title, blocks = layout.outline.title, layout.outline.blocks
    half = len(title) // 2
    named = (at for at, block in enumerate(blocks) if 0 < half < len(block.text) < 4 * half)
    titles = [at for at, tag in enumerate(layout.tags) if tag == "h1"] or [
        at for at in named if blocks[at].text[:half] in title and not layout.is_links[at]
    ]
    if not any(kept[at] for at in titles):
        start = next((at for at, prose in enumerate(layout.prose) if prose and kept[at]), len(kept))
        if above := [at for at in titles if at < start]:
            kept[above[-1]] = True


def _lead(layout: Layout, kept: list[bool]) -> None:
    """The first prose under the title often has a box of its own."""
    title = next((at for at, tag in enumerate(layout.tags) if tag == "h1" and kept[at]), len(kept))
    for at in range(title + 1, min(title + 1 + _MAX_BEFORE_LEAD, len(kept))):
        is_text = layout.prose[at] and not layout.is_links[at] and layout.tags[at] not in _LISTS
        if is_text and not layout.is_named(at, _CAPTIONS, apart_from=title):
            kept[at] = True
            return


_RULES: tuple[Callable[[Layout, list[bool]], None], ...] = (
    _running_text,
    _like_paragraphs,
    _insets,
    _cards_within,
    _sections,
    _footnotes,
    _definitions,
    _panels,
    _what_is_introduced,
    _introductions,
    _title,
    _lead,
)
