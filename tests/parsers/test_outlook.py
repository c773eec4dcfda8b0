import base64
import io
import struct
from datetime import datetime

import olefile
import pytest
from compressed_rtf import compress
from samples import Loaded, compound, outlook_storage, outlook_value, sign

from loadstone._errors import Failed
from loadstone._parsers.compound import CompoundFile, compound_file

CLASS, SUBJECT, BODY, RTF, HTML, NAME, DATA = 0x001A, 0x0037, 0x1000, 0x1009, 0x1013, 0x3001, 0x3701


def loaded(properties, named=None, **storages):
    """`named` has properties by Outlook's own numbers, to which a file gives others."""
    named = named or {}
    properties = {SUBJECT: "x"} | properties | dict(enumerate(named.values(), 0x8000))
    names = {
        "__substg1.0_00020102": bytes.fromhex("0220060000000000c000000000000046"),
        "__substg1.0_00030102": b"".join(struct.pack("<IHH", own, 6, at) for at, own in enumerate(named)),
    }
    return Loaded(
        "a.msg", compound(outlook_storage(32, properties, **storages) | {"__nameid_version1.0": names})
    )


def moment(text):
    return 0x40, struct.pack(
        "<Q", int((datetime.fromisoformat(text) - datetime(1601, 1, 1)).total_seconds()) * 10**7
    )


def test_a_message():
    message = loaded(
        {
            0x007D: "From: =?utf-8?q?Zo=C3=AB?= <zoe@example.org>\r\n",
            BODY: "Hello.\r\nBye.",
            0x0039: moment("2024-03-15"),
        },
        recip=outlook_storage(8, {0x39FE: "all@example.org", 0x0C15: 3}),
        attach=outlook_storage(8, {0x3707: "a.txt", DATA: b"Inside."}),
    )
    assert message.texts == ["From: Zoë <zoe@example.org>\nBcc: all@example.org\nSubject: x\n\nHello.\nBye."]
    assert (message.attachments, message.metadata[0]["date"]) == ([("a.txt", b"Inside.")], "2024-03-15")


@pytest.mark.parametrize(
    ("text", "encoding", "pages"),
    [
        ("Счёт", "cp1251", {0x3FFD: 1251}),
        ("Счёт", "cp1251", {0x3FDE: 20866}),
        ("測試", "cp950", {0x3FDE: 950}),
    ],
)
def test_strings_are_in_the_messages_code_page(text, encoding, pages):
    stored = 0x1E, text.encode(encoding) + b"\0"
    message = loaded({SUBJECT: stored, BODY: stored} | pages, recip=outlook_storage(8, {NAME: stored}))
    assert message.texts == [f"To: {text}\nSubject: {text}\n\n{text}"]


BODIES = {
    "html": (
        rb"{\rtf1\ansi\ansicpg1251\fromhtml1{\fonttbl{\f0 Arial;}}{\*\htmltag64 <p>}"
        rb"\htmlrtf {\b no\htmlrtf0 \'c4\u8364? 10"
        rb"{\*\htmltag84 <sup>}6{\*\htmltag92 </sup> &lt;}\htmlrtf <\par}\htmlrtf0 {\*\mhtmltag1 no}\{}",
        "Д€ 10^6 \\<{",
    ),
    "text": (rb"{\rtf1\ansi\fromtext{\fonttbl{\f0 Arial;}}# Gate\par 4}", "# Gate\n4"),
    "rtf": (rb"{\rtf1\ansi Take 10{\super 6} now.\par}", "Take 10^6 now."),
}


@pytest.mark.parametrize(("rtf", "body"), BODIES.values(), ids=BODIES)
def test_a_body_that_is_stored_only_as_rtf(rtf, body):
    message = loaded({RTF: compress(rtf)})
    assert (message.texts, message.warnings) == ([f"Subject: x\n\n{body}"], [])


