"""A page's main content: chosen by its markup if that settles it, or else by the model."""

from collections.abc import Callable

from turbohtml import Document, Element

from loadstone._errors import Failed, UsageError
from loadstone._html.hidden import hidden_elements
from loadstone._html.layout import Layout
from loadstone._html.markdown import render
from loadstone._html.metadata import meta_tags, page_title
from loadstone._html.model import Model, kept_blocks, shipped_model
from loadstone._html.normalize import normalize
from loadstone._html.outline import Cutter, Outline
from loadstone._html.page_chrome import NAVIGATION, clear_page_chrome, distractions
from loadstone._html.parsing import parse_html
from loadstone._html.spacing import separate_labels
from loadstone._html.visible import (
    MAIN,
    drop_unless_all,
    has_more_than_headings,
    has_text,
    keep_readable,
    text_length,
)
from loadstone._model import Part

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
_MANUAL_TEXT = [
    f"{tag}:is({', '.join(_GENERATORS.values())})" for tag in ("main", "article", "section", "div")
]
_BOXES = ":is(div, section, article)[class], div[id], aside, form, table table"
# With no more kinds of box than this, an element has no room for clutter that the rules would miss.
_MAX_PLAIN_KINDS = 8


def extract(html: str | bytes, url: str | None = None) -> str:
    """The main content of one HTML page as Markdown. With the page's `url`, links are made absolute."""
    tree = parse_html(html)
    return chosen_content(tree, tree.base_url(url or ""), shipped_model).text


def main_content(tree: Document, base_url: str | None, *, select: str | None = None) -> Part:
    """The page's content and its headings' anchors. The tree is used up."""
    if select is None:
        return chosen_content(tree, base_url, shipped_model)
    root = _selected(tree, select)
    normalize(root)
    keep_readable(root)
    return render(root, base_url)


def chosen_content(tree: Document, base_url: str | None, model: Callable[[], Model]) -> Part:
    """The content by a given model, which is asked for only if the page needs it."""
    body = tree.select_one("body")
    return render(_choose(tree, body, model), base_url) if body else Part("")


def _selected(tree: Document, selector: str) -> Element:
    try:
        matches = tree.select(selector)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"--select {selector!r} is not a CSS selector: {error}") from None
    if not matches:
        raise Failed(
            "no-match", f"Nothing on the page matches {selector!r}. Change --select or leave it out."
        )
    matched = set(matches)
    outermost = [element for element in matches if matched.isdisjoint(element.ancestors)]
    root = Element("div")
    for element in outermost:
        # What the user names is wanted, whatever the page does to hide it.
        element.attrs.pop("hidden", None)
        element.attrs.pop("style", None)
        root.append(Element("div", children=[element]))
    return root


def _choose(tree: Document, body: Element, model: Callable[[], Model]) -> Element:
    """The element that holds the content, with all else cut out of it."""
    if manual := _only([match for selector in _MANUAL_TEXT for match in tree.select(selector)]):
        normalize(manual)
        keep_readable(manual)
        drop_unless_all(
            manual.select(f"{NAVIGATION}, footer:not(blockquote *)") + hidden_elements(manual), manual
        )
        return manual
    normalize(body)
    keep_readable(body)
    clear_page_chrome(body)
    content = _declared_content(body)
    if _is_plain(content):
        drop_unless_all(hidden_elements(content), content)
        drop_unless_all(distractions(content), content)
    else:
        content, cutter = body, cut_up(tree, body)
        if cutter.outline.blocks:
            layout = Layout(cutter.outline)
            cutter.keep(kept_blocks(layout, model().chances(layout)))
    separate_labels(content)
    return content


def cut_up(tree: Document, body: Element) -> Cutter:
    """Outline a body for the model, to which being hidden is one more name."""
    for element in hidden_elements(body):
        if element.tag in ("span", "a") and not element.select_one("div, p"):
            element.extract()
        else:
            _add_role(element, "undisplayed")
    for element in body.select("[aria-hidden=true]:not([role=tabpanel]), [itemprop]"):
        _add_role(element, element.attr("itemprop") or "unannounced")
    meta = meta_tags(tree)
    description = meta.get("description") or meta.get("og:description", "")
    return Cutter(body, Outline(page_title(tree, meta), description, meta.get("og:type", "")))


def _add_role(element: Element, role: str) -> None:
    element.attrs["role"] = f"{role} {element.attr('role') or ''}"


def _only(found: list[Element]) -> Element | None:
    """The first element, if it holds the others and has text."""
    is_alone = all(found[0] in inner.ancestors for inner in found[1:])
    return found[0] if found and is_alone and has_text(found[0]) else None


def _declared_content(body: Element) -> Element:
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


def _is_plain(element: Element) -> bool:
    """Tables within tables are an old site's layout, whose menus have no names to go by."""
    kinds = set()
    for box in element.select(_BOXES):
        kinds.add(box if box.tag == "table" else (box.tag, box.attr("class") or box.attr("id")))
        if len(kinds) > _MAX_PLAIN_KINDS:
            return False
    return True
