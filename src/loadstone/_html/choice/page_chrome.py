"""What the markup itself marks as the site's, not the page's: menus, footers, banners and dialogs."""

from itertools import islice

from turbohtml import Element

from loadstone._html.nodes import find, short_text
from loadstone._html.visible import ANY_HEADING, MAIN, has_more_than_headings, has_text, text_length

NAVIGATION = "nav, [role=navigation], [role=menu], [role=menubar]"

# Text under these names can be content, as on a restaurant's menu. Links are not.
_MENUS = ".menu, #menu, .nav, #nav, .navbar, #navbar, .navigation, #navigation, .sidebar, #sidebar"
# Within the content, these hold its title or its author.
_FRAMES = (
    "header, [role=banner], .site-header, .footer, #footer, .site-footer, #site-footer, .page-footer, "
    "#page-footer"
)
_FIXTURES = (
    "footer, [role=contentinfo], [role=search], .navheader, .navfooter, .breadcrumb, .breadcrumbs, "
    "#onetrust-consent-sdk, #CybotCookiebotDialog, .cookie-banner, #cookie-banner, .cookie-notice, "
    "#cookie-notice, .cookie-consent, #cookie-consent"
)
_CHROME = (
    ":is(div, nav, header, footer, aside, section, form, ul, ol, table, td, p)"
    f":is({NAVIGATION}, {_MENUS}, {_FRAMES}, {_FIXTURES})"
)
# Manuals name a section after its topic, which may well be menus or cookies.
_TOPIC = f":is(section[id]:not([class], [role]), .section):has(> :is({ANY_HEADING}))"
_MOUNT_POINTS = f"{MAIN}, #root, #app, #__next, #__nuxt, app-root"
_FOOTNOTES = "[class*=footnote i], [id*=footnote i], [role=doc-endnotes], [role=doc-footnote]"
_OWN = f"{MAIN}, article"
_TEXT_TAGS = ("p", "pre", "h2", "h3", "h4")
_MAX_CARD = 10_000
_LOOK_BACK = 16
_REMARK = 30
MOSTLY = 0.7


def clear_page_chrome(body: Element) -> dict[Element, Element]:
    """Remove menus and footers unread, so that the choice of content cannot depend on them.

    Returns each with the empty box that has taken its place.
    """
    places = {element: Element("div") for element in _chrome(body)}
    for element, place in places.items():
        element.replace_with(place)
    if not has_more_than_headings(body):
        _restore_hub(body, places)
    return places


def _restore_hub(body: Element, places: dict[Element, Element]) -> None:
    """A hub's menus are its content. Those around an application's empty shell are not."""
    scope = body.select_one(_MOUNT_POINTS) or body
    inside = set(scope.iter_elements("div"))
    removed = [element for element, place in places.items() if place in inside]
    menus = [
        element for element in removed if element.matches(f"{NAVIGATION}, {_MENUS}") and has_text(element)
    ]
    for element in menus or ([] if has_text(scope) else removed):
        places[element].extend(list(element))


def _chrome(root: Element) -> list[Element]:
    """The outermost pieces."""
    found: list[Element] = []
    for element in root.select(_CHROME):
        is_inner = bool(found) and found[-1] in element.ancestors
        if not is_inner and _is_chrome(element) and not holds_content(element):
            found.append(element)
    return found


def _is_chrome(element: Element) -> bool:
    if element.matches(NAVIGATION):
        return True
    if _is_of_a_card(element):
        return False
    if element.matches(_FIXTURES):
        has_notes = find(element, _FOOTNOTES)
        return not (element.closest("blockquote, figure") or (has_notes and element.closest(_OWN)))
    if element.matches(_FRAMES):
        return element.closest(f"{_OWN}, section") is None
    return link_share(element) > MOSTLY


def _is_of_a_card(element: Element) -> bool:
    """The plain first or last line of a section, or of a box within running text."""
    card = element.parent
    if element.tag == "td":
        table = element.closest("table")
        return table is not None and any(
            cell.tag == "th" for cell in islice(table.iter_elements(("td", "th")), 2)
        )
    if element.tag not in ("header", "footer") or not isinstance(card, Element):
        return False
    is_card = card.tag == "section" or (card.tag == "div" and _follows_text(card))
    is_plain = not element.select_one("a[href]:not([href^='#']), form")
    return is_card and is_plain and bool(short_text(card, _MAX_CARD)) and not card.select_one("h1")


def _follows_text(element: Element) -> bool:
    before = islice(element.previous_siblings, _LOOK_BACK)
    return any(isinstance(node, Element) and node.tag in _TEXT_TAGS for node in before)


def holds_content(element: Element) -> bool:
    """Whether the name misleads: an unclosed tag swallowed the page, or it is the section's topic."""
    title = "article h1" if element.tag in ("nav", "footer") else "h1"
    return element.select_one(f"{MAIN}, {title}, h1 + p") is not None or element.matches(_TOPIC)


def remarks_in(chrome: dict[Element, Element]) -> list[Element]:
    """A header may hold the page's lead, and an article's own footer more than tags and buttons."""
    pieces = (
        piece
        for piece, place in chrome.items()
        if piece.tag == "header" or (piece.tag == "footer" and place.closest(_OWN))
    )
    return [remark for piece in pieces for remark in piece.select("p") if text_length(remark) > _REMARK]


def asides(root: Element) -> list[Element]:
    """Those beside the text, as against those within it."""
    return [
        box
        for box in root.select("aside, [role=complementary], div:is(.sidebar, #sidebar)")
        if not (box.closest(f"{_OWN}, section, .section") or holds_content(box))
        and not (box.tag == "aside" and _follows_text(box))
    ]


def links_above_title(root: Element) -> list[Element]:
    """A menu needs no name there."""
    title = root.select_one("h1") if root.tag == "body" else None
    path = [title, *title.ancestors] if title else []
    above = (sibling for node in path for sibling in node.previous_siblings if isinstance(sibling, Element))
    return [element for element in above if element.tag != "head" and link_share(element) > MOSTLY]


def link_share(element: Element) -> float:
    return sum(map(text_length, element.iter_elements("a", True))) / (text_length(element) or 1)
