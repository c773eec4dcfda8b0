import docx
import pptx
import pytest
from samples import Loaded, compound, epub, members, open_document, package, saved, workbook

from loadstone._errors import Failed


@pytest.mark.parametrize(
    ("name", "content", "ending", "metadata"),
    [
        ("a.rtf", r"{\rtf1\ansi Caf\'e9\par}", "Café", {}),
        (
            "a.odt",
            open_document("text", '<text:h text:outline-level="2">Hi</text:h>'),
            "## Hi",
            {"date": "2024-03-15"},
        ),
        ("a.epub", epub("<h2>Ebb</h2><p>Low.</p>"), "## Ebb\n\nLow.", {"title": "Tides", "language": "en"}),
    ],
    ids=["rtf", "odt", "epub"],
)
def test_other_word_processors(name, content, ending, metadata):
    [part] = Loaded(name, content).parts
    assert part.text.endswith(ending)
    assert part.metadata == {"type": name[2:], **metadata}


@pytest.mark.parametrize("name", ["a.docx", "a.xlsx", "a.pptx"])
def test_a_locked_file_is_called_encrypted(name):
    with pytest.raises(Failed, match="encrypted"):
        Loaded(name, compound({"EncryptionInfo": b"\4\0\4\0", "EncryptedPackage": bytes(range(256))}))


def test_a_chapter_that_breaks_off_is_named():
    parts = members(epub("<p>One.</p><p>Two.</p>"))
    assert Loaded("a.epub", package(parts)).warnings == []
    parts["a.xhtml"] = parts["a.xhtml"].partition(b"<p>Two")[0]
    assert "a.xhtml" in Loaded("a.epub", package(parts)).warnings[0]


def with_entities(kind, body, entities):
    parts = members(open_document(kind, body))
    return package(parts | {"content.xml": f"<!DOCTYPE a [{entities}]>".encode() + parts["content.xml"]})


@pytest.mark.parametrize(
    ("name", "kind", "body"),
    [
        ("a.odt", "text", "<text:p>Dear &name;</text:p>"),
        (
            "a.ods",
            "spreadsheet",
            "<table:table><table:table-row><table:table-cell><text:p>Dear &name;</text:p>"
            "</table:table-cell></table:table-row></table:table>",
        ),
    ],
)
def test_entities_are_expanded_within_bounds_and_from_no_other_file(name, kind, body, tmp_path):
    assert "Dear Ada" in Loaded(name, with_entities(kind, body, '<!ENTITY name "Ada">')).texts[0]
    bomb = f'<!ENTITY ha "{"ha " * 5000}"><!ENTITY name "{"&ha;" * 5000}">'
    with pytest.raises(Failed, match="too-large"):
        Loaded(name, with_entities(kind, body, bomb))
    (other := tmp_path / "name.txt").write_text("Ada")
    with pytest.raises(Failed, match=r"corrupt.*content\.xml"):
        Loaded(
            name, with_entities(kind, body.replace("Dear ", ""), f'<!ENTITY name SYSTEM "{other.as_uri()}">')
        )


def in_word(text):
    (document := docx.Document()).add_paragraph(text)
    return "a.docx", saved(document)


def on_a_slide(text):
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = text
    return "a.pptx", saved(deck)


@pytest.mark.parametrize("make", [in_word, on_a_slide, lambda text: ("a.xlsx", workbook(["Letter"], [text]))])
def test_a_passage_with_an_entity_of_the_file_is_given_once(make):
    def with_entity(part):
        body = part.rpartition(b"?>")[2].replace(b"Ada", b"&name;")
        return b'<!DOCTYPE a [<!ENTITY name "Ada">]>' + body if b"To Ada" in part else part

    name, data = make("To Ada & Ada's")
    loaded = Loaded(name, package({name: with_entity(part) for name, part in members(data).items()}))
    assert (loaded.texts, loaded.warnings) == (Loaded(name, data).texts, [])


def test_rtf_that_breaks_off_warns():
    assert "breaks off" in Loaded("a.rtf", r"{\rtf1 One {\b tw").warnings[0]


@pytest.mark.parametrize(
    ("data", "name", "content"),
    [
        (epub("<p>x</p>"), "META-INF/encryption.xml", '<CipherReference URI="a.xhtml"/>'),
        (open_document("spreadsheet", ""), "META-INF/manifest.xml", "<manifest:encryption-data/>"),
    ],
    ids=["epub", "ods"],
)
def test_a_locked_package_is_called_encrypted(data, name, content):
    with pytest.raises(Failed, match="encrypted"):
        Loaded("a", package(members(data) | {name: content}))
