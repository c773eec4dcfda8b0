"""The content of an S/MIME envelope (RFC 5652). The signature is not checked."""

from collections.abc import Iterator
from itertools import dropwhile, islice, takewhile

_OCTETS, _IDENTIFIER, _CONSTRUCTED = 0x04, 0x06, 0x20
_DATA = bytes.fromhex("2a864886f70d010701")
_SIGNED_DATA = bytes.fromhex("2a864886f70d010702")


def signed_content(envelope: bytes) -> bytes | None:
    """None if the envelope is not of the kind that only signs."""
    values = _values(envelope)
    if next(values, None) != (_IDENTIFIER, _SIGNED_DATA):
        return None
    content = islice(dropwhile(lambda value: value != (_IDENTIFIER, _DATA), values), 1, None)
    return b"".join(data for _, data in takewhile(lambda value: value[0] == _OCTETS, content))


def _values(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The tags and bytes of BER's primitive values, in order."""
    at = 0
    while at + 2 <= len(data):
        tag, size = data[at : at + 2]
        at += 2
        if size & 0x80:
            size, at = int.from_bytes(data[at : at + size - 0x80]), at + size - 0x80
        if not tag & _CONSTRUCTED:
            yield tag, data[at : at + size]
            at += size
