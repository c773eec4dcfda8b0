"""Write the chosen content as Markdown, with headings that lack their permalinks and links that open."""

import re
from functools import cache, partial
from html import unescape
from itertools import islice
from urllib.parse import unquote

import ada_url
from turbohtml import Element, Markdown, Node, Text

from loadstone._html.markup.boxes import close_boxes, unlist_sections
from loadstone._html.markup.code import tidy_listing
from loadstone._html.markup.shown import write_as_shown
from loadstone._html.markup.spacing import EMPHASIS, SPACED, plain_spaces, tidy_lines, tidy_spacing
from loadstone._html.markup.tables import simplify_tables
from loadstone._html.visible import ANY_HEADING, HEADINGS, TEX, TEX_BACKSLASH, TagIndex, has_text
from loadstone._model import Part
from loadstone._regex import lazy_regex
from loadstone._text.markdown import as_heading, is_address, unescaped

_TIDIED = (*HEADINGS, *SPACED, "pre", "table", "img")
_STYLE = partial(
    Markdown,
    inline=Markdown.Inline(ignore_emphasis=True),
    tables=Markdown.Tables(cell_blocks="text"),
    # An escaped snake_case name could not be searched for.
    escaping=Markdown.Escaping(underscores=False),
)
_ALPHANUMERIC = lazy_regex(r"[^\W_]")
_STRUCK_OPENING = lazy_regex(r"(?!~)\S")

_WORD = lazy_regex(r"\w")
# The renderer guards against a list or a quotation, which cannot begin within a heading.
_BLOCK_ESCAPE = lazy_regex(r"^(\d*)\\(?=[-+.)>=#])")
# How far up, and how far back, to look for what opens a heading.
_MAX_STEPS = 5

_PERMALINKS = "a:is(.headerlink, .header-anchor, .hash-link, .anchorjs-link, .heading-anchor, .permalink)"

_BLOCKS = f"{ANY_HEADING}, p, div, pre, table, ul, ol, blockquote"
# A page, and a fragment that needs no encoding.
_PLACE = lazy_regex(r"([^#\s]*+#)([\w.:/-]++)", re.ASCII)
# A link that is left open repeats its address in every later block. This many characters a link may repeat.
_REPEATED_ADDRESS = 200
_IGNORED = str.maketrans("", "", "\t\r\n")


def render(root: Element, base_url: str | None) -> Part:
    if not (base_url and _resolve("page", base_url)):  # no relative link can be resolved against it
        base_url = None
    plain_spaces(root)
    write_as_shown(root)
    tags = TagIndex(root, _TIDIED)
    for listing in tags.of("pre"):
        tidy_listing(listing)
    _tidy_images(tags.of("img"), base_url)
    if tables := tags.of("table"):
        simplify_tables(tables)
        # Merged cells may have been copied.
        tags = TagIndex(root, _TIDIED)
    headings = _Headings(tags.of(*HEADINGS), base_url)
    unlist_sections(tags.of(*HEADINGS))
    close_boxes(root)
    _tidy_links(root, base_url)
    tidy_spacing(root, tags)
    converters = (
        {TEX: _formula} | dict.fromkeys(EMPHASIS, _emphasis) | dict.fromkeys(HEADINGS, headings.write)
    )
    text = tidy_lines(root.to_markdown(_STYLE(converters=converters)))
    # Rules and bullets with nothing beside them are not text.
    return Part(text, anchors=headings.anchors) if text.strip("-*>|\\ \n") else Part("")


def _formula(element: Element, _: str) -> str:
    return element.text.replace("\\", TEX_BACKSLASH)


def _emphasis(element: Element, inner: str) -> str:
    """Mark whole words only. Elsewhere Markdown needs raw HTML, and the marks would split a word."""
    # An old price must not pass for the new one.
    opening = _STRUCK_OPENING if EMPHASIS[element.tag] == "~~" else _ALPHANUMERIC
    if opening.match(inner) and "\n" not in inner and _ends_word(element.previous_sibling, -1):
        after = element.next_sibling
        if _ends_word(after, 0):
            return f"{EMPHASIS[element.tag]}{inner}{EMPHASIS[element.tag]}"
    return inner


def _ends_word(neighbour: Node | None, side: int) -> bool:
    if isinstance(neighbour, Text):
        return not neighbour.data or not neighbour.data[side].isalnum()
    return neighbour is None or (isinstance(neighbour, Element) and neighbour.tag in ("br", "div"))


class _Headings:
    """Tidies an element's headings, then notes each one as the renderer writes it."""

    def __init__(self, headings: list[Element], base_url: str | None) -> None:
        self.anchors: list[tuple[str, str]] = []
        for heading in headings:
            if (parent := heading.parent) and parent.closest(ANY_HEADING):
                heading.tag = "div"
            else:
                heading.attrs["id"] = _fragment(heading)
                _unlink(heading, base_url)

    def write(self, heading: Element, inner: str) -> str:
        line = as_heading(int(heading.tag[1]), _BLOCK_ESCAPE.sub(r"\1", inner.strip()))
        if not line:
            return ""
        written = unescaped(line).replace(TEX_BACKSLASH, "\\")
        # A quoted heading opens no section, and must not take the place of a namesake that does.
        if not heading.closest("blockquote"):
            self.anchors.append((written.partition(" ")[2], heading.attr("id") or ""))
        return line


