"""Text that a page hides, as against text that is only folded away."""

import re

from turbohtml import Element

from loadstone._html.visible import MAIN, names_of

_HIDDEN = "[hidden], [style*='display:none' i], [style*='display: none' i]"
_PANEL = re.compile(
    r"(?<![a-z])tabs?(?![a-z])|tab-?(pan|item|content)|panel|accordion|collaps|answer|spoiler"
)


def unfold(root: Element) -> None:
    """Mark a box that the control just above it opens as folded, which is not the same as hidden."""
    for box in root.select("[id]:is([hidden], [style])"):
        above = next((node for node in box.previous_siblings if isinstance(node, Element)), None)
        control = above and (above.select_one(":scope > [aria-controls]") or above)
        if control and control.attr("aria-controls") == box.attr("id"):
            box.attrs["hidden"] = "until-found"


def hidden_elements(root: Element) -> list[Element]:
    """What is not displayed, less what is only a click or a script away: tabs, folds and the page itself."""
    hidden = root.select(_HIDDEN)
    return [element for element in hidden if not _is_panel(element) and not element.select_one(f"{MAIN}, h1")]


def _is_panel(element: Element) -> bool:
    if element.matches("[hidden=until-found], [role=region], [aria-labelledby]:not([role]), [data-tab]"):
        return True
    names = names_of(element)
    if element.tag in ("div", "section", "pre") and isinstance(element.parent, Element):
        names += f" {names_of(element.parent)}"
    return _PANEL.search(names) is not None
