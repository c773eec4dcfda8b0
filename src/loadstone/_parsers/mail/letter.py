"""A message as it is being read, in whichever format, and the part that it becomes."""

import re
from urllib.parse import unquote

from loadstone._errors import Failed
from loadstone._model import Part
from loadstone._parsers.file import File
from loadstone._parsers.pictures import Pictures
from loadstone._parsers.versions import Version, in_sequence, plain_version, said_once
from loadstone._text.dates import iso_date

_ARMOURED = re.compile(
    r"^-----BEGIN PGP MESSAGE-----\s(?:(?!-----).*+\n)*+(?:-----END PGP MESSAGE-----)?", re.MULTILINE
)


class Letter:
    def __init__(self, file: File) -> None:
        self.file = file
        self.fields: dict[str, str] = {}
        self.sent: object = ""
        # Further versions of the whole body, such as an invitation's description.
        self.versions: list[Version] = []
        # The pictures that its HTML may show, by address.
        self.embedded: dict[str, bytes] = {}
        self.attachments: list[tuple[str, bytes]] = []
        # What has been read as part of the body, and so is no attachment.
        self.shown: set[bytes] = set()
        self.is_encrypted = False
        self._pictures = Pictures(file)

    def plain(self, text: str) -> Version:
        text, count = _ARMOURED.subn("", text)
        self.is_encrypted |= bool(count)
        return plain_version(text)

    def html(self, html: str) -> Version:
        from loadstone._parsers.whole_html import whole_html  # slow to import

        return whole_html(html, self.file, self._pictures, self._show)

    def picture(self, data: bytes) -> Version:
        text = "" if data in self.shown else self._pictures.text(data)
        self.shown.add(data)
        return Version(text, text)

    def _show(self, address: str) -> bytes | None:
        address = unquote(address)
        name = address.partition(":")[2] if address.lower().startswith("cid:") else address
        data = self.embedded.get(name) or self.embedded.get(name.rpartition("/")[2])
        self.shown.update([data] if data else [])
        return data

    def part(self, body: Version) -> Part:
        body = said_once([*self.versions, body], self.file)
        for name, data in self.attachments:
            if data not in self.shown:
                self.file.attach(name, data)
        if self.is_encrypted:
            advice = "Save a decrypted copy from your mail program."
            if not body.text:
                raise Failed("encrypted", f"The message is encrypted. {advice}")
            self.file.warn(f"A part of the message is encrypted, and was not read. {advice}")
        fields = {name: " ".join(value.split()) for name, value in self.fields.items() if value.strip()}
        whole = in_sequence([Version("\n".join(f"{name}: {value}" for name, value in fields.items())), body])
        metadata = {"title": fields.get("Subject", ""), "authors": fields.get("From", "")}
        return Part(whole.text, {**metadata, "date": iso_date(self.sent)}, verbatim=whole.is_plain)
