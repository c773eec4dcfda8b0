"""What a page shows of its own, outside its menus, footers and dialogs, by a look at its markup alone."""

import re
from collections.abc import Callable, Iterator

from turbohtml import Element, Node, Text

from loadstone._html.visible import HEADINGS
from loadstone._regex import lazy_regex

_FURNITURE_TAGS = {"nav", "footer", "aside", "dialog"}
_UNSEEN_TAGS = {"script", "style", "noscript", "template", "svg", "select", "button", "head"}
_FURNITURE_ROLES = {"navigation", "banner", "contentinfo", "complementary", "dialog", "search"}
_FURNITURE_NAME = lazy_regex(
    r"(site|page|main|top|global)?[-_]?(nav|navbar|navigation|menu|header|footer|sidebar|cookies?|consent)"
    r"([-_]?(bar|banner|notice))?",
    re.I,
)
_CLOSED_NAME = lazy_regex(r"(?:^| )(?:modal|dropdown(?:-menu)?|popup|hidden|d-none)(?: |$)", re.I)


def id_and_class(element: Element) -> str:
    return f"{element.attr('id') or ''} {element.attr('class') or ''}"


def is_furniture(element: Element) -> bool:
    if element.tag in _FURNITURE_TAGS or element.attr("role") in _FURNITURE_ROLES:
        return True
    if element.tag == "header":
        return element.closest("main, article") is None
    named = element.tag in ("div", "ul") and any(
        map(_FURNITURE_NAME.fullmatch, id_and_class(element).split())
    )
    return named and element.select_one("main, article") is None


def walk(root: Node, skip: Callable[[Element], bool] = is_furniture) -> Iterator[tuple[Node, bool]]:
    """The nodes in order, each with whether it is in a heading."""
    stack: list[tuple[Iterator[Node], bool]] = [(iter(root), False)]
    while stack:
        children, in_heading = stack[-1]
        node = next(children, None)
        if node is None:
            stack.pop()
        elif not isinstance(node, Element):
            yield node, in_heading
        elif node.tag not in _UNSEEN_TAGS and not skip(node):
            yield node, in_heading
            stack.append((iter(node), in_heading or node.tag in HEADINGS))
            if node.shadow_root is not None:
                stack.append((iter(node.shadow_root), in_heading))


def own_passages(root: Node, plenty: int) -> list[tuple[str, bool]]:
    """The text, each piece with whether it is a heading, until there is plenty."""
    passages: list[tuple[str, bool]] = []
    size = 0
    for node, in_heading in walk(root):
        if isinstance(node, Text) and (text := " ".join(node.data.split())):
            passages.append((text, in_heading))
            size += len(text)
            if size > plenty:
                break
    return passages


def parents_of(node: Node) -> list[Element]:
    """From the nearest to the last below `<body>`."""
    return [each for each in node.ancestors if isinstance(each, Element) and each.tag not in ("body", "html")]


def is_on_show(control: Element, main: Element | None) -> bool:
    """A control in the page's own content: not in a menu's box, a closed dialog or a manual's example."""
    parents = parents_of(control)
    if any(parent.tag in ("pre", "code", "figure") or is_furniture(parent) for parent in parents):
        return False
    return (main is None or main in parents) and not any(map(is_closed, parents))


def is_closed(element: Element) -> bool:
    style, names = (element.attr("style") or "").replace(" ", ""), id_and_class(element)
    if element.attr("hidden") is not None or "display:none" in style:
        return True
    return bool(_CLOSED_NAME.search(names)) and not {"show", "open", "active"} & set(names.split())
