"""Builds HTML in which every plain string stays text, and the small things that several sections show."""

import html
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TypeAlias

from loadstone._wording import visible


class Html(str):
    """Markup that is not to be escaped again."""


Children: TypeAlias = "str | Iterable[Children] | None"


def tag(name: str, /, *content: Children, **attributes: object) -> Html:
    """As in `tag("p.note.wide", "text", aria_label="x")`. None is left out, wherever it stands."""
    element, *classes = name.split(".")
    pairs = {"class": " ".join(classes) or None, **attributes}.items()
    written = "".join(
        f' {key.replace("_", "-")}="{html.escape(visible(str(value)))}"'
        for key, value in pairs
        if value is not None
    )
    return Html(f"<{element}{written}>{joined(content)}</{element}>")


def joined(content: Children) -> Html:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return Html(html.escape(visible(content), quote=False))
    return Html("".join(map(joined, content or ())))


def moment(iso: str) -> Html:
    return tag("time", f"{datetime.fromisoformat(iso).astimezone(UTC):%Y-%m-%d %H:%M} UTC", datetime=iso)


def section(title: str, *content: Children, id: str) -> Html:
    return tag("section", tag("h2", title), content, id=id)


def badge(kind: str) -> Html:
    """A word with its sign and colour."""
    return tag(f"span.badge.{kind}", kind)


def place(name: str) -> Html:
    """An input's name. Only a web address is a link."""
    if name.startswith(("http://", "https://")):
        return tag("a.place", name, href=name)
    return tag("span.place", name)


def show(*content: Children, **filters: str) -> Html:
    """A link to the table, with these filters set."""
    return tag(
        "a.show", content, href="#inputs", **{f"data_{name}": value for name, value in filters.items()}
    )