def test_the_plain_copy_does_not_bring_back_a_flattened_number():
    message = loaded({RTF: compress(BODIES["rtf"][0]), BODY: "Take 106 now."})
    assert (message.texts, message.omitted) == (["Subject: x\n\nTake 10^6 now."], {"repeated": 3})


def test_a_damaged_body_and_a_linked_file_cost_only_themselves():
    message = loaded({RTF: b"LZFu", BODY: "Hello."}, attach=outlook_storage(8, {NAME: "Minutes"}))
    link, body = message.warnings
    assert message.texts == ["Subject: x\n\nHello."]
    assert "'Minutes'" in link
    assert "damaged" in body


def test_a_stream_that_claims_more_than_the_file_holds():
    data = compound(outlook_storage(32, {SUBJECT: "x", BODY: "Hello."}))
    at = data.index("__substg1.0_1000".encode("utf-16-le")) + 120
    message = Loaded("a.msg", data[:at] + struct.pack("<I", 2**31) + data[at + 4 :])
    assert message.texts == ["Subject: x"]
    assert "damaged" in message.warnings[0]


def test_a_directory_that_goes_on_past_the_end_of_the_file():
    data = bytearray(compound_file(outlook_storage(32, {SUBJECT: "x", BODY: "Hello."})))
    (directory,) = struct.unpack_from("<I", data, 48)
    # The table of sectors is the last one.
    struct.pack_into("<I", data, len(data) - 4096 + 4 * directory, 500)
    assert "damaged" in Loaded("a.msg", bytes(data)).warnings[0]


def test_a_body_that_is_listed_but_gone():
    storage = outlook_storage(32, {SUBJECT: "x", BODY: "Hello."})
    del storage["__substg1.0_1000001F"]
    assert "damaged" in Loaded("a.msg", compound(storage)).warnings[0]


def test_an_attached_item_is_an_input_of_its_own():
    def holding(name, item):
        return outlook_storage(8, {NAME: name, DATA: item})

    innermost = outlook_storage(24, {SUBJECT: "Audit", BODY: "Low.", 0x8000: "Room 12"})
    inner = outlook_storage(24, {SUBJECT: "Re"}, attach=holding("Audit", innermost))
    [(name, data)] = loaded({}, {0x8208: ""}, attach=holding("Re: 1/2", inner)).attachments
    forwarded = Loaded(name, data)
    assert (name, forwarded.texts) == ("Re: 1 2.msg", ["Subject: Re"])
    assert Loaded(*forwarded.attachments[0]).texts == ["Subject: Audit\nLocation: Room 12\n\nLow."]


