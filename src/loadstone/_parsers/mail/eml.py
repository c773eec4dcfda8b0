"""E-mail in the Internet's own format. Attachments become inputs of their own."""

from __future__ import annotations

import email
import email.policy
from collections.abc import Iterator
from email.message import EmailMessage

from loadstone._errors import Failed
from loadstone._model import Part
from loadstone._parsers.decoding import read_text
from loadstone._parsers.detect import served_kind
from loadstone._parsers.file import File
from loadstone._parsers.limits import too_deep
from loadstone._parsers.mail import Mail, decoded, encrypted_mail, fullest, html_body
from loadstone._parsers.registry import FORMATS

_SIGNATURES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature")
_ENVELOPES = ("encrypted", "pkcs7-mime", "x-pkcs7-mime")


def parse(file: File) -> Iterator[Part]:
    data = file.read().removeprefix(b"\xef\xbb\xbf").lstrip()
    message = email.message_from_bytes(data, policy=email.policy.default)
    if message.get_content_subtype() in _ENVELOPES:
        if message.get_param("smime-type") == "signed-data":
            raise Failed("unsupported-type", "The text is wrapped in a signature. Save an unsigned copy.")
        raise encrypted_mail()
    raw = {name.title(): value for name, value in message.raw_items()}
    fields = {name: decoded(raw.get(name, "")) for name in ("From", "To", "Cc", "Subject")}
    yield Mail(fields, decoded(raw.get("Date", "")), _bodies(message, file, 0)).as_part()


def _bodies(entity: EmailMessage, file: File, depth: int) -> list[Part]:
    """The texts to read, in order. Everything else is attached."""
    if depth >= file.options.max_nesting:
        raise too_deep(file)
    if entity.get_content_maintype() == "multipart" and entity.is_multipart():
        children = [_bodies(child, file, depth + 1) for child in entity.iter_parts()]  # type: ignore[arg-type]
        if entity.get_content_subtype() == "alternative":
            return [fullest([_merged(bodies) for bodies in children if bodies])]
        return [body for bodies in children for body in bodies]
    is_text = (
        entity.get_content_type() in ("text/plain", "text/html")
        or entity.get_content_maintype() == "multipart"
    )
    if is_text and not (entity.is_attachment() or entity.get_filename()):
        text = _text(entity, file)
        return [
            html_body(text, file) if entity.get_content_subtype() == "html" else Part(text, verbatim=True)
        ]
    if entity.get_content_subtype() not in _SIGNATURES:
        file.attach(_name(entity), _payload(entity))
    return []


def _merged(bodies: list[Part]) -> Part:
    return Part("\n\n".join(body.text for body in bodies), verbatim=all(body.verbatim for body in bodies))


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
