"""A page's main content: chosen by its markup if that settles it, or else with the model."""

from collections.abc import Callable, Sequence

from turbohtml import Document, Element, Node

from loadstone._errors import Failed, UsageError
from loadstone._html.account import Account
from loadstone._html.choice.clutter import find_clutter
from loadstone._html.choice.layout import Layout
from loadstone._html.choice.model import Model, shipped_model
from loadstone._html.choice.outline import WHOLE_TAGS, Cutter, Outline
from loadstone._html.choice.page_chrome import (
    NAVIGATION,
    asides,
    clear_page_chrome,
    links_above_title,
    remarks_in,
)
from loadstone._html.choice.reference import is_reference
from loadstone._html.choice.scope import declared_content, is_plain, manual_content
from loadstone._html.choice.verdicts import reasons, reference_verdicts, verdicts
from loadstone._html.hidden import hidden_elements
from loadstone._html.markup.markdown import render
from loadstone._html.markup.normalize import normalize
from loadstone._html.markup.spacing import separate_labels
from loadstone._html.metadata import meta_tags, page_title
from loadstone._html.nodes import holders
from loadstone._html.parsing import parse_html
from loadstone._html.visible import drop_unless_all, has_text, keep_readable
from loadstone._model import Part


def extract(html: str | bytes, url: str | None = None) -> str:
    """The main content of one HTML page as Markdown. With the page's `url`, links are made absolute."""
    tree = parse_html(html)
    return main_content(tree, tree.base_url(url or "")).text


def main_content(
    tree: Document,
    base_url: str | None,
    *,
    select: str | None = None,
    account: Account | None = None,
    model: Callable[[], Model] = shipped_model,
) -> Part:
    """The page's content and its headings' anchors. The tree is used up."""
    body = tree.select_one("body") or Element("body")
    return Extractor(tree, body, base_url, account).content(select, model)


def whole_content(body: Element, account: Account) -> Part:
    """All that a body has to read, for a page with no site around it. The body is used up."""
    normalize(body)
    for kind, removed in keep_readable(body).items():
        account.add(kind, removed)
    part = render(body, None)
    account.keep(body)
    return part


