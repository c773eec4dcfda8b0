"""From a parsed page to the Markdown of its main content."""

from __future__ import annotations

from collections.abc import Callable

from turbohtml import Document, Element

from loadstone._errors import Failed, UsageError
from loadstone._html.choice import choose
from loadstone._html.markdown import render
from loadstone._html.model import Model, shipped_model
from loadstone._html.parsing import parse_html
from loadstone._html.visible import keep_readable
from loadstone._model import Part


def extract(html: str | bytes, url: str | None = None) -> str:
    """The main content of one HTML page as Markdown. With the page's `url`, links are made absolute."""
    tree = parse_html(html)
    return chosen_content(tree, tree.base_url(url or ""), shipped_model).text


def main_content(tree: Document, base_url: str | None, *, select: str | None = None) -> Part:
    """The page's content and its headings' anchors. The tree is used up."""
    if select is None:
        return chosen_content(tree, base_url, shipped_model)
    root = _selected(tree, select)
    keep_readable(root)
    return render(root, base_url)


def chosen_content(tree: Document, base_url: str | None, model: Callable[[], Model]) -> Part:
    """The content by a given model, which is asked for only if the page needs it."""
    body = tree.select_one("body")
    return render(choose(tree, body, model), base_url) if body else Part("")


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
