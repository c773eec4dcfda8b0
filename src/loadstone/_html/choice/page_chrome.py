"""What the markup itself marks as the site's, not the page's: menus, footers, banners and dialogs."""

from turbohtml import Element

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
_OF_A_CARD = ":is(p, h2, h3, h4) ~ div > *"
_AMID_TEXT = ":is(p, pre, h2, h3, h4) ~ aside"
_REMARK = 60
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
        has_notes = element.matches(_FOOTNOTES) or element.select_one(_FOOTNOTES)
        return not (element.closest("blockquote, figure") or (has_notes and element.closest(_OWN)))
    if element.matches(_FRAMES):
        return element.closest(f"{_OWN}, section") is None
    return link_share(element) > MOSTLY


def _is_of_a_card(element: Element) -> bool:
    """The plain first or last line of a box within running text."""
    if element.tag not in ("header", "footer") or not element.matches(_OF_A_CARD):
        return False
    return not element.select_one("a, form") and not (element.parent or element).select_one("h1")


def holds_content(element: Element) -> bool:
    """Whether the name misleads: an unclosed tag swallowed the page, or it is the section's topic."""
    title = "article h1" if element.tag in ("nav", "footer") else "h1"
    return element.select_one(f"{MAIN}, {title}, h1 + p") is not None or element.matches(_TOPIC)


def closing_remarks(chrome: dict[Element, Element]) -> list[Element]:
    """An article's own footer may hold more than tags and buttons."""
    footers = (piece for piece, place in chrome.items() if piece.tag == "footer" and place.closest(_OWN))
    return [remark for footer in footers for remark in footer.select("p") if text_length(remark) > _REMARK]


def asides(root: Element) -> list[Element]:
    """Those beside the text, as against those within it."""
    boxes = root.select(f":is(aside, [role=complementary], div:is(.sidebar, #sidebar)):not({_AMID_TEXT})")
    return [box for box in boxes if not box.closest(f"{_OWN}, section, .section") and not holds_content(box)]


def links_above_title(root: Element) -> list[Element]:
    """A menu needs no name there."""
    title = root.select_one("h1") if root.tag == "body" else None
    path = [title, *title.ancestors] if title else []
    above = (sibling for node in path for sibling in node.previous_siblings if isinstance(sibling, Element))
    return [element for element in above if element.tag != "head" and link_share(element) > MOSTLY]


def link_share(element: Element) -> float:
    return sum(map(text_length, element.iter_elements("a", True))) / (text_length(element) or 1)
