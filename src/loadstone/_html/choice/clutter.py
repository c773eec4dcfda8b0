"""Boxes that are plainly comments, teasers, adverts or menus, by their names and what they hold."""

from functools import lru_cache
from typing import NamedTuple

from turbohtml import Element, Text

from loadstone._html.choice.page_chrome import MOSTLY, holds_content, link_share
from loadstone._html.nodes import first_written, name_words
from loadstone._html.visible import ANY_HEADING, has_text, text_length

_MENU = "menu"
_ADVERTS = ("ad", "ads", "advert", "adverts", "advertisement", "promo", "sponsored")
_NAMES = {
    "comments": "comment comments commentlist disqus respond kommentar kommentare commentaires comentarios",
    "teasers": "related recommended recommendations popular trending upsell",
    "adverts": f"{' '.join(_ADVERTS)} newsletter share sharing social",
    "repeated": "toc",
    "page-chrome": "cookie cookies consent gdpr modal popup skip",
    # Text under these names can be content, as on a restaurant's menu. Links are not.
    _MENU: "navbar navigation sidebar breadcrumb breadcrumbs crumbs pagination pager",
}
_KIND_OF = {word: kind for kind, words in _NAMES.items() for word in words.split()}
# Beside these a word names a part of the page. Beside others, as in "share-capital", it may name a topic.
_FILLERS = frozenset(
    """area article articles banner bar block body bottom box button buttons card container content dialog
    entry footer form header icons inline item js law left link links list main media message notice page post
    posts right section signup site slot stories text thread title to top unit widget wp wrap
    wrapper""".split()  # noqa: SIM905
)
_BOXES = (
    ":is(div, section, article, details, form, ul, ol):is([class], [id], [role]), a[class], aside, dialog"
)
_DIALOGS, _ASIDES = ("dialog", "alertdialog"), ("aside", "complementary")
_OF_A_TOPIC = f"{ANY_HEADING}, table, pre, dl"
_NO_MENU = "a, [role=note], [class*=note], [class*=warning]"
_SIGNED = "form, time, cite, [class*=author i], [class*=avatar i]"
# Menus with no name: of languages, in a header, and to the next page.
_UNNAMED_MENUS = (
    ":is(ul, ol, div, p):is(:has(> a[hreflang], > li > a[hreflang], > a[rel~=next], > a[rel~=prev]), "
    "header > ul, header > * > ul, [class*=lang]:is([class*=switch], [class*=select], [class*=picker]))"
)
_MANY_LINKS = 0.3


class _Name(NamedTuple):
    kind: str
    word: str
    # It has no other word that could make it a topic.
    is_clear: bool
    # It has a word for a part of a page too, as in "cookie-banner".
    is_compound: bool


def find_clutter(root: Element) -> dict[Element, str]:
    """The outermost such boxes, each with its kind of omission."""
    found: dict[Element, str] = {}
    inner: set[Element] = set()
    # A name on most of the text describes the page: "post has-share-buttons".
    boxes = root.select(_BOXES)
    most = text_length(root) * MOSTLY if boxes else 0
    for box in boxes:
        if box not in inner and (kind := _kind_of(box, most)) and not holds_content(box):
            found[box] = kind
            inner.update(box.select(_BOXES))
    for box in root.select(_UNNAMED_MENUS):
        if (
            len(box.select("a")) > 1
            and link_share(box) > 0.5
            and not (holds_content(box) or _is_introduced(box))
        ):
            found.setdefault(box, "page-chrome")
    return found


def _kind_of(box: Element, most: float) -> str | None:
    tag, role = box.tag, box.attr("role")
    if tag in _DIALOGS or role in _DIALOGS:
        return "page-chrome"
    names = _names_in((box.attr("class") or "")[:300])
    if slug := box.attr("id"):
        # An id of other words too is made from a title or a member's name.
        names = names + [name for name in _names_in(slug[:100]) if name.is_clear or name.kind == _MENU]
    if tag == "a" and names and _is_in_a_sentence(box):
        return None
    for name in names:
        if name.kind != _MENU and _is_as_named(box, name, most):
            return name.kind
    is_menu = (names and any(name.kind == _MENU for name in names)) or tag in _ASIDES or role in _ASIDES
    return "page-chrome" if is_menu and not box.matches(_NO_MENU) and link_share(box) > 0.5 else None


def _is_as_named(box: Element, name: _Name, most: float) -> bool:
    if name.kind == "comments":
        is_slug = name.word not in (box.attr("class") or "").lower() and _is_topic(box, name)
        is_one = name.word == "comment" and not name.is_compound and not _has_like_neighbour(box)
        return bool((name.is_clear and not (is_slug or is_one)) or box.select_one(f"{_SIGNED}, .comment"))
    if text_length(box) >= most:
        return False
    if name.kind == "repeated":  # a table of contents, if it only lists this page's headings
        return link_share(box) > 0.5 and not box.select_one("a[href]:not([href^='#'])")
    if (
        box.tag == "form"
        or box.select_one("form")
        or link_share(box) > (_MANY_LINKS if name.is_clear else 0.5)
    ):
        return True
    if name.kind == "teasers":
        return name.is_clear and len(box.select("a[href]")) > 1 and link_share(box) > _MANY_LINKS / 2
    return name.is_clear and (name.word in _ADVERTS or name.is_compound or not box.select_one(_OF_A_TOPIC))


def _has_like_neighbour(box: Element) -> bool:
    """Readers' comments stand in a row. In a manual each stands under what it is about."""
    neighbours = map(first_written, (box.previous_siblings, box.next_siblings))
    return any(isinstance(node, Element) and node.has_class("comment") for node in neighbours)


def _is_in_a_sentence(link: Element) -> bool:
    return any(
        isinstance(node, Text) and has_text(node) for node in (link.previous_sibling, link.next_sibling)
    )


def _is_introduced(box: Element) -> bool:
    before = first_written(box.previous_siblings)
    return before is not None and before.text.rstrip().endswith(":") and len(before.text.split()) > 3


def _is_topic(box: Element, name: _Name) -> bool:
    heading = box.select_one(ANY_HEADING)
    return heading is not None and name.word.removesuffix("s") in heading.text.lower()


# A site uses the same names on every page.
@lru_cache(maxsize=8192)
def _names_in(names: str) -> list[_Name]:
    found = []
    for words in map(name_words, names.split()):
        is_clear = all(word in _KIND_OF or word in _FILLERS or len(word) < 2 for word in words)
        is_compound = len(words) > 1 and "list" not in words
        found += [_Name(_KIND_OF[word], word, is_clear, is_compound) for word in words if word in _KIND_OF]
        found += [_Name(_MENU, word, False, False) for word in words if word.endswith(("nav", "menu"))]
    return found
