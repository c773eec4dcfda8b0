"""An Outlook item, whether it came as a file or as winmail.dat. Properties' numbers are from MS-OXPROPS."""

from __future__ import annotations

import struct
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from loadstone._parsers.file import File
from loadstone._parsers.mail.charsets import decoded, decoded_words
from loadstone._parsers.mail.letter import Letter
from loadstone._parsers.office.code_pages import codec_of
from loadstone._parsers.versions import Version, said_once

# The types of values.
STRING_8, STRING, BINARY, OBJECT, MULTIPLE = 0x1E, 0x1F, 0x102, 0x0D, 0x1000
# A property with this number or a higher one goes by a name that the item gives it.
FIRST_NAMED = 0x8000
# The sets in which Outlook numbers its named properties. Their ranges lie apart, and above all others.
OUTLOOK_SETS = bytes.fromhex("060000000000c000000000000046")

CLASS, SUBJECT, BODY, SENT, CODE_PAGE = 0x001A, 0x0037, 0x1000, 0x0039, 0x3FFD
DATA, SHORT_NAME = 0x3701, 0x3704
_HEADERS, _DELIVERED, _RTF, _HTML, _HTML_CODE_PAGE = 0x007D, 0x0E06, 0x1009, 0x1013, 0x3FDE
TEXTS = (SUBJECT, BODY, _RTF, _HTML)
_NAME, _ADDRESS, _SMTP_ADDRESS, _RECIPIENT_TYPE = 0x3001, 0x3003, 0x39FE, 0x0C15
_LONG_NAME, _PATH, _LONG_PATH, _CONTENT_ID, _LOCATION = 0x3707, 0x3708, 0x370D, 0x3712, 0x3713
_SENDER_NAMES, _SENDER_ADDRESSES = (0x0042, 0x0C1A), (0x5D02, 0x0065, 0x5D01, 0x0C1F)
# By a recipient's type: the field, and the property that lists only names.
_RECIPIENTS = {1: ("To", 0x0E04), 2: ("Cc", 0x0E03), 3: ("Bcc", 0x0E02)}
_START, _END, _IS_ALL_DAY, _TASK_STATUS, _TASK_DONE = 0x820D, 0x820E, 0x8215, 0x8101, 0x8102
_STATUSES = ("Not started", "In progress", "Complete", "Waiting", "Deferred")
_DAYS = {0x8104: "Start", 0x8105: "Due", 0x810F: "Completed", 0x3A42: "Birthday", 0x3A41: "Anniversary"}
_FACTS = {0x8208: "Location", 0x8232: "Repeats", 0x811F: "Owner", 0x1001: "Report"}
_CONTACT = {
    _NAME: "Name",
    0x3A4F: "Nickname",
    0x3A17: "Job title",
    0x3A46: "Profession",
    0x3A16: "Company",
    0x3A18: "Department",
    0x3A19: "Office",
    0x3A4E: "Manager",
    0x3A30: "Assistant",
    0x3A48: "Partner",
    0x8083: "E-mail",
    0x8093: "E-mail 2",
    0x80A3: "E-mail 3",
    0x8062: "Chat",
    0x3A1A: "Phone",
    0x3A08: "Work phone",
    0x3A1B: "Work phone 2",
    0x3A57: "Company phone",
    0x3A2E: "Assistant's phone",
    0x3A09: "Home phone",
    0x3A2F: "Home phone 2",
    0x3A1C: "Mobile",
    0x3A1E: "Car phone",
    0x3A21: "Pager",
    0x3A1F: "Other phone",
    0x3A24: "Work fax",
    0x3A25: "Home fax",
    0x3A23: "Other fax",
    0x801B: "Work address",
    0x801A: "Home address",
    0x801C: "Other address",
    0x3A51: "Web page",
    0x3A50: "Personal web page",
}
# Outlook writes "none" as a day in 4501.
_YEARS = range(1602, 4500)
# The code pages in which Windows stores what the Internet's charsets can say.
_WINDOWS_PAGES = {20127: 0, 28591: 1252, 28592: 1250, 20866: 1251, 28595: 1251, 28597: 1253, 28599: 1254}
_WINDOWS_PAGES |= {50220: 932, 50221: 932, 50222: 932, 51932: 932, 51949: 949, 54936: 936, 65001: 0}


@dataclass
class Item:
    """A message, or one of its recipients or attachments."""

    file: File
    # Each property's type and bytes.
    properties: dict[int, tuple[int, bytes]] = field(default_factory=dict)
    parent: Item | None = None
    recipients: list[Item] = field(default_factory=list)
    attachments: list[Item] = field(default_factory=list)

    def data(self, number: int) -> bytes:
        return self.properties.get(number, (0, b""))[1]

    def integer(self, number: int) -> int:
        return int.from_bytes(self.data(number)[:4], "little")

    def text(self, *numbers: int) -> str:
        """The first of these that has any."""
        for kind, data in (self.properties[number] for number in numbers if number in self.properties):
            if kind == STRING:
                text = data.decode("utf-16-le", "replace")
            else:
                text = decoded(data.rstrip(b"\0"), self._charset(), self.file) if kind == STRING_8 else ""
            if text := text.replace("\0", "").strip():
                return text
        return ""

    def time(self, number: int) -> datetime | None:
        """In UTC."""
        seconds = int.from_bytes(self.data(number)[:8], "little") // 10**7
        if 1601 + seconds // 31_556_952 not in _YEARS:
            return None
        return datetime(1601, 1, 1) + timedelta(seconds=seconds)

    def _charset(self) -> str:
        page = self.integer(CODE_PAGE) or self.integer(_HTML_CODE_PAGE)
        return self.parent._charset() if self.parent else codec_of(_WINDOWS_PAGES.get(page, page))


