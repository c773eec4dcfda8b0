"""Calendars and invitations (RFC 5545), as the facts and the description of each entry."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta

from loadstone._model import Part
from loadstone._parsers.file import File
from loadstone._parsers.mail.charsets import decoded
from loadstone._parsers.mail.letter import Letter
from loadstone._parsers.versions import plain_version

_LABELS = {
    "SUMMARY": "Event",
    "DTSTART": "Start",
    "DTEND": "End",
    "DUE": "Due",
    "DURATION": "Duration",
    "RRULE": "Repeats",
    "RDATE": "Also on",
    "EXDATE": "Except",
    "RECURRENCE-ID": "In place of",
    "COMPLETED": "Completed",
    "LOCATION": "Location",
    "ORGANIZER": "Organizer",
    "ATTENDEE": "Attendees",
    "CONTACT": "Contact",
    "STATUS": "Status",
    "CATEGORIES": "Categories",
    "RESOURCES": "Resources",
    "COMMENT": "Comment",
    "URL": "Link",
    "DESCRIPTION": "Description",
}
_ENTRIES = ("VEVENT", "VTODO", "VJOURNAL")
_PROPERTY = re.compile(r'([\w-]++)((?:;(?:[^":]++|"[^"]*+")*+)?):(.*)')
_PARAMETER = re.compile(r';([\w-]++)=(?:"([^"]*+)"|([^;]*+))')
_MOMENT = re.compile(r"\b(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)\d\d(Z?))?\b")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_TIMED = ("DTSTART", "DTEND", "DUE", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID", "COMPLETED")


@dataclass
class _Entry:
    values: dict[str, list[str]] = field(default_factory=dict)

    def facts(self) -> dict[str, str]:
        facts = {
            label: ", ".join(self.values[name]) for name, label in _LABELS.items() if name in self.values
        }
        # Some programs end an event of one day on that day, and not on the next.
        if _DAY.fullmatch(facts.get("End", "")) and facts["End"] < facts.get("Start", ""):
            facts["End"] = facts["Start"]
        return facts

    def text(self) -> str:
        return "\n".join(f"{label}: {value}" for label, value in self.facts().items())


def parse(file: File) -> Iterator[Part]:
    # A line may be folded within a character.
    text = decoded(re.sub(rb"\r?\n[ \t]", b"", file.read()), file.charset or file.options.encoding, file)
    entries, rest = _entries(text)
    if entries:
        file.omit("peripheral", rest)
    yield Part("\n\n".join(entry.text() for entry in entries) if entries else rest, verbatim=True)


def add_invitation(text: str, letter: Letter) -> None:
    """The first entry's facts join the letter's head. Its description is most often the letter's body."""
    entries, rest = _entries(re.sub(r"\r?\n[ \t]", "", text))
    letter.file.omit("peripheral", rest)
    facts = entries.pop(0).facts() if entries and "Start" not in letter.fields else {}
    texts = [facts.pop("Description", ""), *(entry.text() for entry in entries)]
    letter.fields |= facts
    letter.versions.append(plain_version("\n\n".join(texts)))


def _entries(text: str) -> tuple[list[_Entry], str]:
    """With the other lines, which are mostly ids, alarms and the rules of time zones."""
    entries: list[_Entry] = []
    components: list[str] = []
    rest = []
    for line in re.split(r"\r\n?|\n", text):
        name, parameters, value = match.groups() if (match := _PROPERTY.fullmatch(line)) else ("", "", line)
        name = name.upper()
        if name == "BEGIN":
            components.append(value.strip().upper())
            entries += [_Entry()] if components[-1] in _ENTRIES else []
        elif name == "END":
            del components[-1:]
        elif name in _LABELS and value.strip() and components and components[-1] in _ENTRIES:
            named = {key.upper(): quoted or bare for key, quoted, bare in _PARAMETER.findall(parameters)}
            entries[-1].values.setdefault(name, []).append(_shown(name, named, value.strip()))
        elif line:
            rest.append(line)
    return entries, "\n".join(rest)


def _shown(name: str, parameters: dict[str, str], value: str) -> str:
    if name in ("ORGANIZER", "ATTENDEE"):
        address = re.sub(r"(?i)^mailto:", "", value)
        person = parameters.get("CN", address)
        answer = parameters.get("PARTSTAT", "").lower()
        shown = address if person == address else f"{person} <{address}>"
        return f"{shown} ({answer})" if answer in ("accepted", "declined", "tentative") else shown
    if name in _TIMED:
        moments = _MOMENT.sub(lambda match: _moment(match, is_end=name == "DTEND"), value)
        return f"{moments} {parameters.get('TZID', '')}".strip()
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] in "nN" else match[1], value)


def _moment(match: re.Match[str], *, is_end: bool) -> str:
    year, month, day, hour, minute, utc = match.groups()
    if hour:
        return f"{year}-{month}-{day} {hour}:{minute}{' UTC' if utc else ''}"
    try:
        # An event of whole days is stored as ending on the day after its last.
        return (date(int(year), int(month), int(day)) - timedelta(days=is_end)).isoformat()
    except (ValueError, OverflowError):
        return match[0]
