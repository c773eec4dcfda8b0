"""HTML that is no web page, such as a letter's: all that it shows is content."""

import re
from collections.abc import Callable
from itertools import chain, pairwise
from typing import TypeAlias

from turbohtml import Element, Node, Text

from loadstone._html import check_nesting, parse_html
from loadstone._html.markup.markdown import render
from loadstone._html.markup.normalize import normalize
from loadstone._html.markup.shown import is_inline, write_as_shown
from loadstone._html.markup.spacing import plain_spaces
from loadstone._html.markup.tables import cells_by_row, dissolve, is_layout
from loadstone._html.nodes import short_text
from loadstone._html.visible import NO_WORDS, TEX, has_text, keep_readable
from loadstone._parsers.css import CssCascade, own_rules
from loadstone._parsers.data_urls import from_base64
from loadstone._parsers.displayed import apply_styles, fill_in_fields, undisplayed
from loadstone._parsers.file import File
from loadstone._parsers.lost_text import with_lost_text
from loadstone._parsers.pictures import POINTS_IN_PIXEL, Pictures
from loadstone._parsers.versions import Version
from loadstone._text.markdown import is_address

# The file of the picture at an address, if it came with the HTML.
Finder: TypeAlias = Callable[[str], bytes | None]

# Mail programs that ignore `display` heed these.
_ZERO = r"\s*+:\s*+[0.]++(?![1-9])"
_TRANSPARENT = re.compile(rf"(?<![\w-])opacity{_ZERO}", re.IGNORECASE)
_FLAT = re.compile(rf"(?<![\w-])(?:max-)?height{_ZERO}", re.IGNORECASE)
_CLIPPED = re.compile(r"overflow\s*+:\s*+hidden", re.IGNORECASE)
_PIXELS = re.compile(r"\s*(\d{1,5})(?:px)?\s*")
# A cell with more than this holds prose.
_LONGEST_CELL = 300


def whole_html(html: str, file: File, pictures: Pictures, find: Finder = lambda _: None) -> Version:
    tree = parse_html(html.encode(errors="replace"), "utf-8")
    check_nesting(tree, file.options.max_nesting)
    body = tree.select_one("body") or Element("body")
    stored, cascade = _bare_text(body), CssCascade(body, own_rules(tree))
    hidden = [] if file.options.hidden_text else _hidden(body, cascade)
    apply_styles(body, cascade)
    for element in reversed(hidden):
        file.omit("hidden", _bare_text(element.extract()))
    file.omit("placeholders", " ".join(option.text for option in fill_in_fields(body)))
    for button in body.select("button"):
        button.tag = "div"
    normalize(body)
    for kind, removed in keep_readable(body).items():
        file.omit(kind, " ".join(text for element in removed for text in element.stripped_strings))
    plain_spaces(body)
    write_as_shown(body)
    passages = _passages(body)
    for image in body.select("img"):
        _read_picture(image, pictures, find)
    for table in body.select("table"):
        _undo_layout(table)
    return Version(with_lost_text(render(body, None).text, passages), stored)


def _passages(root: Element) -> list[list[str]]:
    """The texts of each block."""
    passages: list[list[str]] = [[]]
    # None is a block's edge.
    waiting: list[Node | None] = [root]
    while waiting:
        if (node := waiting.pop()) is None:
            passages.append([])
        elif isinstance(node, Text):
            passages[-1].append(node.data)
        elif isinstance(node, Element) and node.tag not in NO_WORDS:
            inner = reversed(list(node))
            waiting += inner if is_inline(node) else [None, *inner, None]
    return list(filter(None, passages))


def _bare_text(root: Element) -> str:
    return "\n".join(map("".join, _passages(root))).strip()


def _hidden(body: Element, cascade: CssCascade) -> list[Element]:
    hidden = undisplayed(body, cascade) | set(filter(_is_unseen, body.select("[style]")))
    return [element for element in body.select("*") if element in hidden] if hidden else []


def _is_unseen(element: Element) -> bool:
    style = element.attr("style") or ""
    return bool(_TRANSPARENT.search(style) or (_FLAT.search(style) and _CLIPPED.search(style)))


def _read_picture(image: Element, pictures: Pictures, find: Finder) -> None:
    """An embedded picture has no address to link to, so its description and its text take its place."""
    address = (image.attr("src") or "").strip()
    data = from_base64(address.partition("base64,")[2]) if address.startswith("data:") else find(address)
    if data is None and address and is_address(address) and not address.lower().startswith("cid:"):
        return
    width, height = (_PIXELS.fullmatch(image.attr(side) or "") for side in ("width", "height"))
    size = (int(width[1]) * POINTS_IN_PIXEL, int(height[1]) * POINTS_IN_PIXEL) if width and height else None
    if text := pictures.text(data or b"", size):
        is_in_line = image.closest("td, th, a, h1, h2, h3") and "\n|" not in text
        written = Element(TEX, children=[Text(" ".join(text.split()) if is_in_line else text)])
        image.insert_after(Element("p", children=[written]))
    description = image.attr("alt") or ""
    image.replace_with(Text("" if description.startswith("cid:") or not description else f" {description} "))


def _undo_layout(table: Element) -> None:
    """Letters set everything in tables. A row of short cells stays one line, as an item and its price."""
    rows = [list(filter(has_text, cells)) for cells in cells_by_row(table)]
    cells = [cell for row in rows for cell in row]
    long_cells = sum(not short_text(cell, _LONGEST_CELL) for cell in cells)
    is_ruled = table.attr("border") not in (None, "0") or any(cell.tag == "th" for cell in cells)
    full_rows = sum(len(row) > 1 for row in rows)
    is_grid = full_rows > 0 if is_ruled else full_rows > 1 and 2 * long_cells < len(cells)
    # Letters give even a receipt's table this role. A value beside a gap needs its column.
    filled = (tuple(map(has_text, cells)) for cells in cells_by_row(table))
    if is_grid and len({row for row in filled if sum(row) > 1}) > 1 and not table.select_one("img, p + p"):
        table.attrs.pop("role", None)
    if is_layout(table) or not is_grid:
        if not long_cells:
            _part_numbers(rows)
        dissolve(table, "div" if long_cells else "span")


def _part_numbers(rows: list[list[Element]]) -> None:
    """On one line, 12 and 500 would read as one number."""
    for cell, following in chain.from_iterable(map(pairwise, rows)):
        if cell.text.rstrip()[-1:].isdigit() and following.text.lstrip()[:1].isdigit():
            cell.append(Text(";"))
