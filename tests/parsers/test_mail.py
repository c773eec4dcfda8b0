import base64
import random
import re
from email.message import EmailMessage

import pytest
from programs import require
from samples import Loaded, sign

import loadstone
from loadstone._errors import Failed
from loadstone._parsers import whole_html

HEAD = "From: Zoë <zoe@example.org>\nTo: all@example.org\nSubject: Café"


def letter(body="Hello."):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "Zoë <zoe@example.org>", "all@example.org", "Café"
    message["Date"] = "Fri, 15 Mar 2024 09:30:00 +0100"
    message.set_content(body)
    return message


@pytest.mark.parametrize("name", ["a.eml", "1710491400"])
def test_a_letter(name):
    [part] = Loaded(name, bytes(letter("# Grüße"))).parts
    assert (part.text, part.verbatim) == (f"{HEAD}\n\n# Grüße", True)
    assert part.metadata == {
        "type": "eml",
        "title": "Café",
        "authors": "Zoë <zoe@example.org>",
        "date": "2024-03-15",
    }


def test_attachments_are_handed_over():
    message = letter()
    message.add_attachment("a,b\n1,2\n", subtype="csv", filename="pläne.csv")
    message.add_attachment(letter("Forwarded."))
    loaded = Loaded("a.eml", bytes(message))
    table, forwarded = loaded.attachments
    assert loaded.texts == [f"{HEAD}\n\nHello."]
    assert table == ("pläne.csv", b"a,b\n1,2\n")
    assert Loaded(*forwarded).texts == [f"{HEAD}\n\nForwarded."]


@pytest.mark.parametrize("charset", ["us-ascii", "iso-8859-1", "unknown-8bit", "utf-8"])
def test_a_careless_sender(charset):
    raw = "From: a@b@c <\nSubject: Grüße\nDate: soon\n"
    raw += f"Content-Type: text/plain; charset={charset}\n\nSchöne Grüße"
    assert Loaded("a.eml", raw).texts == ["From: a@b@c <\nSubject: Grüße\n\nSchöne Grüße"]


def two_versions(plain, html, **options):
    message = letter(plain)
    message.add_alternative(html, subtype="html")
    return Loaded("a.eml", bytes(message), **options)


def body_of(loaded):
    assert loaded.warnings == []
    return loaded.texts[0].partition("\n\n")[2]


def multipart(kind, *parts):
    return (
        f"Subject: x\nContent-Type: multipart/{kind}; boundary=b\n\n"
        + "".join(f"--b\n{part}\n" for part in parts)
        + "--b--\n"
    )


VERSIONS = {
    "the same": ("One two\nthree.", "<p>One <b>two</b> three.</p>", "One two\nthree."),
    "more in the HTML": ("Gate 4.", "<p>Gate 4.</p><p>Bring a card.</p>", "Gate 4.\n\nBring a card."),
    "more in each": (
        "Dear all.\n\nThe code is 7731.\n\nSee you.",
        "<p>Dear all.</p><p>See you.</p><p>Bring a card.</p>",
        "Dear all.\n\nThe code is 7731.\n\nSee you.\n\nBring a card.",
    ),
    "a sentence more": (
        "We meet at noon. Ring twice.",
        "<p>We meet at noon.",
        "We meet at noon.\n\nRing twice.",
    ),
    "another number": ("Pay 40 now.", "<p>Pay 45 now.", "Pay 40 now.\n\nPay 45 now."),
    "another order": ("Move 7 to 9", "<p>Move 9 to 7", "Move 7 to 9\n\nMove 9 to 7"),
    "another sign": ("Keep at -18.", "<p>Keep at 18.", "Keep at -18.\n\nKeep at 18."),
    "another currency": ("Pay £5.", "<p>Pay $5.", "Pay £5.\n\nPay $5."),
    "other decimals": ("Take 1.5 g.", "<p>Take 5.1 g.", "Take 1.5 g.\n\nTake 5.1 g."),
    "no word of its own": (
        "Do not ring. Do not pay.",
        "<p>Do not ring.<p>Do pay, not later.",
        "Do not ring.\n\nDo not pay.\n\nDo pay, not later.",
    ),
    "columns": ("Tea   4\nMilk   7", "<p>Tea, Milk<p>4, 7", "Tea, Milk\n\n4, 7"),
    "a tracked change": ("In 3014 days.", "In <del>30</del><ins>14</ins> days.", "In ~~30~~ 14 days."),
    "news of the web": ("The web shop needs support.", "<p>Bye.", "The web shop needs support.\n\nBye."),
    "a stub and more": (
        "View this in a browser. The gate is locked tonight.",
        "<p>Bye.",
        "View this in a browser. The gate is locked tonight.\n\nBye.",
    ),
    "a plain stub": ("Your mail program cannot show this message.", "<p>Gate 4.", "Gate 4."),
    "an HTML stub": ("Gate 4.", "<p>Please view this in a browser.", "Gate 4."),
    "no stub": ("Update your browser by 5 May.", "<p>Gate 4.", "Update your browser by 5 May.\n\nGate 4."),
    "nor this": ("Clear your browser's cache.", "<p>Bye.", "Clear your browser's cache.\n\nBye."),
    "short answers": ("Code:\n482.\n\nGo", "<p>Code:<p>Go", "Code:\n\n482.\n\nGo"),
    "underlining": ("____\n_Gate four_", "<p><u>Gate four</u>", "Gate four"),
    "a flattened fraction": ("31/2 cups", "3<sup>1</sup>/<sub>2</sub> cups", "3 1/2 cups"),
    "links side by side": ("", "<a href=/a>One</a><a href=/b>Two</a>", "[One](/a)[Two](/b)"),
    "no words": ("-", "<p>Gate <b>4</b>", "Gate **4**"),
    "flattened numbers": (
        "Take 106 or 50 mg.",
        '<p>Take 10<sup>6</sup> or 50 <span style="font-family:Symbol">m</span>g.',
        "Take 10^6 or 50 µg.",
    ),
    "what stands for markup": (
        "NEWS\n\n1. Read on <https://example.org/c?id=\n77>\n[image: logo] (c) Us<mailto:us@example.org>",
        '<h1>News</h1><ul><li><a href="https://example.org/a">Read on</a></ul><p>© Us',
        "# News\n\n- [Read on](https://example.org/a)\n\n© Us",
    ),
}


