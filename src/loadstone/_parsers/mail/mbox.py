"""A mailbox, each of whose messages is handed over as an attachment."""

import re
from typing import NoReturn

from loadstone._errors import Skipped
from loadstone._parsers.detect import MBOX_LINE
from loadstone._parsers.file import File


def parse(file: File) -> NoReturn:
    data = file.read().removeprefix(b"\xef\xbb\xbf")
    messages = re.split(rb"(?m)^" + MBOX_LINE, data if b"\n" in data else data.replace(b"\r", b"\n"))
    for number, message in enumerate(filter(bytes.strip, messages), 1):
        file.attach(f"{number}.eml", re.sub(rb"(?m)^>(?=>*From )", b"", message))
    raise Skipped("not-a-document" if file.attachments else "empty", "Each message is an input of its own.")
