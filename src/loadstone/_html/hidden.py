"""Text that a page hides, as against text that is only folded away."""

import re

from turbohtml import Element, Node

from loadstone._html.nodes import find, first_written, name_words, short_text
from loadstone._html.visible import ANY_HEADING, HEADINGS, MAIN, QUESTION_MARKS, names_of, text_length
from loadstone._regex import lazy_regex

HIDDEN = "[hidden], [style]:is([style*='display:none' i], [style*='display: none' i])"
_PANEL = lazy_regex(
    r"(?<![a-z])tabs?(?![a-z])|tab-?(pan|item|content)|panel|accordion|collaps|answer|spoiler|faq"
)
_FOLDABLE = frozenset(
    {"dd", "div", "section", "p", "ul", "ol", "dl", "pre", "table", "tbody", "tr", "span", "blockquote"}
)
# What appears when something happens, or on another screen, is no part of the text.
_OCCASIONAL = (
    "[aria-live], [aria-modal], [popover], [role=alert], [role=status], [role=dialog], [role=alertdialog], "
    "[role=menu], [role=listbox], [role=tooltip]"
)
_OCCASIONAL_NAME = lazy_regex(
    r"alert|cookies?|dialog|drawer|dropdown|empty|err(or)?s?|fail(ed|ure)?|feedback|flash|invalid|load(er|ing)"
    r"|(mega|sub)?menu|message|mobile|modal|msg|nav|overlay|popover|popup|search|spinner|success|template"
    r"|thanks?|toast|tooltip|tpl"
)
_CONTROL = "[aria-expanded], [aria-controls], [data-toggle=collapse], [data-bs-toggle=collapse]"
_OPENS_MENU = "[aria-haspopup]:not([aria-haspopup=false]), [role=combobox]"
_TITLE_NAME = lazy_regex(r"question|toggle|trigger|expand|faq")
_COMMAND = lazy_regex(
    r"\b(more|less|show|hide|expand|collapse|toggle|open|close|view|see|read)\b", re.IGNORECASE
)
_MAX_TITLE = 300


def unfold(root: Element) -> None:
    """Mark each box that a click on its title opens as folded, which is not the same as hidden."""
    for box in (box for box in root.select(HIDDEN) if box.tag in _FOLDABLE):
        title = _title_of(box)
        if (title and _opens(title, box)) or _controls(first_written(box.next_siblings), box):
            reveal(box)
            if title:
                _keep_label(title)


def reveal(box: Element) -> None:
    """Have a box count as text, though it is not displayed yet."""
    if box.matches(HIDDEN):
        box.attrs["hidden"] = "until-found"
    box.attrs.pop("aria-hidden", None)


def conceal(element: Element) -> None:
    """Have an element that only a style sheet hides count as hidden, wherever it stands."""
    element.tag = "span"
    element.attrs.clear()
    element.attrs.update({"class": "visually-hidden", "hidden": ""})


def _title_of(box: Element) -> Element | None:
    """What stands just before a box, or before the wrapper that it begins."""
    before = first_written(box.previous_siblings)
    if before is None and box.parent is not None and box.tag != "span":
        before = first_written(box.parent.previous_siblings)
    return before if isinstance(before, Element) and short_text(before, _MAX_TITLE) else None


def _opens(title: Element, box: Element) -> bool:
    if _controls(title, box):
        return True
    is_question = title.text.rstrip().endswith(QUESTION_MARKS)
    # An answer's id may name its topic, as "search" does.
    is_occasional = _is_occasional(box, by_id=not (is_question and _is_title(title)))
    if is_occasional or box.tag == "span" or box.closest("nav") or box.select_one("input, textarea"):
        return False
    if box.tag == "dd":
        return title.tag in ("dt", "dd")
    if control := find(title, _CONTROL):
        return not control.matches(_OPENS_MENU) and not control.attr("aria-controls")
    return (
        is_question
        or bool(_TITLE_NAME.search(names_of(title)))
        or (_is_title(title) and _ends_section(box, title))
    )


def _ends_section(box: Element, title: Element) -> bool:
    """Without the box, its title would head nothing."""
    after = first_written(box.next_siblings)
    if isinstance(after, Element):
        return after.tag in (*HEADINGS, title.tag) and _is_title(after)
    return after is None


def _is_title(element: Element) -> bool:
    """A heading, or a wrapper that holds little else."""
    heading = find(element, f"{ANY_HEADING}, [role=heading], [onclick]")
    return heading is not None and heading.tag != "h1" and 2 * text_length(heading) > text_length(element)


def _controls(neighbour: Node | None, box: Element) -> bool:
    """Whether a control beside a box names it as what it opens."""
    name = box.attr("id")
    if not name or not isinstance(neighbour, Element) or not short_text(neighbour, _MAX_TITLE):
        return False
    control = find(neighbour, "[aria-controls]")
    if not control or name not in (control.attr("aria-controls") or "").split():
        return False
    return not control.matches(_OPENS_MENU) and not _is_occasional(box, by_id=False)


def _is_occasional(box: Element, *, by_id: bool = True) -> bool:
    words = name_words(box.attr("class") or "") + name_words((by_id and box.attr("id")) or "")
    return box.matches(_OCCASIONAL) or any(map(_OCCASIONAL_NAME.fullmatch, words))


def _keep_label(title: Element) -> None:
    """A short button is taken for a command, but this one may be all that names its fold."""
    button = find(title, "button")
    is_all = button is not None and button.text.split() == title.text.split()
    if button and is_all and not button.closest(ANY_HEADING) and not _COMMAND.search(button.text):
        button.tag = "div"


def hidden_elements(root: Element) -> list[Element]:
    """What is not displayed, less what is only a click or a script away: tabs, folds and the page itself."""
    hidden = root.select(HIDDEN)
    return [element for element in hidden if not _is_panel(element) and not element.select_one(f"{MAIN}, h1")]


def _is_panel(element: Element) -> bool:
    if element.matches("[hidden=until-found], [role=tabpanel]"):
        return True
    names = names_of(element)
    if element.tag in ("div", "section", "pre") and isinstance(element.parent, Element):
        names += f" {names_of(element.parent)}"
    is_named = element.matches("[role=region], [aria-labelledby]:not([role]), [data-tab]") or _PANEL.search(
        names
    )
    return bool(is_named) and not _is_occasional(element)
