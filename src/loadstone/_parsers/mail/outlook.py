"""Outlook's files (MS-OXMSG), and a winmail.dat that was saved as one."""

import re
import struct
from collections.abc import Iterator

from loadstone._model import Part
from loadstone._parsers.compound import CompoundFile, Storage, compound_file
from loadstone._parsers.detect import TNEF
from loadstone._parsers.file import File
from loadstone._parsers.mail import mapi, mime, tnef
from loadstone._parsers.mail.letter import Letter
from loadstone._parsers.mail.mapi import Item

_INDEX, _NAMES = "__properties_version1.0", "__nameid_version1.0"
_VALUE = re.compile(r"__substg1\.0_([0-9a-f]{4})([0-9a-f]{4})", re.IGNORECASE)
_STREAM_TYPES = (mapi.STRING_8, mapi.STRING, mapi.BINARY)
_FIXED_TYPES = (0x02, 0x03, 0x05, 0x0B, 0x14, 0x40)
# The stream in which a file or a picture that was pasted in as an object is kept.
_OBJECT_STREAMS = ("CONTENTS", "Package")


def parse(file: File) -> Iterator[Part]:
    data, letter = file.read(), Letter(file)
    item = tnef.read(data, file) if data.startswith(TNEF) else _message(_storage_of(data, file), file)
    mapi.add_fields(item, letter)
    # A signed or encrypted message has one attachment, which is the message as it was sent.
    if ".smime" in item.text(mapi.CLASS).lower() and len(item.attachments) == 1:
        yield letter.part(mime.signed_body(item.attachments[0].data(mapi.DATA), letter))
    else:
        yield letter.part(mapi.body_of(item, letter))


def _storage_of(data: bytes, file: File) -> Storage:
    compound = CompoundFile(data)
    root = compound.storage()
    if compound.is_damaged or compound.is_cut_short or _lacks_text(root):
        file.warn("The Outlook file is damaged, so text may be missing. Get a whole copy.")
    return root


def _lacks_text(message: Storage) -> bool:
    """Whether its index lists a subject or a body that is not there."""
    return any(
        f"__substg1.0_{number:04X}{kind:04X}" not in message
        for kind, number, size in _index(message)
        # An empty string's size is that of its end mark.
        if number in mapi.TEXTS and kind in _STREAM_TYPES and int.from_bytes(size[:4], "little") > 2
    )


def _index(storage: Storage) -> Iterator[tuple[int, int, bytes]]:
    """Each property's type, number, and value or size."""
    index = _stream(storage, _INDEX)
    # The header is of 8, 24 or 32 bytes, and each entry of 16.
    return struct.iter_unpack("<HH4x8s", index[len(index) % 16 or 32 :])


def _message(root: Storage, file: File) -> Item:
    message = Item(file, _properties(root, _named(_inner(root, _NAMES))))
    for name in sorted(root):
        storage = _inner(root, name)
        if name.startswith("__recip"):
            message.recipients.append(Item(file, _properties(storage, {}), message))
        elif name.startswith("__attach"):
            message.attachments.append(attachment := Item(file, _properties(storage, {}), message))
            if held := _inner(storage, f"__substg1.0_{mapi.DATA:04X}{mapi.OBJECT:04X}"):
                attachment.properties[mapi.DATA] = _as_file(held, _inner(root, _NAMES))
    return message


def _as_file(held: Storage, names: Storage) -> tuple[int, bytes]:
    """An attached item lacks only the names of its properties and eight bytes of header."""
    if index := _stream(held, _INDEX):
        return mapi.OBJECT, compound_file(held | {_NAMES: names, _INDEX: index[:24] + bytes(8) + index[24:]})
    contents = next(filter(None, (_stream(held, name) for name in _OBJECT_STREAMS)), None)
    return mapi.BINARY, contents or compound_file(held)


def _properties(storage: Storage, named: dict[int, int]) -> dict[int, tuple[int, bytes]]:
    found = {number: (kind, value) for kind, number, value in _index(storage) if kind in _FIXED_TYPES}
    for name, data in storage.items():
        if isinstance(data, bytes) and (match := _VALUE.fullmatch(name)):
            found[int(match[1], 16)] = int(match[2], 16), data
    return {
        named.get(key, key): value for key, value in found.items() if key < mapi.FIRST_NAMED or key in named
    }


def _named(names: Storage) -> dict[int, int]:
    """Outlook's own number for each that this file gives to a named property."""
    sets, entries = (_stream(names, f"__substg1.0_000{number}0102") for number in (2, 3))
    return {
        mapi.FIRST_NAMED + index: number
        for number, kind, index in struct.iter_unpack("<IHH", entries[: len(entries) // 8 * 8])
        # The lowest bit marks a name that is a string, and the sets are counted from 3.
        if not kind & 1
        and number >= mapi.FIRST_NAMED
        and sets.startswith(mapi.OUTLOOK_SETS, (kind - 6) * 8 + 2)
    }


def _inner(storage: Storage, name: str) -> Storage:
    return found if isinstance(found := storage.get(name), dict) else {}


def _stream(storage: Storage, name: str) -> bytes:
    return found if isinstance(found := storage.get(name), bytes) else b""
