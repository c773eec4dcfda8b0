"""Small things that several sections show."""

from __future__ import annotations

from datetime import UTC, datetime

from loadstone._report.markup import Content, Html, tag


def moment(iso: str) -> Html:
    return tag("time", f"{datetime.fromisoformat(iso).astimezone(UTC):%Y-%m-%d %H:%M} UTC", datetime=iso)


def section(title: str, *content: Content, id: str) -> Html:
    return tag("section", tag("h2", title), content, id=id)


def badge(kind: str) -> Html:
    """A word with its sign and colour."""
    return tag(f"span.badge.{kind}", kind)


def place(name: str) -> Html:
    """An input's name. Only a web address is a link."""
    if name.startswith(("http://", "https://")):
        return tag("a.place", name, href=name)
    return tag("span.place", name)


def show(*content: Content, **filters: str) -> Html:
    """A link to the table, with these filters set."""
    return tag(
        "a.show", content, href="#inputs", **{f"data_{name}": value for name, value in filters.items()}
    )