@pytest.mark.parametrize(("plain", "html", "body"), VERSIONS.values(), ids=VERSIONS)
def test_what_either_version_says_is_said_once(plain, html, body):
    assert body_of(two_versions(plain, html)) == body


@pytest.mark.parametrize("seed", range(30))
def test_every_word_of_two_random_versions_comes_once(seed):
    chance = random.Random(seed)
    forms = ["<p>{}</p>", "<nav><b>{}</b></nav>", "<ul><li>{}</ul>", "<footer>{}</footer>", "<h2>{}</h2>"]
    forms += ["<table><tr><td><td>{}</table>", "<button>{}</button>", "<blockquote>{}</blockquote>"]
    lines = [" ".join(f"W{line}x{word}" for word in range(chance.randint(1, 9))) + "." for line in range(12)]
    places = [chance.choice(["plain", "html", "plain html"]) for _ in lines]
    plain, html = (
        [line for line, at in zip(lines, places, strict=True) if name in at] for name in ("plain", "html")
    )
    loaded = two_versions(
        chance.choice([" ", "\n", "\n\n"]).join(plain),
        "".join(chance.choice(forms).format(line) for line in html),
    )
    assert sorted(re.findall(r"\w+", body_of(loaded))) == sorted(re.findall(r"\w+", " ".join(lines)))
    assert loaded.omitted == {"repeated": sum(len(line.split()) for line in plain if line in html)}


def test_text_that_the_renderer_drops_is_put_back(monkeypatch):
    render = whole_html.render
    monkeypatch.setattr(whole_html, "render", lambda body, url: render(body.remove("h2"), url))
    assert body_of(two_versions("", "<p>One.</p><h2>Pay 40</h2><p>Two.</p>")) == "One.\n\nPay 40\n\nTwo."


@pytest.mark.parametrize(
    "hiding",
    [
        'style="overflow:hidden;height:0px"',
        'style="display:none"',
        'style="max-height:0;overflow:hidden"',
        'style="opacity: 0"',
        "class=pre",
    ],
)
def test_a_preheader_is_counted(hiding):
    html = "<style>.pre{display:none} @media (max-width:9px){.a{color:red} .wide{display:none}}</style>"
    html += f"<div {hiding}>Only today</div><p class=wide>Gate 4."
    loaded = two_versions("", html)
    assert (body_of(loaded), loaded.omitted) == ("Gate 4.", {"hidden": 2})
    assert body_of(two_versions("", html, hidden_text=True)) == "Only today\n\nGate 4."


def test_a_reading_guide_is_counted():
    loaded = two_versions("", "<ruby>大阪<rt>おおさか</rt></ruby>")
    assert (body_of(loaded), loaded.omitted) == ("大阪", {"reading-guides": 4})