def add_fields(item: Item, letter: Letter) -> None:
    letter.fields["From"] = _sender(item)
    for kind, (name, listed) in _RECIPIENTS.items():
        people = (each for each in item.recipients if (each.integer(_RECIPIENT_TYPE) & 3 or 1) == kind)
        named = (_person(each.text(_NAME), each.text(_SMTP_ADDRESS, _ADDRESS)) for each in people)
        letter.fields[name] = ", ".join(filter(None, named)) or item.text(listed)
    letter.fields["Subject"] = item.text(SUBJECT)
    letter.fields |= _facts(item)
    letter.sent = item.time(SENT) or item.time(_DELIVERED) or ""


def _sender(item: Item) -> str:
    from email.parser import HeaderParser

    # Exchange puts a line of its own above the headers.
    headers = HeaderParser().parsestr(
        item.text(_HEADERS).removeprefix("Microsoft Mail Internet Headers Version 2.0").lstrip()
    )
    address = next((text for text in map(item.text, _SENDER_ADDRESSES) if "@" in text), "")
    return decoded_words(headers.get("From", ""), item.file) or _person(item.text(*_SENDER_NAMES), address)


def _person(name: str, address: str) -> str:
    """An address within Exchange is a directory's path, and of no use to a reader."""
    if "@" not in address:
        return name or address
    return address if name.strip("'") in ("", address) else f"{name} <{address}>"


def _facts(item: Item) -> dict[str, str]:
    """Those of an appointment, a task or a contact."""
    facts = {}
    start, end = item.time(_START), item.time(_END)
    if start and end and item.data(_IS_ALL_DAY)[:1] == b"\1":
        facts = {"Start": _day(start), "End": _day(end - timedelta(days=1))}
    elif start and end:
        facts = {"Start": f"{start:%Y-%m-%d %H:%M} UTC", "End": f"{end:%Y-%m-%d %H:%M} UTC"}
    facts |= {label: _day(time) for number, label in _DAYS.items() if (time := item.time(number))}
    kind = item.text(CLASS).lower()
    if kind.startswith("ipm.task"):
        (share,) = struct.unpack("<d", item.data(_TASK_DONE).ljust(8, b"\0")[:8])
        facts["Status"] = dict(enumerate(_STATUSES)).get(item.integer(_TASK_STATUS), "")
        facts["Done"] = f"{share:.0%}" if share else ""
    labels = _FACTS | _CONTACT if kind.startswith("ipm.contact") else _FACTS
    return facts | {label: ", ".join(item.text(number).splitlines()) for number, label in labels.items()}


def _day(time: datetime) -> str:
    """A day is stored as 11:59 UTC, or as its midnight in its author's zone, from UTC-10 to UTC+13."""
    return f"{time if time.minute == 59 else time + timedelta(hours=13, minutes=30):%Y-%m-%d}"


def body_of(item: Item, letter: Letter) -> Version:
    """This also gives the letter the item's attachments."""
    for attachment in item.attachments:
        _attach(attachment, letter)
    plain = letter.plain(item.text(BODY))
    html = item.text(_HTML)
    if not html and (data := item.data(_HTML).rstrip(b"\0")):
        html = decoded(data, codec_of(item.integer(_HTML_CODE_PAGE)), item.file)
    if html or not item.data(_RTF):
        return said_once([plain, letter.html(html)], item.file) if html else plain
    from loadstone._parsers.mail.rtf import rtf_body  # slow to import

    return said_once([plain, rtf_body(item.data(_RTF), letter, has_plain=bool(plain.text))], item.file)


def _attach(attachment: Item, letter: Letter) -> None:
    name = attachment.text(_LONG_NAME, SHORT_NAME, _NAME) or "attachment"
    kind, data = attachment.properties.get(DATA, (0, b""))
    if kind == OBJECT:
        name = f"{(attachment.text(_NAME) or name).replace('/', ' ').removesuffix('.msg')}.msg"
    if kind:
        letter.attachments.append((name, data))
        letter.embedded |= dict.fromkeys(
            filter(None, (name, *map(attachment.text, (_CONTENT_ID, _LOCATION)))), data
        )
    else:
        place = attachment.text(_LONG_PATH, _PATH) or "a file that is not in the message"
        letter.file.warn(f"The attachment {name!r} is only a link to {place}. Load that file itself.")
