"""The comment that opens each Markdown file that we write: what it was made from, and a checksum."""

import hashlib
import io
import re
import unicodedata
from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

from loadstone._hashes import hash_of

_DIGITS = 16
_LONGEST_OPENING = 100
_OPENING = re.compile(rb"---\r?\n# loadstone" + rb" ([0-9a-f]{%d})" % _DIGITS * 4 + rb"\r?\n")


class Stamp(NamedTuple):
    """Only hashes, since a path may be no business of the file's readers."""

    root: str
    # An input is known again by either: the first outlasts a move, and the second another spelling.
    identity: str
    key: str
    checksum: str = "0" * _DIGITS

    @classmethod
    def of(cls, root: str, identity: str, key: str) -> "Stamp":
        return cls(_short(root), _short(identity), _short(key))

    def opening(self) -> bytes:
        """The front matter's first two lines."""
        return f"---\n# loadstone {' '.join(self)}\n".encode()


def read_stamp(file: BinaryIO) -> Stamp | None:
    found = _OPENING.fullmatch(file.readline(5) + file.readline(_LONGEST_OPENING))
    return Stamp(*(each.decode() for each in found.groups())) if found else None


def checksum(name: str, rest: Iterable[bytes]) -> str:
    """Of a file's name and what follows its stamp, so that a copy or an edit is the user's own.

    git may change line ends, and macOS the form of a name.
    """
    digest = hashlib.sha256(unicodedata.normalize("NFC", name).encode(errors="replace") + b"\0")
    for piece in rest:
        digest.update(piece.replace(b"\r", b""))
    return digest.hexdigest()[:_DIGITS]


def is_made_from(roots: Iterable[str], path: str) -> bool:
    try:
        with open(path, "rb", buffering=0) as file:
            stamp = read_stamp(io.BytesIO(file.read(_LONGEST_OPENING)))
    except OSError:  # its parser will say so
        return False
    return stamp is not None and stamp.root in map(_short, roots)


def _short(text: str) -> str:
    return hash_of(text)[:_DIGITS]