def test_only_tables_of_data_are_grids():
    data = "<table><tr><td>Tea<td>4<tr><td>Milk<td>2</table>"
    frame = "<table border=1><tr><td><td><p>Hello.<p>Again.<tr><td><td>Bye.</table>"
    receipt = "<table role=presentation><tr><td>Total<td>6<tr><td>Tax<td>1</table>"
    assert body_of(two_versions("", f"<table><tr><td>{frame}<td>{data}{receipt}</table>")) == (
        "Hello.\n\nAgain.\n\nBye.\n\n| Tea | 4 |\n| --- | --- |\n| Milk | 2 |\n\nTotal 6\n\nTax 1"
    )


@pytest.mark.parametrize(
    ("text", "encoding", "label"),
    [
        ("Grüße aus Köln", "latin-1", "iso-8859-1"),
        ("Grüße aus Köln", "utf-8", "windows-1252"),
        ("Счёт за март", "koi8-r", "koi8-r"),
        ("Цена за доставку выросла в этом месяце", "cp1251", "iso-8859-1"),
        ("Цена за доставку выросла в этом месяце", "cp1251", "utf-8"),
        ("朱镕基的讲话", "gbk", "gb2312"),
        ("회의 안내", "cp949", "ks_c_5601-1987"),
        ("会議の案内", "iso-2022-jp", "iso-2022-jp"),
    ],
)
def test_raw_and_mislabelled_text(text, encoding, label):
    word = f"=?{label}?B?{base64.b64encode(text.encode(encoding)).decode()}?="
    raw = (
        f"From: {word}\nSubject: {text}\n"
        + multipart(
            "mixed",
            f"Content-Type: text/plain; charset={label}\n\n{text}",
            f'Content-Type: a/b; name="{text}"\n\nx',
        ).partition("\n")[2]
    )
    loaded = Loaded("a.eml", raw.encode(encoding))
    assert (loaded.texts, loaded.warnings) == ([f"From: {text}\nSubject: {text}\n\n{text}"], [])
    assert loaded.attachments == [(text, b"x")]


def test_a_wide_body_leaves_the_headers_alone():
    raw = "Subject: Gate\nContent-Type: text/plain; charset=utf-16\nContent-Transfer-Encoding: base64"
    assert Loaded("a.eml", f"{raw}\n\n//5IAGkA").texts == ["Subject: Gate\n\nHi"]


def test_a_letter_split_between_encoded_words():
    raw = "Subject: =?utf-8?q?Caf=C3?=\n =?utf-8?b?qQ?= =?latin1?q?_=E0?= 5\nTo: a@b\nTo: c@d\n\n"
    assert Loaded("a.eml", raw).texts == ["To: a@b, c@d\nSubject: Café à 5"]


@pytest.mark.parametrize(("delsp", "joined"), [("no", "12 34"), ("yes", "1234")])
def test_flowed_lines_are_joined(delsp, joined):
    raw = f"Subject: x\nContent-Type: text/plain; format=flowed; delsp={delsp}\n\n"
    raw += "12 \r\n34\r\n\r\n> 12 \r\n> 34\r\n From me\r\n-- \r\nZ"
    assert body_of(Loaded("a.eml", raw)) == f"{joined}\n\n> {joined}\nFrom me\n-- \nZ"


EVENT = """\
BEGIN:VCALENDAR
BEGIN:VEVENT
UID:7
SUMMARY:Audit
DTSTART;TZID=Europe/Oslo:20240315T093000
DTEND:20240315T100000Z
LOCATION:Room 1
 2\\, east
ATTENDEE;CN="Desk: A";PARTSTAT=ACCEPTED:mailto:a@example.org
DESCRIPTION:Bring the books.\\nRing twice.
BEGIN:VALARM
DESCRIPTION:Reminder
END:VALARM
END:VEVENT
END:VCALENDAR"""
FACTS = (
    "Event: Audit\nStart: 2024-03-15 09:30 Europe/Oslo\nEnd: 2024-03-15 10:00 UTC\n"
    "Location: Room 12, east\nAttendees: Desk: A <a@example.org> (accepted)"
)


def test_an_invitation_gives_its_facts_once():
    attached = f"Content-Type: application/ics; name=invite.ics\n\n{EVENT}"
    loaded = Loaded(
        "a.eml", multipart("mixed", "\nBring the books.", attached, f"Content-Type: text/calendar\n\n{EVENT}")
    )
    assert loaded.texts == [f"Subject: x\n{FACTS}\n\nBring the books.\n\nRing twice."]
    assert (loaded.attachments, loaded.omitted) == ([], {"peripheral": 4, "repeated": 3})


