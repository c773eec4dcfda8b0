"""Where a page's markup says that its content lies, and whether that can be taken at its word."""

from turbohtml import Document, Element

from loadstone._html.visible import MAIN, has_more_than_headings, has_text, text_length

# Where each documentation generator puts a page's own text, and nothing else.
_GENERATORS = {
    "Sphinx": "div.bodywrapper > div.body, div.body[role=main], #yui-main, #furo-main-content, .bd-article",
    "Read the Docs": ".rst-content div[itemprop=articleBody]",
    "DocBook": ".navheader + div:not(.navfooter)",
    "Material for MkDocs": "article.md-content__inner",
    "Docusaurus": ".theme-doc-markdown",
    "VitePress": "main > .vp-doc",
    "Antora": "article.doc",
    "docsify": "article.markdown-section",
    "mdBook": ".page > .content > main",
    "rustdoc": "main section#main-content.content",
}
# A document answers a query for one tag from its index, with no walk.
_MANUAL_TAGS = ("main", "article", "section", "div")
_MANUAL_TEXT = ", ".join(_GENERATORS.values())
_BOXES = ":is(div, section, article)[class], div[id], aside, form, table table"
# With no more kinds of box than this, an element has no room for clutter that the rules would miss.
_MAX_PLAIN_KINDS = 8


def manual_content(tree: Document) -> Element | None:
    tags = filter(tree.select_one, _MANUAL_TAGS)
    return _only([match for tag in tags for match in tree.select(f"{tag}:is({_MANUAL_TEXT})")])


def declared_content(body: Element) -> Element:
    """The one main element or the one article, if that has the title and some text. Or else the body."""
    for selector in (MAIN, "article"):
        element = _only(body.select(selector))
        if (
            element
            and has_more_than_headings(element)
            and (element.select_one("h1") or not body.select_one("h1"))
        ):
            # A small article is a teaser for another page.
            least = 0 if selector == MAIN else 0.2 if element.select_one("h1") else 0.5
            if not least or text_length(element) > least * text_length(body):
                return element
    return body


def is_plain(element: Element) -> bool:
    """Tables within tables are an old site's layout, whose menus have no names to go by."""
    kinds = set()
    for box in element.select(_BOXES):
        kinds.add(box if box.tag == "table" else (box.tag, box.attr("class") or box.attr("id")))
        if len(kinds) > _MAX_PLAIN_KINDS:
            return False
    return True


def _only(found: list[Element]) -> Element | None:
    """The first element, if it holds the others and has text."""
    is_alone = all(found[0] in inner.ancestors for inner in found[1:])
    return found[0] if found and is_alone and has_text(found[0]) else None