def _fragment(heading: Element) -> str:
    if own := heading.attr("id"):
        return own
    for link in heading.select("a[href^='#']"):
        if not _WORD.search(link.text) and (fragment := (link.attr("href") or "")[1:]):
            return unquote(fragment)
    inner = heading.select_one("[id], a[name]")
    return _name(inner) if inner else _opened_by(heading)


def _opened_by(heading: Element) -> str:
    """The name of an empty target just before a heading, or of a section that the heading begins."""
    node = heading
    for _ in range(_MAX_STEPS):
        for sibling in islice(node.previous_siblings, _MAX_STEPS):
            if has_text(sibling):
                return ""
            if name := _name(sibling):
                return name
        if not isinstance(parent := node.parent, Element) or parent.tag == "body":
            return ""
        if name := _name(parent):
            return name
        node = parent
    return ""


def _name(node: Node) -> str:
    if not isinstance(node, Element):
        return ""
    return node.attr("id") or (node.tag == "a" and node.attr("name")) or ""


def _unlink(heading: Element, base_url: str | None) -> None:
    """A heading's links to its own page are no part of what it says."""
    page = (base_url or "").partition("#")[0]
    for link in heading.select("a[href]"):
        href = link.attr("href") or ""
        if href.startswith("#") or (_resolve(href, base_url) or "").partition("#")[0] == page:
            is_mark = not _WORD.search(link.text) or (
                link.matches(_PERMALINKS) and link.text.strip() != heading.text.strip()
            )
            if is_mark:
                link.extract()
            else:
                link.unwrap()


def _resolve(href: str, base_url: str | None) -> str | None:
    """The absolute address, or None if there is nothing to open. With no base, it stays as written."""
    try:
        address = ada_url.join_url(base_url, href) if base_url else href.translate(_IGNORED).strip()
    except ValueError:
        return None
    return address if is_address(address) else None


def _tidy_images(images: list[Element], base_url: str | None) -> None:
    """Keep the pictures that have both a description and an address."""
    for image in images:
        # Templates often escape a description twice.
        alt = " ".join(unescape(image.attr("alt") or "").split())
        # A picture that loads late has a placeholder for its source.
        sources = filter(None, (image.attr("data-src"), image.attr("src")) if alt else ())
        if source := next(filter(None, (_resolve(source, base_url) for source in sources)), None):
            image.replace_with(Element("img", {"src": source, "alt": alt}))
        else:
            image.extract()


def _tidy_links(root: Element, base_url: str | None) -> None:
    for card in root.select(f"a:has({_BLOCKS})"):
        _link_title_only(card)

    # A manual links to thousands of places on a few pages.
    resolve_once = cache(lambda href: _resolve(href, base_url))
    links = root.select("a[href]")
    budget, seen = _REPEATED_ADDRESS * (len(links) + 1000), set()
    for link in links:
        href = link.attr("href") or ""
        cost = len(href) if href in seen else 0
        seen.add(href)
        if not (text := link.text)[:1].isalnum() and _is_blank(link, text):
            del link.attrs["href"]
            if text.strip():
                link.clear()
        elif cost <= budget and (
            address := resolve_once(place[1] if (place := _PLACE.fullmatch(href)) else href)
        ):
            budget -= cost
            attributes = link.attrs
            attributes["href"] = address + place[2] if place else address
            if "title" in attributes:
                del attributes["title"]
            _take_in_mark(link)
        else:
            del link.attrs["href"]


def _take_in_mark(link: Element) -> None:
    """An exclamation mark before a link would need an escape, and `!Send` could not be searched for."""
    if isinstance(before := link.previous_sibling, Text) and before.data.endswith(" !"):
        before.data = before.data[:-1]
        link.insert(0, Text("!"))


def _is_blank(link: Element, text: str) -> bool:
    """Whether a link shows nothing, or only a permalink's mark."""
    if text.strip():
        return not _WORD.search(text) and link.matches(_PERMALINKS)
    return not link.select_one("img")


def _link_title_only(card: Element) -> None:
    """A link cannot span blocks in Markdown, so it moves to the card's heading or else its first text."""
    card.tag = "div"
    if not (href := card.attr("href")):
        return
    title = card.select_one(ANY_HEADING)
    texts = (node for node in card.descendants if isinstance(node, Text) and node.data.strip())
    if title and not title.select_one(f"a, {_BLOCKS}"):
        title.wrap_children(Element("a", {"href": href}))
    elif first := next(texts, None):
        first.wrap(Element("a", {"href": href}))
