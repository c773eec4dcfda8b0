"""E-mail, in the Internet's own format and in Outlook's. Attachments become inputs of their own."""

from __future__ import annotations

import dataclasses
import email
import email.policy
from collections.abc import Iterator
from email.message import EmailMessage
from typing import TYPE_CHECKING

from loadstone._errors import Failed, Skipped
from loadstone._model import Part
from loadstone._parsers.detect import kind_of, served_kind
from loadstone._parsers.file import File, too_deep
from loadstone._parsers.plain import read_text
from loadstone._parsers.registry import FORMATS
from loadstone._text.dates import iso_date
from loadstone._text.markdown import escape

if TYPE_CHECKING:
    from oxmsg import Message

_SIGNATURES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature")
_ENVELOPES = ("encrypted", "pkcs7-mime", "x-pkcs7-mime")

# Property ids from Microsoft's MS-OXPROPS.
_DISPLAY_NAME = 0x3001
_SHORT_FILE_NAME = 0x3704
_DELIVERY_TIME = 0x0E06
_COMPRESSED_RTF = 0x1009
_RECIPIENT_TYPE = 0x0C15
_CC = 2


def parse(file: File) -> Iterator[Part]:
    yield _read_msg(file) if (file.kind or kind_of(file)) == "msg" else _read_eml(file)


def _read_eml(file: File) -> Part:
    data = file.read().removeprefix(b"\xef\xbb\xbf").lstrip()
    message = email.message_from_bytes(data, policy=email.policy.default)
    if message.get_content_subtype() in _ENVELOPES:
        if message.get_param("smime-type") == "signed-data":
            raise Failed("unsupported-type", "The text is wrapped in a signature. Save an unsigned copy.")
        raise _encrypted()
    raw = {name.title(): value for name, value in message.raw_items()}
    fields = {name: _decoded(raw.get(name, "")) for name in ("From", "To", "Cc", "Subject")}
    return _as_part(fields, _decoded(raw.get("Date", "")), _bodies(message, file, 0))


def _bodies(entity: EmailMessage, file: File, depth: int) -> list[Part]:
    """The texts to read, in order. Everything else is attached."""
    if depth >= file.options.max_nesting:
        raise too_deep(file)
    if entity.get_content_maintype() == "multipart" and entity.is_multipart():
        children = [_bodies(child, file, depth + 1) for child in entity.iter_parts()]  # type: ignore[arg-type]
        if entity.get_content_subtype() == "alternative":
            return [_fullest([_merged(bodies) for bodies in children if bodies])]
        return [body for bodies in children for body in bodies]
    is_text = (
        entity.get_content_type() in ("text/plain", "text/html")
        or entity.get_content_maintype() == "multipart"
    )
    if is_text and not (entity.is_attachment() or entity.get_filename()):
        text = _text(entity, file)
        return [
            _html_body(text, file) if entity.get_content_subtype() == "html" else Part(text, verbatim=True)
        ]
    if entity.get_content_subtype() not in _SIGNATURES:
        file.attach(_name(entity), _payload(entity))
    return []


def _merged(bodies: list[Part]) -> Part:
    """If one of them is Markdown, the plain ones must become so."""
    verbatim = all(body.verbatim for body in bodies)
    texts = (body.text.replace("\r\n", "\n").strip() for body in bodies)
    written = (
        "\n\n".join(map(escape, text.split("\n\n"))) if body.verbatim and not verbatim else text
        for body, text in zip(bodies, texts, strict=True)
    )
    return Part("\n\n".join(filter(None, written)), verbatim=verbatim)


def _text(entity: EmailMessage, file: File) -> str:
    charset = entity.get_content_charset()
    # Mail programs call text ASCII or Latin-1 when it is neither, so those two say nothing.
    stated = None if charset in ("us-ascii", "ascii", "iso-8859-1") else charset
    return read_text(File("body", _payload(entity), file.options, charset=stated, warnings=file.warnings))


