"""winmail.dat (MS-OXTNEF), in which Outlook wraps a message's formatted body and its attachments."""

import io

from loadstone._parsers.detect import TNEF
from loadstone._parsers.file import File
from loadstone._parsers.mail import mapi
from loadstone._parsers.mail.mapi import Item

_ATTACHMENT_LEVEL = 2
_NEW_ATTACHMENT, _RECIPIENTS, _PROPERTY_LISTS = 0x9002, 0x9004, (0x9003, 0x9005)
# The older attributes that stand for a property.
_ATTRIBUTES = {
    0x8004: (mapi.SUBJECT, mapi.STRING_8),
    0x8008: (mapi.CLASS, mapi.STRING_8),
    0x800C: (mapi.BODY, mapi.STRING_8),
    0x800F: (mapi.DATA, mapi.BINARY),
    0x8010: (mapi.SHORT_NAME, mapi.STRING_8),
    0x9007: (mapi.CODE_PAGE, mapi.BINARY),
}
_SIZED_TYPES = (mapi.STRING_8, mapi.STRING, mapi.BINARY, mapi.OBJECT)
# The other types take four bytes.
_SIZES = {0x05: 8, 0x06: 8, 0x07: 8, 0x14: 8, 0x40: 8, 0x48: 16}


class _Stream(io.BytesIO):
    def take(self, size: int) -> bytes:
        if len(data := self.read(size)) < size:
            raise EOFError
        return data

    def number(self, size: int = 4) -> int:
        return int.from_bytes(self.take(size), "little")

    def padded(self, size: int) -> bytes:
        return self.take(size + -size % 4)[:size]


def read(data: bytes, file: File) -> Item:
    message, stream = Item(file), _Stream(data)
    stream.seek(len(TNEF) + 2)
    try:
        # Some writers leave a line's end after the last attribute.
        while len(data) - stream.tell() > 2:
            level, name, _ = stream.number(1), stream.number(2), stream.number(2)
            _add_attribute(message, level, name, stream.take(stream.number()))
            stream.read(2)  # a checksum
    except EOFError:
        file.warn("The message's winmail.dat is damaged, and only its start was read. Get a whole copy.")
    return message


def _add_attribute(message: Item, level: int, name: int, value: bytes) -> None:
    if name == _NEW_ATTACHMENT:
        message.attachments.append(Item(message.file, parent=message))
    item = message.attachments[-1] if level == _ATTACHMENT_LEVEL and message.attachments else message
    stream = _Stream(value)
    if name in _PROPERTY_LISTS:
        _add_properties(item, stream)
    elif name == _RECIPIENTS:
        for _ in range(stream.number()):
            message.recipients.append(Item(message.file, parent=message))
            _add_properties(message.recipients[-1], stream)
    elif name in _ATTRIBUTES:
        number, kind = _ATTRIBUTES[name]
        item.properties.setdefault(number, (kind, value))


def _add_properties(item: Item, stream: _Stream) -> None:
    for _ in range(stream.number()):
        kind, number = stream.number(2), stream.number(2)
        if number >= mapi.FIRST_NAMED:
            number = _named(stream)
        single = kind & ~mapi.MULTIPLE
        is_sized = single in _SIZED_TYPES
        count = stream.number() if is_sized or kind != single else 1
        values = [stream.padded(stream.number() if is_sized else _SIZES.get(single, 4)) for _ in range(count)]
        if number and values:
            item.properties[number] = _object(values[0]) if kind == mapi.OBJECT else (kind, values[0])


def _named(stream: _Stream) -> int:
    """Outlook's own number for a named property, or 0 if it is another's."""
    is_outlooks, is_string, number = (
        stream.take(16)[2:] == mapi.OUTLOOK_SETS,
        stream.number(),
        stream.number(),
    )
    if is_string:
        stream.padded(number)
    return number if is_outlooks and not is_string and number >= mapi.FIRST_NAMED else 0


def _object(value: bytes) -> tuple[int, bytes]:
    """After the id of its interface comes an item, or a compound file."""
    return mapi.OBJECT if value.startswith(TNEF, 16) else mapi.BINARY, value[16:]
