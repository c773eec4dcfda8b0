"""Tell reference and documentation from news and shops, and find where such a page's text begins and ends."""

from collections.abc import Sequence

from turbohtml import Document, Element

from loadstone._html.choice.layout import Layout
from loadstone._html.visible import text_length
from loadstone._regex import lazy_regex

_CODE = "pre, :is(code, tt, kbd, samp, var):not(pre *)"
_IDENTIFIER = lazy_regex(r"[a-z](?:_[a-z]|[a-z][A-Z][a-z])|::\w|\(\)| --[a-z]")
_TARGETS = ":is(h2, h3, h4)[id], section[id] > :is(h2, h3), a[name], a[id]:empty"
_PRICE = lazy_regex(r"[$€£¥] ?\d|\d ?€")
_PEOPLE = (
    ":is(div, span, a, li, article, td)[class]"
    ":is([class*=author i], [class*=user i], [class*=avatar i], [class*=byline i])"
)
# The characters that stand for all of a page.
_SAMPLE = 20_000


def is_reference(tree: Document, content: Element, *, has_comments: bool) -> bool:
    """Whether a page has more signs of a manual than of a publisher or a shop."""
    text = " ".join(content.strings)
    size = sum(map(len, text.split())) or 1
    code = sum(map(text_length, content.select(_CODE))) / size
    identifiers = 1000 * len(_IDENTIFIER.findall(text[:_SAMPLE])) / min(size, _SAMPLE)
    technical = [
        code > 0.03,
        code > 0.15,
        identifiers > 1.5,
        identifiers > 5,
        content.select_one("dt") is not None,
        2 * len(content.select(_TARGETS)) > len(content.select("h1, h2, h3, h4")),
    ]
    return any(technical) and sum(technical) > has_comments + _signs_of_commerce(tree, text)


def _signs_of_commerce(tree: Document, text: str) -> int:
    people = len(tree.select(_PEOPLE))
    signs = [
        tree.select_one("meta:is([property^='og:'], [name^='twitter:'])"),
        tree.select_one("meta[property='og:type']:is([content=article], [content=product])"),
        len(tree.select("img")) > 15,
        len(_PRICE.findall(text[:_SAMPLE])) > 2,
        people > 0,
        people > 4,
        tree.select_one("time"),
        len({box.attr("class") for box in tree.iter_elements(("div", "section"))}) > 40,
    ]
    return sum(sign not in (None, False) for sign in signs)


def extent(layout: Layout, kept: Sequence[bool], clutter: Sequence[str]) -> range:
    """From the first block that is kept or has a manual's structure to the last, in whole boxes."""
    start = kept.index(True)
    sure = [
        at
        for at, tag in enumerate(layout.tags)
        if not clutter[at]
        and (kept[at] or tag in ("pre", "dt", "dd") or (at > start and _heads_text(layout, at)))
    ]
    start, end = (sure[0], sure[-1] + 1) if sure else (start, start + 1)
    boxes = layout.outline.boxes
    holder = max(number for number, box in enumerate(boxes) if box.start <= start and end <= box.end)
    if boxes[holder].end - boxes[holder].start < len(kept):
        return range(boxes[holder].start, boxes[holder].end)
    # That box is the whole page, so its first and last parts are the site's.
    parts = [box for box in boxes[1:] if box.parent == holder and box.start < end and start < box.end]
    return range(min([start, *(box.start for box in parts)]), max([end, *(box.end for box in parts)]))


def _heads_text(layout: Layout, at: int) -> bool:
    return layout.is_heading[at] and layout.has_next_in_group(at) and not layout.is_links[at + 1]
