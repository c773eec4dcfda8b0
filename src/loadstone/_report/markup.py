"""Builds HTML in which every plain string stays text."""

from __future__ import annotations

import html
from collections.abc import Iterable
from typing import TypeAlias

from loadstone._wording import visible


class Html(str):
    """Markup that is not to be escaped again."""


Content: TypeAlias = "str | Iterable[Content] | None"


def tag(name: str, /, *content: Content, **attributes: object) -> Html:
    """As in `tag("p.note.wide", "text", aria_label="x")`. None is left out, wherever it stands."""
    element, *classes = name.split(".")
    pairs = {"class": " ".join(classes) or None, **attributes}.items()
    written = "".join(
        f' {key.replace("_", "-")}="{html.escape(visible(str(value)))}"'
        for key, value in pairs
        if value is not None
    )
    return Html(f"<{element}{written}>{joined(content)}</{element}>")


def joined(content: Content) -> Html:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return Html(html.escape(visible(content), quote=False))
    return Html("".join(map(joined, content or ())))
