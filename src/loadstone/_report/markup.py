"""Builds HTML in which every plain string stays text, and the small things that several sections show."""

import base64
import hashlib
import html
from collections.abc import Iterable
from importlib import resources
from typing import TypeAlias

from loadstone._wording import minute_of, visible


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


def opening(title: str, style: Html, script: Html | None = None) -> str:
    """A page as far as its body. Its policy allows this style and script, and nothing else."""
    scripts = _hash(script) if script else "none"
    policy = (
        f"default-src 'none'; style-src '{_hash(style)}'; script-src '{scripts}'; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    head = assets("head.html").format(policy=policy)
    return f"{head}{tag('title', f'{title} · loadstone')}{tag('style', style)}</head><body>"


def assets(*names: str) -> Html:
    folder = resources.files("loadstone._report") / "assets"
    return Html("\n".join((folder / name).read_text(encoding="utf-8") for name in names))


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def moment(iso: str) -> Html:
    return tag("time", minute_of(iso), datetime=iso)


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
