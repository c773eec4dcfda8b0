"""Parse a page into the tree that a browser shows, and limit its depth."""

from collections import defaultdict
from functools import partial

import turbohtml
from turbohtml import Document, Element, Node

from loadstone._errors import Failed
from loadstone._html.streaming import place_streamed
from loadstone._html.visible import has_text

# Like browsers, the parser puts anything deeper beside its parent, in linear time and with no text lost.
_PARSER_DEPTH = 512
# Levels descended by one XPath query.
_STRIDE = 32
# Frames within frames. Each level is parsed again.
_FRAME_DEPTH = 4


def parse_html(markup: str | bytes, encoding: str | None = None) -> Document:
    """The page's tree, with its shadow roots, streamed parts and `srcdoc` frames in place."""
    tree = _parse(markup, encoding)
    for _ in range(_FRAME_DEPTH):
        if not (frames := tree.select("iframe[srcdoc]")):
            break
        for frame in frames:
            _inline(frame)
    return tree


def _parse(markup: str | bytes, encoding: str | None = None) -> Document:
    # Left to itself, turbohtml 1.16 crashes the process on some 200 shadow roots within each other.
    parse = partial(
        turbohtml.parse, detect_encoding=True, positions=False, allow_declarative_shadow_roots=False
    )
    try:
        tree = parse(markup, encoding=encoding)
    except LookupError:  # browsers ignore a label that they don't know
        tree = parse(markup)
    if not tree.select_one("template"):
        return tree
    for template in reversed(tree.select("template[shadowrootmode]")):
        if isinstance(host := template.parent, Element) and len(template) and _has_content(template[0]):
            _show(host, template.extract()[0])
    place_streamed(tree, _PARSER_DEPTH)
    return tree


def _inline(frame: Element) -> None:
    """A frame that has text becomes a box. What it says of itself must not be taken for the page's."""
    body = _parse(frame.attr("srcdoc") or "").select_one("body")
    del frame.attrs["srcdoc"]
    if body and (
        has_text(body.remove("base, link, meta, script, style, title")) or body.select_one("[srcdoc]")
    ):
        for main in body.select("main"):
            main.tag = "div"
        frame.clear()
        frame.tag = "div"
        frame.extend(list(body))


def _has_content(shadow: Node) -> bool:
    """A root of styles and slots alone shows just what its host holds."""
    return has_text(shadow) or shadow.select_one(":not(style, link, slot, template, div, span)") is not None


def _show(host: Element, shadow: Node) -> None:
    """The shadow tree replaces the host's children, which go to the slots that they name."""
    slotted: defaultdict[str, list[Node]] = defaultdict(list)
    for child in list(host):
        name = child.attr("slot") if isinstance(child, Element) else None
        slotted[name or ""].append(child.extract())
    for slot in shadow.select("slot"):
        nodes = slotted.pop(slot.attr("name") or "", [])
        if any(map(has_text, nodes)):
            slot.clear()
            slot.extend(nodes)
        # So that no outer shadow root takes it for its own.
        slot.tag = "span"
    host.extend(list(shadow))


def check_nesting(tree: Document, limit: int) -> None:
    """Refuse a page with an element more than `limit` levels down, `<html>` being the first."""
    if tree.select_one("iframe[srcdoc]"):
        raise Failed(
            "too-deep", f"Frames nest over {_FRAME_DEPTH} levels deep. Save the inner one as a page."
        )
    if limit >= _PARSER_DEPTH:
        return
    strides, rest = divmod(limit, _STRIDE)
    level = tree.xpath("/*" * (rest + 1))
    for _ in range(strides):
        if not level:
            return
        level = tree.xpath("$level" + "/*" * _STRIDE, level=level)  # type: ignore[arg-type]
    if level:
        raise Failed(
            "too-deep", f"The markup nests over {limit} levels deep. Raise --max-nesting to read the page."
        )


def source_of(tree: Document, data: bytes) -> str:
    """The text that the tree was parsed from."""
    from turbohtml import detect  # noqa: F401 - registers the codecs that its parser decodes with

    return data.decode(f"whatwg-{tree.encoding}", "replace").removeprefix("\ufeff")
