import pytest
from samples import Loaded, compound, epub, members, open_document, package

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