def test_an_attached_item_keeps_streams_of_any_size():
    streams = {
        f"s{size}": bytes(range(251)) * (size // 251) + b"e" * (size % 251)
        for size in (0, 1, 64, 4095, 4096, 5_000_000)
    }
    written = olefile.OleFileIO(
        io.BytesIO(compound_file({"a": streams})), raise_defects=olefile.DEFECT_INCORRECT
    )
    assert {name: written.openstream(["a", name]).read() for name in streams} == streams


ITEMS = {
    "appointment": (
        {},
        {0x820D: moment("2024-03-15T08:30"), 0x820E: moment("2024-03-15T09:00"), 0x8208: "Room 12"},
        "Start: 2024-03-15 08:30 UTC\nEnd: 2024-03-15 09:00 UTC\nLocation: Room 12",
    ),
    "whole day, east": (
        {},
        {0x820D: moment("2024-03-14T11:00"), 0x820E: moment("2024-03-15T11:00"), 0x8215: (0x0B, b"\1")},
        "Start: 2024-03-15\nEnd: 2024-03-15",
    ),
    "task": (
        {CLASS: "IPM.Task"},
        {
            0x8104: moment("4501-01-01"),
            0x8105: moment("2024-03-15"),
            0x8101: 1,
            0x8102: (5, struct.pack("<d", 0.25)),
        },
        "Due: 2024-03-15\nStatus: In progress\nDone: 25%",
    ),
    "contact": (
        {CLASS: "IPM.Contact", 0x3A1C: "555 0100", 0x3A42: moment("1980-03-15T11:59")},
        {0x801B: "Quay 4\r\nOslo"},
        "Birthday: 1980-03-15\nMobile: 555 0100\nWork address: Quay 4, Oslo",
    ),
}


@pytest.mark.parametrize(("properties", "named", "facts"), ITEMS.values(), ids=ITEMS)
def test_the_facts_of_an_item(properties, named, facts):
    assert loaded(properties, named).texts == [f"Subject: x\n{facts}"]


def test_a_picture_that_the_body_shows_is_no_attachment():
    picture = outlook_storage(8, {0x3707: "a.png", 0x3712: "a@b", DATA: sign("Gate")})
    message = loaded({HTML: b'<p>See<img src="cid:a@b">'}, attach=picture)
    assert (message.attachments, message.omitted) == ([], {"pictures": 1})


def test_signed_and_encrypted_messages():
    signed = b"Content-Type: multipart/signed; boundary=b\n\n--b\n\nGate 4.\n--b--"
    message = loaded({CLASS: "IPM.Note.SMIME.MultipartSigned"}, attach=outlook_storage(8, {DATA: signed}))
    assert (message.texts, message.attachments) == (["Subject: x\n\nGate 4."], [])
    with pytest.raises(Failed, match="encrypted"):
        loaded({CLASS: "IPM.Note.SMIME"}, attach=outlook_storage(8, {DATA: b"\x30\x80\x06\x01\x03"}))


def winmail():
    def attribute(level, name, value):
        return struct.pack("<BII", level, name, len(value)) + value + struct.pack("<H", sum(value) & 0xFFFF)

    def listed(number, value, name=b""):
        kind, data = outlook_value(value)
        return (
            struct.pack("<HH", kind, number)
            + name
            + struct.pack("<II", 1, len(data))
            + data
            + bytes(-len(data) % 4)
        )

    others = listed(0x8000, "no", bytes(16) + struct.pack("<II", 1, 2) + b"a\0\0\0")
    body = listed(RTF, compress(rb"{\rtf1\ansi Hello.\par Gate 4.\par}"))
    return b"".join(
        [
            b"\x78\x9f\x3e\x22\1\0",
            attribute(1, 0x00018004, b"Plans\0"),
            attribute(1, 0x00069003, struct.pack("<I", 2) + others + body),
            attribute(2, 0x00069002, bytes(14)),
            attribute(2, 0x00018010, b"PLANS~1.TXT\0"),
            attribute(2, 0x0006800F, b"Inside."),
            attribute(2, 0x00069005, struct.pack("<I", 1) + listed(0x3707, "pläne.txt\0")),
        ]
    )


def test_winmail_dat_is_opened_within_a_letter_and_alone():
    raw = "Subject: Plans\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nHello.\n--b\n"
    raw += "Content-Type: application/ms-tnef; name=winmail.dat\nContent-Transfer-Encoding: base64\n\n"
    for message in (
        Loaded("a.eml", f"{raw}{base64.b64encode(winmail()).decode()}\n--b--"),
        Loaded("winmail.dat", winmail()),
    ):
        assert message.texts == ["Subject: Plans\n\nHello.\n\nGate 4."]
        assert (message.attachments, message.warnings) == ([("pläne.txt", b"Inside.")], [])


def test_a_winmail_dat_that_is_cut_off():
    message = Loaded("winmail.dat", winmail()[:-20])
    assert message.attachments == [("PLANS~1.TXT", b"Inside.")]
    assert "damaged" in message.warnings[0]


def test_a_directory_that_leads_back_to_its_root_is_read_once():
    data = bytearray(compound_file({"Text": b"Kept"}))
    right_link = data.index("Text".encode("utf-16-le")) + 72
    data[right_link : right_link + 4] = bytes(4)
    assert CompoundFile(bytes(data)).storage() == {"Text": b"Kept"}
