"""An e-mail as a part, whichever format held it."""

from __future__ import annotations

import dataclasses
import email.policy
from dataclasses import dataclass, field

from loadstone._errors import Failed, Skipped
from loadstone._model import Part
from loadstone._parsers.file import File
from loadstone._text.dates import iso_date


@dataclass
class Mail:
    fields: dict[str, str]
    sent: object
    bodies: list[Part] = field(default_factory=list)

    def as_part(self) -> Part:
        fields = {name: " ".join(value.split()) for name, value in self.fields.items() if value.strip()}
        head = "\n".join(f"{name}: {value}" for name, value in fields.items())
        texts = [head, *(body.text.replace("\r\n", "\n").strip() for body in self.bodies)]
        return Part(
            "\n\n".join(filter(None, texts)),
            {
                "title": fields.get("Subject", ""),
                "authors": fields.get("From", ""),
                "date": iso_date(self.sent),
            },
            verbatim=all(body.verbatim for body in self.bodies),
        )


def decoded(header: str) -> str:
    """A header's text. It is read as a subject would be, since real addresses often break their grammar."""
    # One address at a time, as the standard library is slow on a long list.
    return ", ".join(
        email.policy.default.header_fetch_parse("Subject", piece) for piece in header.split(", ")
    )


def html_body(html: str, file: File) -> Part:
    """All of an HTML body as Markdown: a letter has no navigation to leave out."""
    from loadstone._parsers.html import parse

    options = dataclasses.replace(file.options, select="body", raw=False)
    try:
        return next(parse(File("body.html", html.encode(errors="replace"), options, charset="utf-8")))
    except Skipped:
        return Part("")


def fullest(versions: list[Part]) -> Part:
    """Of one body's versions, the plain one, unless it is a stub such as "View this in your browser"."""
    return max(
        versions, key=lambda body: len(body.text.split()) * (3 if body.verbatim else 1), default=Part("")
    )


def encrypted_mail() -> Failed:
    return Failed("encrypted", "The message is encrypted. Save a decrypted copy from your mail program.")
