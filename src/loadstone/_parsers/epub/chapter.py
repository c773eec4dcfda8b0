"""One chapter as Markdown. A book has no menus or adverts, so all that shows is kept."""

import re
from collections.abc import Callable

from turbohtml import Element, Text

from loadstone._html import Account, whole_content
from loadstone._html.markup.mathml import spell_out
from loadstone._html.markup.shown import in_symbol_fonts
from loadstone._html.nodes import holders, short_text
from loadstone._html.visible import ANY_HEADING, TEX
from loadstone._omissions import WORD
from loadstone._parsers.css import CssCascade
from loadstone._parsers.displayed import apply_styles, fill_in_fields, undisplayed

_TYPE = r"epub\:type"
_PAGE_BREAKS = f"[{_TYPE}~=pagebreak], [role=doc-pagebreak], .pagenum, .pageno, .x-ebookmaker-pageno"
_PAGE_LISTS = f"nav[{_TYPE}~=page-list], [role=doc-pagelist]"
_LONGEST_PAGE_NUMBER = 16
_PAGE_NUMBER = re.compile(r"\W*+(?:[^\W\d]{1,7}\W*+)?(?:\d++[a-z]?|[ivxlcdm]++)\W*+", re.IGNORECASE)
# A note is hidden until it pops up.
_NOTES = ", ".join(
    f"[{_TYPE}~={kind}], [role=doc-{kind}]" for kind in ("footnote", "endnote", "rearnote", "note")
)
_NOTE_MARKS = f"[{_TYPE}~=noteref], [role=doc-noteref]"
_OUTSIDE = re.compile(r"\s*+(?:[a-z][a-z\d+.-]*+:|//)", re.IGNORECASE)
_NOTE_NUMBER = re.compile(r"\d{1,4}")


def links_in(body: Element) -> list[Element]:
    """Those that lead to a place within the book."""
    return [link for link in body.select("a[href]") if not _OUTSIDE.match(link.attr("href") or "")]


def markdown_of(
    body: Element, cascade: CssCascade, account: Account, read_picture: Callable[[str], str], *, hides: bool
) -> tuple[str, str]:
    """With the text that is stored in symbol fonts. The body is used up.

    `read_picture` gives the Markdown of the picture at an address.
    """
    account.open(body)
    hidden = _hidden(body, cascade) if hides else []
    apply_styles(body, cascade)
    account.add("page-numbers", [_taken(mark) for mark in _page_numbers(body)])
    account.add("hidden", [element.extract() for element in hidden if element.closest("body")])
    account.add("placeholders", fill_in_fields(body))
    for switch in body.select("switch"):
        _keep_one(switch, account)
    for formula in body.select("math"):
        spell_out(formula)
    for drawing in body.select("svg:not(svg svg)"):
        _as_paragraphs(drawing)
    for image in body.select("img:not(.math, .math [src*=math])"):
        _as_text(image, read_picture(image.attr("src") or ""))
    for link in links_in(body):
        _unlink(link)
    symbols = " ".join(element.text for element in in_symbol_fonts(body))
    return whole_content(body, account).text, symbols


def _hidden(body: Element, cascade: CssCascade) -> list[Element]:
    if not (found := undisplayed(body, cascade)):
        return []
    notes = holders(body.select(_NOTES), body)
    return [element for element in body.iter_elements() if element in found and element not in notes]


def _page_numbers(body: Element) -> list[Element]:
    """Some books put a page's first words within its mark."""
    marks = body.select(_PAGE_BREAKS)
    numbers = [mark for mark in marks if _PAGE_NUMBER.fullmatch(short_text(mark, _LONGEST_PAGE_NUMBER))]
    return [*numbers, *body.select(_PAGE_LISTS)]


def _taken(mark: Element) -> Element:
    """A page may end within a word, so only a space that the mark holds is left."""
    if mark.text != mark.text.strip() and mark.parent is not None:
        mark.insert_before(Text(" "))
    return mark.extract()


def _keep_one(switch: Element, account: Account) -> None:
    """Its cases say the same in several ways."""
    if cases := [child for child in switch if isinstance(child, Element)]:
        best = next((case for case in cases if case.select_one("math")), cases[-1])
        account.add("repeated", [case.extract() for case in cases if case != best])


def _as_paragraphs(drawing: Element) -> None:
    """A page of fixed layout may be one drawing."""
    blocks = []
    for element in drawing.select(":is(text, title, desc, foreignObject, image):not(foreignObject *)"):
        if element.tag == "image":
            blocks.append(Element("img", {"src": element.attr("xlink:href") or element.attr("href") or ""}))
        else:
            for line in element.select("tspan:is([x], [y], [dy])"):
                line.insert_before(Text(" "))
            blocks.append(Element("div", children=list(element)))
    drawing.replace_with(Element("div" if len(blocks) > 1 else "span", children=blocks))


def _as_text(image: Element, markdown: str) -> None:
    """Its description stands in its place, and what it says after the block that holds it."""
    if markdown:
        read = Element(TEX)
        read.text = markdown
        around = image.closest("table") or image.closest(f"p, pre, {ANY_HEADING}") or image
        around.insert_after(Element("div", children=[read]))
    description = " ".join((image.attr("alt") or "").split())
    is_initial = len(description) == 1 and description.isalpha()
    image.replace_with(Text(description if is_initial else f" {description} "))


def _unlink(link: Element) -> None:
    """A note's number must not join the word or number before it."""
    del link.attrs["href"]
    if link.matches(f"[{_TYPE}~=backlink], [role=doc-backlink], .headerlink") and not WORD.search(link.text):
        link.extract()
    elif _NOTE_NUMBER.fullmatch(link.text):
        parent = link.parent
        is_in_raised = isinstance(parent, Element) and parent.tag == "sup" and link.previous_sibling is None
        mark = parent if parent is not None and is_in_raised else link
        last = "" if mark.previous_sibling is None else mark.previous_sibling.text[-1:]
        is_raised = is_in_raised or link.select_one("sup") or link.matches(_NOTE_MARKS)
        if last.isalnum() or (is_raised and last.strip("[( \n\xa0")):
            mark.insert_before(Text("^"))