class Extractor:
    """Cuts a page down to its content, and enters all that it cuts in the account."""

    def __init__(self, tree: Document, body: Element, base_url: str | None, account: Account | None) -> None:
        self._tree, self._body, self._base_url = tree, body, base_url
        self._account, self._is_accounted = account or Account(), account is not None
        # Taken from within the content, though they may be more than chrome.
        self._set_aside: list[Element] = []

    def content(self, select: str | None, model: Callable[[], Model]) -> Part:
        if select is not None:
            return self._rendered(self._selected(select))
        if manual := manual_content(self._tree):
            return self._rendered(self._manual(manual))
        self.clear()
        root = declared_content(self._body)
        clutter = find_clutter(root) if is_plain(root) else None
        if clutter is not None and "comments" not in clutter.values():
            self._cut_by_rules(root, clutter)
        else:
            self._cut_with_model(root, model)
            root = self._body
        separate_labels(root)
        part = self._rendered(root)
        if self._is_accounted:
            self._account_for_rest(root, part.text)
        return part

    def clear(self) -> None:
        """Take out what is never text, and what the page itself marks as the site's."""
        self._make_readable(self._body)
        chrome = clear_page_chrome(self._body)
        self._set_aside += [remark.extract() for remark in remarks_in(chrome)]
        self._account.add("page-chrome", chrome)

    def outline(self) -> Cutter:
        """For the model, to which being hidden is one more name."""
        for element in hidden_elements(self._body):
            if element.tag in ("span", "a") and not element.select_one("div, p"):
                self._account.add("hidden", [element.extract()])
            else:
                _add_role(element, "undisplayed")
        for element in self._body.select("[aria-hidden=true]:not([role=tabpanel]), [itemprop]"):
            _add_role(element, element.attr("itemprop") or "unannounced")
        meta = meta_tags(self._tree)
        description = meta.get("description") or meta.get("og:description", "")
        return Cutter(self._body, Outline(page_title(self._tree, meta), description, meta.get("og:type", "")))

    def _make_readable(self, root: Element) -> None:
        normalize(root)
        self._account.open(self._body)
        for kind, removed in keep_readable(root).items():
            self._account.add(kind, removed)

    def _drop(self, kind: str, elements: Sequence[Element], root: Element) -> None:
        self._account.add(kind, drop_unless_all(elements, root))

    def _rendered(self, root: Element) -> Part:
        part = render(root, self._base_url)
        self._account.keep(root)
        return part

    def _selected(self, selector: str) -> Element:
        matches = _outermost_matches(self._tree, selector)
        self._account.open(self._body)
        self._account.add("not-selected", _around(matches, self._body))
        root = Element("div")
        for element in matches:
            # What the user names is wanted, whatever the page does to hide it.
            element.attrs.pop("hidden", None)
            element.attrs.pop("style", None)
            root.append(Element("div", children=[element]))
        self._make_readable(root)
        return root

    def _manual(self, root: Element) -> Element:
        self._make_readable(root)
        self._account.add("page-chrome", _around([root], self._body))
        self._drop("page-chrome", root.select(f"{NAVIGATION}, footer:not(blockquote *)"), root)
        self._drop("hidden", hidden_elements(root), root)
        return root

    def _cut_by_rules(self, root: Element, clutter: dict[Element, str]) -> None:
        self._drop("hidden", hidden_elements(root), root)
        for element in drop_unless_all(list(clutter), root):
            self._account.add(clutter[element], [element])
        self._drop("page-chrome", links_above_title(root), root)
        self._set_aside += drop_unless_all(asides(root), root)

    def _cut_with_model(self, declared: Element, model: Callable[[], Model]) -> None:
        clutter, hidden = find_clutter(self._body), hidden_elements(self._body)
        if is_manual := is_reference(self._tree, declared, has_comments="comments" in clutter.values()):
            self._drop("hidden", hidden, self._body)
            # A manual's list of related pages is part of what it says.
            clutter = {
                box: kind for box, kind in clutter.items() if kind != "teasers" or box.select_one("img")
            }
        else:
            clutter |= dict.fromkeys(hidden, "hidden")
        cutter = self.outline()
        if not cutter.outline.blocks:
            return
        layout, kinds = Layout(cutter.outline), cutter.labels(clutter)
        chances = model().chances(layout)
        if is_manual:
            main = range(0) if declared == self._body else cutter.blocks_in(declared)
            judged = reference_verdicts(layout, chances, kinds, main)
        else:
            judged = verdicts(layout, chances, kinds)
        self._account.add_blocks(cutter, layout, judged, self._base_url)
        cutter.keep([not kind for kind in judged])

    def _account_for_rest(self, root: Element, markdown: str) -> None:
        """Go through what stands around the content, with one paragraph in the content's place."""
        body, stand_in = self._body, Element("p")
        if root == body:
            body.clear()
            body.append(stand_in)
        else:
            root.replace_with(stand_in)
        body.extend(self._set_aside)
        if has_text(body):
            stand_in.text = markdown or "."
            # A list, table or heading around the content would be taken whole.
            while whole := stand_in.closest(", ".join(WHOLE_TAGS)):
                whole.tag = "div"
            self._drop(
                "hidden", [box for box in hidden_elements(body) if box not in stand_in.ancestors], body
            )
            clutter = find_clutter(body)
            cutter = Cutter(body, Outline("", "", ""))
            layout, content = Layout(cutter.outline), cutter.blocks_in(stand_in)
            kept = [at in content for at in range(len(layout.sizes))]
            self._account.add_blocks(
                cutter, layout, reasons(layout, kept, cutter.labels(clutter)), self._base_url
            )


def _outermost_matches(tree: Document, selector: str) -> list[Element]:
    try:
        matches = tree.select(selector)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"--select {selector!r} is not a CSS selector: {error}") from None
    if not matches:
        raise Failed(
            "no-match", f"Nothing on the page matches {selector!r}. Change --select or leave it out."
        )
    matched = set(matches)
    return [element for element in matches if matched.isdisjoint(element.ancestors)]


def _around(elements: Sequence[Element], body: Element) -> list[Node]:
    """The rest of a body."""
    chosen, above = set[Node](elements), holders(elements, body)
    if not chosen.isdisjoint([body, *body.ancestors]):
        return []
    rest, waiting = [], [body]
    while waiting:
        for node in waiting.pop():
            if isinstance(node, Element) and node in above:
                waiting.append(node)
            elif node not in chosen:
                rest.append(node)
    return rest


def _add_role(element: Element, role: str) -> None:
    element.attrs["role"] = f"{role} {element.attr('role') or ''}"
