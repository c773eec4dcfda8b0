"""What the markup itself marks as the site's, not the page's: menus, footers, banners and dialogs."""

import re

from turbohtml import Element

from loadstone._html.visible import ANY_HEADING, MAIN, has_more_than_headings, has_text, names_of, text_length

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
_CONSENT = re.compile(
    r"(cookie|consent|gdpr)s?[-_]?(bar|banner|notice|popup|dialog|modal|consent|law|message)"
)
_DISTRACTION = re.compile(
    r"(?<![a-z])(ads?|advert\w*|cookies?|consent|modal|newsletter|popup|promo|related|share|sharing|skip|social)"
    r"(?![a-z])"
)
_LANGUAGE_LISTS = (
    ":is(ul, div, p):is(:has(> a[hreflang], > li > a[hreflang]), "
    "[class*=lang]:is([class*=switch], [class*=select], [class*=picker]))"
)
_MOSTLY = 0.7


def clear_page_chrome(body: Element) -> None:
    """Remove menus and footers unread, so that the choice of content cannot depend on them."""
    places = {element: Element("div") for element in _chrome(body)}
    for element, place in places.items():
        element.replace_with(place)
    if not has_more_than_headings(body):
        _restore_hub(body, places)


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
        if not is_inner and _is_chrome(element) and not _holds_content(element):
            found.append(element)
    return found


def _is_chrome(element: Element) -> bool:
    if element.matches(NAVIGATION):
        return True
    if element.matches(_FIXTURES):
        return element.closest("blockquote, figure") is None
    if element.matches(_FRAMES):
        return element.closest(f"{MAIN}, article, section") is None
    return _link_share(element) > _MOSTLY


def _holds_content(element: Element) -> bool:
    """Whether the name misleads: an unclosed tag swallowed the page, or it is the section's topic."""
    title = "article h1" if element.tag in ("nav", "footer") else "h1"
    return element.select_one(f"{MAIN}, {title}, h1 + p") is not None or element.matches(_TOPIC)


def distractions(root: Element) -> list[Element]:
    """What the rules drop from a page that is too plain to need the model."""
    boxes = root.select("aside, dialog, div:is([class], [id], [role]), :is(section, form, a)[class]")
    # A name on most of the text describes the page: "post has-share-buttons".
    most = text_length(root) * _MOSTLY
    named = [box for box in boxes if _is_distraction(box, most) and not _holds_content(box)]
    return named + _language_lists(root) + _links_above_title(root)


def _language_lists(root: Element) -> list[Element]:
    lists = root.select(_LANGUAGE_LISTS)
    return [
        box
        for box in lists
        if len(box.select("a")) > 1 and _link_share(box) > _MOSTLY and not _holds_content(box)
    ]


def _is_distraction(box: Element, most: float) -> bool:
    if box.matches("dialog, [role=dialog], [role=alertdialog]") or _CONSENT.search(
        (box.attr("class") or "").lower()
    ):
        return True
    if box.matches("aside, [role=complementary], .sidebar, #sidebar"):
        return _link_share(box) > 0.5 or box.closest(f"{MAIN}, article, section, .section") is None
    # The id of a box with a heading is that heading's slug.
    names = (box.attr("class") or "").lower() if box.select_one(ANY_HEADING) else names_of(box)
    return _DISTRACTION.search(names) is not None and text_length(box) < most


def _links_above_title(root: Element) -> list[Element]:
    """A menu needs no name there."""
    title = root.select_one("h1") if root.tag == "body" else None
    path = [title, *title.ancestors] if title else []
    above = (sibling for node in path for sibling in node.previous_siblings if isinstance(sibling, Element))
    return [element for element in above if element.tag != "head" and _link_share(element) > _MOSTLY]


def _link_share(element: Element) -> float:
    return sum(map(text_length, element.iter_elements("a", True))) / (text_length(element) or 1)
