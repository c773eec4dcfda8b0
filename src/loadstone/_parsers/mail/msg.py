"""Outlook's messages, read by oxmsg. Attachments become inputs of their own."""

from __future__ import annotations

from collections.abc import Iterator

from oxmsg import Message

from loadstone._model import Part
from loadstone._parsers.file import File
from loadstone._parsers.mail import Mail, decoded, encrypted_mail, fullest, html_body

# Property ids from Microsoft's MS-OXPROPS.
_DISPLAY_NAME = 0x3001
_SHORT_FILE_NAME = 0x3704
_DELIVERY_TIME = 0x0E06
_COMPRESSED_RTF = 0x1009
_RECIPIENT_TYPE = 0x0C15
_CC = 2


def parse(file: File) -> Iterator[Part]:
    message = Message.load(file.read())
    if message.message_class.upper() == "IPM.NOTE.SMIME":
        raise encrypted_mail()
    _attach_all(message, file)
    fields = {"From": decoded(message.sender or ""), **_recipients(message), "Subject": message.subject}
    sent = message.sent_date or message.properties.date_prop_value(_DELIVERY_TIME)
    yield Mail(fields, sent, [_body(message, file)]).as_part()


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
        versions += [html_body(html, file)] if (html := message.html_body) else []
    except UnicodeDecodeError:
        if not versions:
            raise
    if not versions and message.properties.binary_prop_value(_COMPRESSED_RTF):
        file.warn("The body is stored only as compressed RTF and was not read. Save the message as EML.")
    return fullest(versions)


def _attach_all(message: Message, file: File) -> None:
    for attachment in message.attachments:
        names = map(attachment.properties.str_prop_value, (_SHORT_FILE_NAME, _DISPLAY_NAME))
        name = attachment.file_name or next(filter(None, names), "attachment")
        if (data := attachment.file_bytes) is not None:
            file.attach(name.strip("\0"), data)
        else:
            file.warn(f"The attachment {name!r} is an Outlook item or a link. Save it as a file to load it.")
