"""A mailbox, each of whose messages is handed over as an attachment."""

import re

from loadstone._model import Part
from loadstone._parsers.detect import MBOX_LINE
from loadstone._parsers.file import File

_HEAD_END = re.compile(rb"\n\r?\n")
_MESSAGE_ID = re.compile(rb"^Message-ID:\s*+<(?P<id>[^<>\s]{1,200})>", re.IGNORECASE | re.MULTILINE)


def parse(file: File) -> list[Part]:
    data = file.read().removeprefix(b"\xef\xbb\xbf")
    messages = re.split(rb"(?m)^" + MBOX_LINE, data if b"\n" in data else data.replace(b"\r", b"\n"))
    for number, message in enumerate(filter(bytes.strip, messages), 1):
        file.attach(f"{_name(message) or number}.eml", re.sub(rb"(?m)^>(?=>*From )", b"", message))
    return []


def _name(message: bytes) -> str:
    """Its id stays the same when a message before it is deleted."""
    found = _MESSAGE_ID.search(_HEAD_END.split(message, maxsplit=1)[0])
    return re.sub(rb"^\W|[^\w.@+=-]", b"_", found["id"]).decode() if found else ""
