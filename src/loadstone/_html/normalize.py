"""Rewrite what pages spell in many ways as the plain HTML that means the same."""

from turbohtml import Element

from loadstone._html.hidden import unfold


def normalize(root: Element) -> None:
    """This comes first, while scripts, icons and frames are still there. It takes no word away."""
    unfold(root)