def test_a_calendar_file():
    assert Loaded("a.ics", EVENT).texts == [f"{FACTS}\nDescription: Bring the books.\nRing twice."]
    assert Loaded("a.ics", "BEGIN:VFREEBUSY\nFREEBUSY:9/10").texts == ["FREEBUSY:9/10"]
    whole_day = "BEGIN:VEVENT\nDTSTART;VALUE=DATE:20240229\nDTEND;VALUE=DATE:20240301\nEND:VEVENT"
    assert Loaded("a.ics", whole_day).texts == ["Start: 2024-02-29\nEnd: 2024-02-29"]


def test_a_delivery_report_says_why():
    returned = "Subject: Köln\n\nHello."
    encoded = base64.b64encode(returned.encode()).decode()
    status = "Content-Type: message/delivery-status\n\nReporting-MTA: a\n\nStatus: 5.1.1"
    parts = (
        f"Content-Type: message/rfc822\n{rest}"
        for rest in (f"\n{returned}", f"Content-Transfer-Encoding: base64\n\n{encoded}")
    )
    loaded = Loaded("a.eml", multipart("report", "\nIt failed.", status, *parts))
    assert body_of(loaded) == "It failed.\n\nReporting-MTA: a\n\nStatus: 5.1.1"
    assert loaded.attachments == [("attachment.eml", returned.encode())] * 2


def envelope(kind, content):
    """PKCS #7 as streaming writers give it, with open lengths and the content in pieces."""
    oid = bytes.fromhex("06092a864886f70d0107")
    pieces = b"".join(b"\x04\x81" + bytes([len(piece)]) + piece for piece in (content[:5], content[5:]))
    data = (
        b"\x30\x80"
        + oid
        + kind
        + b"\xa0\x80\x30\x80\x02\x01\x01\x31\x00\x30\x80"
        + oid
        + b"\1\xa0\x80\x24\x80"
    )
    encoded = base64.b64encode(data + pieces + bytes(6) + b"\x04\x03key").decode()
    return f"Content-Type: application/pkcs7-mime\nContent-Transfer-Encoding: base64\n\n{encoded}"


@pytest.mark.parametrize(
    "raw",
    [
        multipart("signed", "\nGate 4.", "Content-Type: application/pgp-signature\n\nAAAA"),
        "Subject: x\n" + envelope(b"\2", b"Content-Type: text/plain\n\nGate 4."),
    ],
)
def test_a_signed_letter_is_read(raw):
    loaded = Loaded("a.eml", raw)
    assert (body_of(loaded), loaded.attachments) == ("Gate 4.", [])


@pytest.mark.parametrize(
    "locked",
    [
        envelope(b"\3", b"0123456789"),
        "Content-Type: multipart/encrypted; boundary=c\n\n--c\n\nVersion: 1\n--c--",
        "\n-----BEGIN PGP MESSAGE-----\n\nhQEMA\n-----END PGP MESSAGE-----",
    ],
)
def test_an_encrypted_letter_fails_and_an_encrypted_part_warns(locked):
    with pytest.raises(Failed, match="encrypted"):
        Loaded("a.eml", f"Subject: x\n{locked}")
    loaded = Loaded("a.eml", multipart("mixed", locked, "\nFooter."))
    assert loaded.texts == ["Subject: x\n\nFooter."]
    assert "encrypted" in loaded.warnings[0]


def with_pictures():
    shown, embedded, inline, attached = (sign(f"The gate is number {n}") for n in (11, 22, 33, 44))
    message = letter()
    data = base64.b64encode(embedded).decode()
    html = '<p>One</p><img src="cid:a%40b"><p>Two</p>'
    html += f'<img src="data:image/png;base64,{data}"><img src="cid:a@b">'
    message.set_content(html, subtype="html")
    message.add_related(shown, "image", "png", cid="<a@b>", filename="shown.png")
    message.add_attachment(inline, "image", "png", disposition="inline", filename="inline.png")
    message.add_attachment(attached, "image", "png", filename="attached.png")
    return bytes(message)


def test_a_picture_is_counted_or_attached_but_not_both():
    loaded = Loaded("a.eml", with_pictures())
    assert (body_of(loaded), loaded.omitted) == ("One\n\nTwo", {"pictures": 3})
    assert [name for name, _ in loaded.attachments] == ["attached.png"]


