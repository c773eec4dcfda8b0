"""Write the chosen content as Markdown."""

from __future__ import annotations

import re
from itertools import islice

from turbohtml import Element, Markdown, Node, Text

from loadstone._html.headings import Headings
from loadstone._html.links import tidy_images, tidy_links, usable_base
from loadstone._html.spacing import EMPHASIS, SPACED, plain_spaces, tidy_lines, tidy_spacing
from loadstone._html.tables import simplify_tables
from loadstone._html.visible import HEADINGS, TEX, TEX_BACKSLASH, TagIndex, has_text
from loadstone._model import Part

_TIDIED = (*HEADINGS, *SPACED, "pre", "table", "img")
_WORD = re.compile(r"[^\W_]")

_LINE_NUMBERS = (
    ":is(span, td, div, a)[class]:is(.linenos, .lineno, .line-number, .linenumber, .lnt, .ln, .gutter, "
    ".rouge-gutter, .hljs-ln-numbers)"
)
_COUNTING = "0123456789.: \t\n"
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-source-|highlight-|brush: ?|sourceCode )([\w+#.-]+)"
)
_LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,30}")
_NO_LANGUAGE = frozenset({"default", "none", "text", "plain", "plaintext", "txt", "wrapper", "container"})


def render(root: Element, base_url: str | None) -> Part:
    base_url = usable_base(base_url)
    plain_spaces(root)
    tags = TagIndex(root, _TIDIED)
    _tidy_listings(tags.of("pre"))
    tidy_images(tags.of("img"), base_url)
    if tables := tags.of("table"):
        simplify_tables(tables)
        # Merged cells may have been copied.
        tags = TagIndex(root, _TIDIED)
    headings = Headings(tags.of(*HEADINGS), base_url)
    tidy_links(root, base_url)
    tidy_spacing(root, tags)
    style = Markdown(
        inline=Markdown.Inline(ignore_emphasis=True),
        tables=Markdown.Tables(cell_blocks="text"),
        # An escaped snake_case name could not be searched for.
        escaping=Markdown.Escaping(underscores=False),
        converters={TEX: _formula}
        | dict.fromkeys(EMPHASIS, _emphasis)
        | dict.fromkeys(HEADINGS, headings.write),
    )
    text = tidy_lines(root.to_markdown(style))
    # Rules and bullets with nothing beside them are not text.
    return Part(text, anchors=headings.anchors) if text.strip("-*>|\\ \n") else Part("")


def _formula(element: Element, _: str) -> str:
    return element.text.replace("\\", TEX_BACKSLASH)


def _emphasis(element: Element, inner: str) -> str:
    """Mark whole words only. Elsewhere Markdown needs raw HTML, and the marks would split a word."""
    if _WORD.match(inner) and "\n" not in inner and _ends_word(element.previous_sibling, -1):
        after = element.next_sibling
        if _ends_word(after, 0):
            return f"{EMPHASIS[element.tag]}{inner}{EMPHASIS[element.tag]}"
    return inner


def _ends_word(neighbour: Node | None, side: int) -> bool:
    if isinstance(neighbour, Text):
        return not neighbour.data or not neighbour.data[side].isalnum()
    return neighbour is None or (isinstance(neighbour, Element) and neighbour.tag in ("br", "div"))


def _tidy_listings(listings: list[Element]) -> None:
    """Give code blocks their language, and take out their line numbers."""
    for listing in listings:
        _drop_line_numbers(listing)
        # Markdown has no code block within a code span.
        while outer := listing.closest("code"):
            outer.tag = "div"
        code = listing.select_one("code")
        language = _language([code, listing, *islice(listing.ancestors, 2)])
        if not has_text(listing):
            listing.tag = "div"
        for element in filter(None, (listing, code)):
            element.attrs["class"] = f"language-{language}" if language else ""


def _drop_line_numbers(listing: Element) -> None:
    """They stand within the code, or in a block of their own beside it."""
    text = listing.text
    if not text.strip(_COUNTING) and listing.closest(_LINE_NUMBERS):
        listing.extract()
    elif text.lstrip()[:1].isdigit():
        for numbers in listing.select(_LINE_NUMBERS):
            if not numbers.text.strip(_COUNTING):
                numbers.extract()


def _language(candidates: list[Node | None]) -> str:
    for element in candidates:
        if isinstance(element, Element):
            match = _LANGUAGE.search(element.attr("class") or "")
            name = element.attr("data-language") or element.attr("data-lang") or (match[1] if match else "")
            if _LANGUAGE_NAME.fullmatch(name) and name not in _NO_LANGUAGE:
                return name
    return ""