def _payload(entity: EmailMessage) -> bytes:
    if entity.is_multipart():  # a message within the message
        policy = email.policy.default.clone(refold_source="none")
        return b"\n".join(inner.as_bytes(policy=policy) for inner in entity.iter_parts())
    payload = entity.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _name(entity: EmailMessage) -> str:
    kind = served_kind(entity.get_content_type())
    ending = FORMATS[kind].endings.partition(" ")[0] if kind and FORMATS[kind].module else ""
    return entity.get_filename() or f"attachment.{ending}".rstrip(".")


def _read_msg(file: File) -> Part:
    from oxmsg import Message

    message = Message.load(file.read())
    if message.message_class.upper() == "IPM.NOTE.SMIME":
        raise _encrypted()
    _attach_all(message, file)
    fields = {"From": _decoded(message.sender or ""), **_recipients(message), "Subject": message.subject}
    sent = message.sent_date or message.properties.date_prop_value(_DELIVERY_TIME)
    return _as_part(fields, sent, [_body(message, file)])


def _recipients(message: Message) -> dict[str, str]:
    people: dict[str, list[str]] = {"To": [], "Cc": []}
    for recipient in message.recipients:
        name, address = recipient.name, recipient.email_address
        field = "Cc" if recipient.properties.int_prop_value(_RECIPIENT_TYPE) == _CC else "To"
        people[field].append(
            f"{name} <{address}>" if name and address and name != address else name or address
        )
    return {field: ", ".join(filter(None, names)) for field, names in people.items()}


def _body(message: Message, file: File) -> Part:
    versions = [Part(message.body, verbatim=True)] if message.body else []
    try:
        versions += [_html_body(html, file)] if (html := message.html_body) else []
    except UnicodeDecodeError:
        if not versions:
            raise
    if not versions and message.properties.binary_prop_value(_COMPRESSED_RTF):
        file.warn("The body is stored only as compressed RTF and was not read. Save the message as EML.")
    return _fullest(versions)


def _attach_all(message: Message, file: File) -> None:
    for attachment in message.attachments:
        names = map(attachment.properties.str_prop_value, (_SHORT_FILE_NAME, _DISPLAY_NAME))
        name = attachment.file_name or next(filter(None, names), "attachment")
        if (data := attachment.file_bytes) is not None:
            file.attach(name.strip("\0"), data)
        else:
            file.warn(f"The attachment {name!r} is an Outlook item or a link. Save it as a file to load it.")


def _as_part(fields: dict[str, str], sent: object, bodies: list[Part]) -> Part:
    fields = {name: " ".join(value.split()) for name, value in fields.items() if value.strip()}
    head = "\n".join(f"{name}: {value}" for name, value in fields.items())
    part = _merged([Part(head, verbatim=True), *bodies])
    part.metadata = {
        "title": fields.get("Subject", ""),
        "authors": fields.get("From", ""),
        "date": iso_date(sent),
    }
    return part


def _decoded(header: str) -> str:
    """A header's text. It is read as a subject would be, since real addresses often break their grammar."""
    # One address at a time, as the standard library is slow on a long list.
    return ", ".join(
        email.policy.default.header_fetch_parse("Subject", piece) for piece in header.split(", ")
    )


def _html_body(html: str, file: File) -> Part:
    """All of an HTML body as Markdown: a letter has no navigation to leave out."""
    from loadstone._parsers.html import parse

    options = dataclasses.replace(file.options, select="body", raw=False)
    try:
        return next(parse(File("body.html", html.encode(errors="replace"), options, charset="utf-8")))
    except Skipped:
        return Part("")


def _fullest(versions: list[Part]) -> Part:
    """Of one body's versions, the plain one, unless it is a stub such as "View this in your browser"."""
    return max(
        versions, key=lambda body: len(body.text.split()) * (3 if body.verbatim else 1), default=Part("")
    )


def _encrypted() -> Failed:
    return Failed("encrypted", "The message is encrypted. Save a decrypted copy from your mail program.")