def test_pictures_are_read_in_their_places():
    require("tesseract")
    loaded = Loaded("a.eml", with_pictures(), ocr=True)
    assert re.findall(r"One|Two|\d+", body_of(loaded)) == ["One", "11", "Two", "22", "33"]
    assert "pictures" not in loaded.omitted


def test_a_saved_page_does_not_attach_its_styles_and_pictures():
    picture = base64.b64encode(sign("Gate")).decode()
    loaded = Loaded(
        "a.mht",
        multipart(
            "related",
            'Content-Type: text/html\n\n<p>Gate 4.<img src="files/a.png">',
            "Content-Type: text/css\nContent-Location: file:///files/a.css\n\np { color: red }",
            f"Content-Type: image/png\nContent-Location: file:///files/a.png\n"
            f"Content-Transfer-Encoding: base64\n\n{picture}",
        ),
    )
    assert (body_of(loaded), loaded.attachments, loaded.omitted) == ("Gate 4.", [], {"pictures": 1})


@pytest.mark.parametrize("name", ["a.mbox", "2024-March.txt"])
def test_a_mailbox_hands_over_its_messages(name, tmp_path):
    opening = "From a@example.org Mon Jan  1 10:00:00 2024\n"
    box = f"{opening}Subject: One\n\n>From me.\nFrom 9:30 on\nwe rest.\n\n{opening}Subject: Two\n\nBye.\n"
    (tmp_path / name).write_text(box)
    run = loadstone.load(tmp_path / name)
    assert [each.text for each in run] == [
        "Subject: One\n\nFrom me.\nFrom 9:30 on\nwe rest.",
        "Subject: Two\n\nBye.",
    ]
    assert list(run.ledger.failures(strict=True)) == []


def test_a_message_that_leaves_a_mailbox_leaves_the_store(tmp_path):
    message = "From a@example.org Mon Jan  1 10:00:00 2024\nSubject: {}\n\nHello.\n\n"
    for subjects in ("AB", "A"):
        (tmp_path / "Inbox").write_text("".join(map(message.format, subjects)))
        result = loadstone.sync(tmp_path / "Inbox", store=tmp_path / "store")
    assert result.removed == 1


def test_a_message_that_is_marked_as_deleted_stays_out(tmp_path):
    message = "From - Mon Jan  1 10:00:00 2024\nX-Mozilla-Status: {}\n\n{}\n\n"
    (tmp_path / "Inbox").write_text(message.format("0009", "Gone.") + message.format("0011", "Here."))
    run = loadstone.load(tmp_path / "Inbox")
    assert [each.text for each in run] == ["Here."]
    assert [each.reason for each in run.ledger] == ["container", "deleted", None]


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ("Content-Transfer-Encoding: base64\n\nR2F0ZQ==\nIDQu\n", "Gate 4."),
        ("Content-Transfer-Encoding: Base64;\n\nR2F0ZSA0Lg==\n", "Gate 4."),
        ("Content-Transfer-Encoding: base64\n\nR2F0ZSA0L", "Gate 4"),
        ("Content-Transfer-Encoding: base64\n\nR2F0ZSA0Lg==\n-- \nList 5\n", "Gate 4.\n-- \nList 5"),
        ("Subject: A\nlong one\nContent-Type: text/html\n\n<p>Gate 4.", "Subject: A long one\n\nGate 4."),
        ("Subject: A\r\rGate\r4.", "Subject: A\n\nGate\n4."),
        ("Subject: £5 off\n\nOnly £50", "Subject: £5 off\n\nOnly £50"),
        ("Content-Type: text/plain; charset=iso-8859-1\n\n¡¡¡Última oferta!!!", "¡¡¡Última oferta!!!"),
    ],
)
def test_a_message_that_breaks_the_rules(raw, text):
    assert Loaded("a.eml", raw.encode("latin-1")).texts == [text]


def test_an_event_does_not_end_before_it_starts():
    event = "BEGIN:VEVENT\nDTSTART;VALUE=DATE:20240301\nDTEND;VALUE=DATE:20240301\nEND:VEVENT\n"
    assert Loaded("a.ics", event).texts == ["Start: 2024-03-01\nEnd: 2024-03-01"]


def test_a_receipt_keeps_its_columns_and_its_numbers_apart():
    html = "<table role=presentation><tr><td>Item<td>Net<td>Tax<tr><td>Tea<td><td>5</table>"
    assert body_of(two_versions("", f"{html}<table><tr><td>12<td>500</table>")) == (
        "| Item | Net | Tax |\n| --- | --- | --- |\n| Tea |  | 5 |\n\n12; 500"
    )
