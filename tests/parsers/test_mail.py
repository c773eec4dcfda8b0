from email.message import EmailMessage

import pytest
from samples import Loaded, compound, outlook_storage

from loadstone._errors import Failed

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


@pytest.mark.parametrize(
    ("plain", "body"), [("One two three four.", "One two three four."), ("-", "One **two** three four.")]
)
def test_the_plain_version_is_taken_unless_it_is_a_stub(plain, body):
    message = letter(plain)
    message.add_alternative("<style>p{}</style><p>One <b>two</b> three four.</p>", subtype="html")
    assert Loaded("a.eml", bytes(message)).texts == [f"{HEAD}\n\n{body}"]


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


def test_an_encrypted_letter_fails():
    with pytest.raises(Failed, match="encrypted"):
        Loaded("a.eml", "Subject: x\nContent-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nAAAA")


def test_an_outlook_message():
    message = outlook_storage(
        32,
        {
            0x007D: "From: =?utf-8?q?Zo=C3=AB?= <zoe@example.org>\r\n",
            0x0037: "Café",
            0x1000: "Hello.\r\nBye.",
        },
        recip=outlook_storage(8, {0x39FE: "all@example.org"}),
        attach=outlook_storage(8, {0x3707: "a.txt", 0x3701: b"Inside."}),
    )
    loaded = Loaded("a.msg", compound(message))
    assert loaded.texts == [f"{HEAD}\n\nHello.\nBye."]
    assert loaded.attachments == [("a.txt", b"Inside.")]


def test_what_cannot_be_read_in_an_outlook_message_is_named():
    message = outlook_storage(
        32, {0x0037: "Café", 0x1009: b"LZFu"}, attach=outlook_storage(8, {0x3001: "Minutes"})
    )
    item, body = Loaded("a.msg", compound(message)).warnings
    assert "'Minutes'" in item
    assert "RTF" in body
