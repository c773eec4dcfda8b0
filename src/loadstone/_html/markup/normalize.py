"""Rewrite what pages spell in many ways as the plain HTML that means the same."""

from turbohtml import Element

from loadstone._html.hidden import unfold
from loadstone._html.markup.boxes import mark_heading_links
from loadstone._html.markup.code import plain_listings
from loadstone._html.markup.icons import write_icons
from loadstone._html.markup.mathml import add_tex
from loadstone._html.markup.tables import build_aria_tables
from loadstone._html.markup.tabs import label_panels
from loadstone._html.nodes import ClassNames
from loadstone._html.visible import TagIndex


def normalize(root: Element) -> None:
    """This comes first, while scripts, icons and frames are still there.

    It takes no word away, but for line numbers and the names of icons.
    """
    # Selectors find what a template holds, though it is no part of the page.
    tags = TagIndex(root, ("template", "math"))
    for template in tags.of("template"):
        template.extract()
    names = ClassNames(root)
    label_panels(root, names)
    unfold(root)
    build_aria_tables(root)
    plain_listings(root, names)
    write_icons(root, names)
    mark_heading_links(root)
    for formula in tags.of("math"):
        add_tex(formula)
